import { MINUTE } from '../../output/durations.ts';
import { latestWith, mean, ratio, sum } from '../stats/series.ts';
import type { Context } from './context.ts';
import { HOURS, MINUTES } from './context.ts';
import { defineSignal } from './define.ts';
import { onsetByHour } from './hours.ts';
import type { Minute } from './minutes.ts';
import { retrySeconds } from './queue.ts';
import { type Balance, ongoing, type Trend } from './trends.ts';

export const REPEAT_BALANCE: Balance = {
  of: ({ repeats }) => repeats,
  movement: ({ inFlightGrowth }) => inFlightGrowth,
};
export const UNDELETED_BALANCE: Balance = {
  of: ({ undeleted }) => undeleted,
  movement: ({ depthGrowth }) => depthGrowth,
};

export interface Repeats extends Trend {
  /** Of all deliveries. */
  share: number;
  /** How many messages would make this many repeats by failing every time. */
  messages: number;
}

/** Fewer repeats than this are retries doing their job. */
const MIN_REPEATS = 3;

function readRepeats({ minutes, hours = [], queue, recentMinutes }: Context): Repeats | undefined {
  const trend = ongoing(minutes, REPEAT_BALANCE, { recentMinutes, least: () => MIN_REPEATS });
  if (!trend) return undefined;
  const share = Math.min(1, ratio(trend.perMinute, mean(trend.minutes, 'received')));
  const sinceAt =
    trend.sinceAt ?? onsetByHour(hours, ({ received, deleted }) => received - deleted, 60 * trend.perMinute);
  return { ...trend, sinceAt, share, messages: (trend.perMinute * retrySeconds(queue)) / MINUTE };
}

/** A mean of fewer is chance. */
const MIN_DELETES = 5;

/** Deliveries that have had no delete, whether they have come back yet or not. */
export const undeletedDeliveries = (minutes: readonly Minute[]): number =>
  Math.max(0, sum(minutes, 'received') - sum(minutes, 'deleted'));

/** Little's law: the mean time in flight of the deliveries that ended in a delete. */
export function workSeconds({ queue }: Context, minutes: readonly Minute[]): number | undefined {
  const deleted = sum(minutes, 'deleted');
  const repeats = Math.max(0, sum(minutes, 'repeats'));
  const inFlightSeconds = sum(minutes, 'inFlight') * MINUTE - repeats * queue.visibilitySeconds;
  return deleted >= MIN_DELETES ? Math.max(0, inFlightSeconds / deleted) : undefined;
}

/** Any consumer's processing time, while repeats and the ledger are too small to distort it. */
function readProcessingSeconds(context: Context): number | undefined {
  const window = latestWith(context.minutes, 30, 'deleted', 20);
  const distortion = Math.abs(sum(window, 'repeats')) + Math.abs(sum(window, 'undeleted'));
  return distortion <= 0.05 * sum(window, 'received') + 2 ? workSeconds(context, window) : undefined;
}

export const REPEATS = defineSignal({
  name: 'repeats',
  about: 'deliveries that end in no delete',
  needs: [MINUTES],
  uses: [HOURS],
  read: readRepeats,
});

export const PROCESSING = defineSignal({
  name: 'processingSeconds',
  about: 'the mean time in flight, while repeats are too few to distort it',
  needs: [MINUTES],
  read: readProcessingSeconds,
});
