import type { Snapshot } from '../snapshot/schema.ts';
import { defineSource } from '../source.ts';
import { producerAt } from './address.ts';
import { RULE_METRICS, TOPIC_METRICS } from './metrics.ts';

const ofEach =
  (kind: string) =>
  ({ producers = [] }: Snapshot) =>
    producers.filter(({ arn }) => producerAt(arn)?.kind === kind).map(({ metrics }) => metrics);

/** A delivery that fails leaves no trace in the queue, so these are read for every queue whose policy names them. */
export const upstream = defineSource({
  stage: 'always',
  calls: ['GetMetricData'],
  inputs: {
    topic: { label: 'topic metrics', hidesHarm: 'unless-denied', metrics: TOPIC_METRICS, parts: ofEach('topic') },
    rule: { label: 'rule metrics', hidesHarm: 'unless-denied', metrics: RULE_METRICS, parts: ofEach('rule') },
  },
  load: () => import('./collect.ts'),
});
