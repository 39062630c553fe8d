import { MINUTE } from '../../output/durations.ts';
import { MOST_VISIBILITY_SECONDS } from '../../steps/queue.ts';
import { mean, peak, quantile, ratio, valuesOf } from '../stats/series.ts';
import type { Context } from './context.ts';
import { MINUTES } from './context.ts';
import { defineSignal } from './define.ts';
import type { DoubleDeletes } from './double-deletes.ts';
import { DOUBLE_DELETES } from './double-deletes.ts';
import type { Lambda } from './lambdas.ts';
import { LAMBDAS } from './lambdas.ts';
import { retrySeconds } from './queue.ts';

/** AWS's advice, which leaves room for retries after throttling. */
export const advisedSeconds = (consumer: Lambda): number | undefined =>
  consumer.function && Math.min(MOST_VISIBILITY_SECONDS, 6 * consumer.function.timeoutSeconds + consumer.windowSeconds);

type Given = Context & { lambdas: Lambda[]; doubleDeletes: DoubleDeletes | undefined };

/** How long slow work takes, judged by how often it overruns the timeout and how old it gets meanwhile. */
function overrunSeconds({ queue, doubleDeletes, minutes }: Given): number | undefined {
  if (!doubleDeletes || doubleDeletes.endedAt) return undefined;
  const deliveries = ratio(
    mean(doubleDeletes.minutes, 'received'),
    mean(doubleDeletes.minutes, 'deleted') - doubleDeletes.perMinute,
  );
  const byDeliveries = retrySeconds(queue) * Math.min(10, Math.max(2, Math.ceil(deliveries)));
  const unhindered = minutes.slice(-30).filter(({ waiting, received }) => waiting <= received / 20);
  return Math.max(
    byDeliveries,
    Math.min(2 * byDeliveries, quantile(valuesOf(unhindered, 'ageSeconds'), 0.9) - queue.delaySeconds),
  );
}

/** The visibility timeout that suits the queue's consumers; absent when nothing says how long their work takes. */
function proposedVisibilitySeconds(signals: Given): number | undefined {
  const { lambdas, preferences } = signals;
  const forLambda = peak(lambdas, (consumer) => advisedSeconds(consumer) ?? 0);
  const workSeconds = preferences.processingSeconds ?? (forLambda > 0 ? undefined : overrunSeconds(signals));
  // Three times the slow end of the work, in round figures.
  const step = (workSeconds ?? 0) > 20 ? MINUTE : 10;
  const forWork = Math.ceil((3 * (workSeconds ?? 0)) / step) * step;
  return Math.min(MOST_VISIBILITY_SECONDS, Math.max(forLambda, forWork)) || undefined;
}

export const PROPOSED_VISIBILITY = defineSignal({
  name: 'proposedVisibility',
  about: 'the visibility timeout that suits the consumers, in seconds',
  uses: [MINUTES, LAMBDAS, DOUBLE_DELETES],
  read: ({ minutes = [], lambdas = [], ...given }) => proposedVisibilitySeconds({ ...given, minutes, lambdas }),
});
