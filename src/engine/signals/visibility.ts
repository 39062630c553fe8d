import { MINUTE } from '../../output/durations.ts';
import { MOST_VISIBILITY_SECONDS } from '../../steps/queue.ts';
import { mean, peak, quantile, ratio, valuesOf } from '../stats/series.ts';
import type { Consumer } from './consumers.ts';
import { retrySeconds } from './queue.ts';
import type { Signals } from './signals.ts';

/** AWS's advice, which leaves room for retries after throttling. */
export const advisedSeconds = (consumer: Consumer): number | undefined =>
  consumer.function && Math.min(MOST_VISIBILITY_SECONDS, 6 * consumer.function.timeoutSeconds + consumer.windowSeconds);

/** How long slow work takes, judged by how often it overruns the timeout and how old it gets meanwhile. */
function overrunSeconds({ queue, doubleDeletes, minutes }: Signals): number | undefined {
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
export function proposedVisibilitySeconds(signals: Signals): number | undefined {
  const { consumers, preferences } = signals;
  const forLambda = peak(consumers, (consumer) => advisedSeconds(consumer) ?? 0);
  const workSeconds = preferences.processingSeconds ?? (forLambda > 0 ? undefined : overrunSeconds(signals));
  // Three times the slow end of the work, in round figures.
  const step = (workSeconds ?? 0) > 20 ? MINUTE : 10;
  const forWork = Math.ceil((3 * (workSeconds ?? 0)) / step) * step;
  return Math.min(MOST_VISIBILITY_SECONDS, Math.max(forLambda, forWork)) || undefined;
}
