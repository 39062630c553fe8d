import { MINUTE } from '../../output/durations.ts';
import { between, peak, quantile, sum, valuesOf } from '../stats/series.ts';
import type { Context } from './context.ts';
import { MINUTES } from './context.ts';
import type { DeadLetters } from './dead-letters.ts';
import { DEAD_LETTERS } from './dead-letters.ts';
import { defineSignal } from './define.ts';
import type { Repeats } from './deliveries.ts';
import { REPEATS, workSeconds } from './deliveries.ts';
import type { DoubleDeletes } from './double-deletes.ts';
import { DOUBLE_DELETES } from './double-deletes.ts';
import { hasUnseenRival } from './filters.ts';
import type { Lambda } from './lambdas.ts';
import { LAMBDAS } from './lambdas.ts';
import { GROUP_BLOCKED } from './loops.ts';
import type { Trend } from './trends.ts';

/** Work that outlasts the visibility timeout. */
export interface Overrun {
  trend: Trend & { share: number };
  confidence: 'confirmed' | 'likely' | 'possible';
  endedAt?: number | undefined;
  /** The function whose durations show it. */
  consumer?: Lambda | undefined;
  workSeconds?: number | undefined;
  /** The queue was changed while this went on, and nothing shows that today's timeout is too short. */
  changedAt?: number;
}

/** On FIFO, fewer repeats than this are as likely to be ordinary retries. */
const MIN_FIFO_SHARE = 0.05;

interface Given extends Context {
  repeats: Repeats | undefined;
  doubleDeletes: DoubleDeletes | undefined;
  deadLetters: DeadLetters | undefined;
  groupBlocked: boolean;
  lambdas: Lambda[];
  enabledLambdas: Lambda[];
}

/** A consumer that ran past the timeout often enough to account for the trend. */
function slowConsumer({ lambdas, queue }: Given, trend: Trend) {
  return lambdas.flatMap((consumer) => {
    const minutes = between(
      consumer.minutes,
      (trend.minutes[0]?.at ?? 0) - MINUTE,
      (trend.minutes.at(-1)?.at ?? 0) + MINUTE,
    );
    // The timeout runs from the receive, so time spent filling the batch counts too.
    const slow = minutes.filter(
      ({ maxDurationMs }) =>
        maxDurationMs > 0 && maxDurationMs / 1000 + consumer.windowSeconds > queue.visibilitySeconds,
    );
    const accounts = slow.length >= 2 && sum(slow, 'invocations') * consumer.batchSize >= trend.total / 2;
    return accounts
      ? [{ consumer, workSeconds: quantile(valuesOf(slow, 'maxDurationMs'), 0.9) / 1000 + consumer.windowSeconds }]
      : [];
  })[0];
}

function fromDoubleDeletes(signals: Given, trend: DoubleDeletes): Overrun | undefined {
  const { queue, preferences, enabledLambdas } = signals;
  const seen = { trend, endedAt: trend.endedAt };
  const slow = slowConsumer(signals, trend);
  if (slow) return { ...seen, ...slow, confidence: 'confirmed' };
  const stated = preferences.processingSeconds ?? 0;
  if (stated > queue.visibilitySeconds) return { ...seen, workSeconds: stated, confidence: 'confirmed' };

  const onlyQuickFunctions =
    enabledLambdas.length > 0 &&
    enabledLambdas.every(
      (consumer) =>
        consumer.minutes.length > 0 &&
        !hasUnseenRival(consumer) &&
        peak(consumer.minutes.slice(-60), 'throttles') === 0,
    );
  if (onlyQuickFunctions) return undefined;
  // A message that overruns is in flight for the whole timeout, and the age metric counts it.
  const oldEnough =
    peak(trend.minutes, 'ageSeconds') >= queue.visibilitySeconds / 2 ||
    (workSeconds(signals, trend.minutes) ?? 0) >= queue.visibilitySeconds / 4;
  // More deletes than deliveries cannot come from a timeout: the consumer deletes each message twice.
  const deletesAgain =
    sum(trend.minutes, 'deleted') - sum(trend.minutes, 'received') >
    0.5 * trend.total + peak(trend.minutes, 'inFlight');
  if (deletesAgain || (!oldEnough && trend.endedAt && (queue.modifiedAt ?? 0) < (trend.sinceAt ?? 0))) return undefined;
  const changedAt = queue.modifiedAt ?? 0;
  const justChanged =
    changedAt >
    Math.max((trend.minutes[0]?.at ?? 0) - 10 * MINUTE, (trend.sinceAt ?? queue.createdAt ?? 0) + 5 * MINUTE);
  if (justChanged && !oldEnough) return { ...seen, changedAt, confidence: 'likely' };
  return { ...seen, confidence: oldEnough ? 'likely' : 'possible' };
}

function fromRepeats(signals: Given, trend: Repeats): Overrun | undefined {
  const { queue, preferences, groupBlocked, enabledLambdas } = signals;
  const slow = slowConsumer(signals, trend);
  // On a standard queue slow work that succeeds deletes twice. Without that, a shared function's slow work is not ours.
  if (slow && (queue.fifo || !slow.consumer.shared))
    return { trend, ...slow, confidence: slow.consumer.shared ? 'likely' : 'confirmed' };
  const stated = preferences.processingSeconds ?? 0;
  if (stated > queue.visibilitySeconds) return { trend, workSeconds: stated, confidence: 'likely' };
  if (!queue.fifo || groupBlocked || enabledLambdas.some(({ minutes }) => minutes.length > 0)) return undefined;
  if (preferences.symptom === 'duplicates' && !signals.deadLetters?.arrivals) return { trend, confidence: 'possible' };
  if (trend.share < MIN_FIFO_SHARE) return undefined;
  // Repeats are in flight for the whole timeout. If what is left over is long too, the work is near the limit.
  const successSeconds = workSeconds(signals, between(signals.minutes, trend.sinceAt ?? 0).slice(-60));
  return (successSeconds ?? 0) >= 0.4 * queue.visibilitySeconds ? { trend, confidence: 'possible' } : undefined;
}

function readOverrun(signals: Given): Overrun | undefined {
  const { doubleDeletes, repeats } = signals;
  const doubled = doubleDeletes && fromDoubleDeletes(signals, doubleDeletes);
  return doubled && !doubled.endedAt ? doubled : ((repeats && fromRepeats(signals, repeats)) ?? doubled);
}

export const OVERRUN = defineSignal({
  name: 'overrun',
  about: 'work outlasts the visibility timeout',
  needs: [MINUTES, REPEATS, GROUP_BLOCKED],
  uses: [DOUBLE_DELETES, LAMBDAS, DEAD_LETTERS],
  read: ({ lambdas = [], ...given }) =>
    readOverrun({ ...given, lambdas, enabledLambdas: lambdas.filter(({ enabled }) => enabled) }),
});
