import { dataOf, whyMissing } from '../../evidence/snapshot/part.ts';
import type { Part } from '../../evidence/snapshot/schema.ts';
import { list } from '../../output/words.ts';
import { RULES } from '../rules/index.ts';
import type { Need } from '../rules/rule.ts';
import type { Signals } from '../signals/signals.ts';
import type { Unchecked } from './types.ts';

/** Messages are there, and CloudWatch has nothing recent on them. A queue with neither is idle. */
export const awaitsData = ({ snapshot, minutes, queue }: Signals): boolean =>
  dataOf(snapshot.queue.metrics) !== undefined && minutes.length === 0 && queue.held > 0;

function partsOf({ snapshot, deadLetters, role }: Signals): [Need, what: string, Part<unknown> | undefined][] {
  const { queue, history, consumers, alarms } = snapshot;
  const dlq = role !== 'work' && deadLetters?.dlq.arn === queue.arn ? queue : snapshot.dlq;
  // A DLQ that is not found is a finding of its own.
  const found = whyMissing(dlq?.attributes)?.cause === 'not-found' ? undefined : dlq;
  const each = dataOf(consumers) ?? [];
  return [
    ['metrics', 'metrics', queue.metrics],
    ['history', 'history', history],
    ['mappings', 'Lambda triggers', consumers],
    ...each.map((consumer): [Need, string, Part<unknown>] => ['functions', 'functions', consumer.function]),
    ...each.map((consumer): [Need, string, Part<unknown>] => [
      'functionMetrics',
      'function metrics',
      consumer.functionMetrics,
    ]),
    ['dlq', 'the DLQ', found?.attributes],
    ['dlqMetrics', 'DLQ metrics', found?.metrics],
    ['sources', 'DLQ sources', found?.sourceNames],
    ['sources', 'DLQ sources', queue.sourceNames],
    ['moveTasks', 'redrives', found?.moveTasks],
    ['alarms', 'alarms', alarms],
    ['tags', 'tags', queue.tags],
  ];
}

/** One entry for each reason, with what it hid and the rules that therefore could not tell. */
export function uncheckedOf(signals: Signals, fired: readonly string[]): Unchecked[] {
  const gaps = new Map<string, { needs: Set<Need>; whats: Set<string> }>();
  const add = (reason: string, need: Need, what: string) => {
    const gap = gaps.get(reason) ?? { needs: new Set(), whats: new Set() };
    gaps.set(reason, { needs: gap.needs.add(need), whats: gap.whats.add(what) });
  };
  for (const [need, what, part] of partsOf(signals)) {
    const missing = whyMissing(part);
    if (missing) add(missing.reason, need, what);
  }
  if (awaitsData(signals))
    add('no recent data points; a queue that was idle takes up to 15 minutes to publish', 'metrics', 'metrics');

  return [...gaps].map(([reason, { needs, whats }]) => ({
    rules: RULES.filter((rule) => !fired.includes(rule.id) && rule.needs.some((need) => needs.has(need))).map(
      ({ id }) => id,
    ),
    reason: `${list([...whats])} (${reason})`,
  }));
}
