import { HOUR, MINUTE } from '../../output/durations.ts';
import { beyondChance } from '../stats/chance.ts';
import { between, median, peak, quantile, ratio, runsOf, shareOf, sum, trailing, valuesOf } from '../stats/series.ts';
import { type Context, HOURS, MIN_MINUTES, MINUTES, TREND_MINUTES } from './context.ts';
import { defineSignal } from './define.ts';
import { arrivals, GAUGE_SPREAD_SECONDS, type Minute } from './minutes.ts';

export interface Age {
  /** Of the oldest message, at the latest complete minute. On a standard queue it may leave out one that loops. */
  seconds: number;
  /** When that message arrived. */
  arrivedAt: number;
  /** For how long it has been the oldest: the age has climbed a second a second. */
  climbSeconds: number;
  /** That is long, and much of its life. At the head of a slow line, too, a message can be the oldest for a while. */
  isStuck: boolean;
  /** Seconds of age gained each second, from 0 to 1. */
  slope: number;
  /** The level that the age seldom passed before that message arrived; absent with no data from then. */
  usualSeconds: number | undefined;
  /** The age has been about this high, and come down again, at least twice: it is a sawtooth. */
  isUsualPeak: boolean;
  /** It is at the head of a line that is being worked through, so nothing need be wrong with it. */
  waitsItsTurn: boolean;
}

/** Stale readings alone can look like a climb of two minutes, and an age that rises more slowly like a few more. */
export const MIN_CLIMB_SECONDS = 5 * MINUTE;
/** Rare slow jobs and retries must not set what is usual. */
const USUAL_QUANTILE = 0.95;
/** An earlier peak is alike if it reached this share of today's age, and then fell to half of that. */
const ALIKE_SHARE = 2 / 3;
/** Behind the head of a line wait all that were sent after it. This allows for a standard queue's loose order. */
const IN_LINE_SHARE = 0.75;

const arrivalOf = ({ at, ageSeconds }: Minute) => at + MINUTE / 2 - ageSeconds;

function earlierPeaks(rows: readonly { ageSeconds: number }[], seconds: number): number {
  const alike = ALIKE_SHARE * seconds;
  const humps = runsOf(rows, ({ ageSeconds }) => ageSeconds > alike / 2);
  return humps.filter((hump) => hump.at(-1) !== rows.at(-1) && peak(hump, 'ageSeconds') >= alike).length;
}

/** Whether polls come back empty in most of these minutes, so that some consumer is free. */
export const hasIdlePollers = (minutes: readonly Minute[]): boolean =>
  shareOf(minutes, ({ emptyReceives }) => emptyReceives > 0) > 0.5;

function waitsItsTurn({ minutes, hours = [], queue, recentMinutes }: Context, arrivedAt: number): boolean {
  const latest = minutes.slice(-recentMinutes);
  const deleted = sum(latest, 'deleted');
  if (queue.waiting === 0 || deleted === 0) return false;
  const sentAfter =
    sum(between(minutes, arrivedAt + GAUGE_SPREAD_SECONDS), arrivals) +
    sum(between(hours, arrivedAt, (minutes[0]?.at ?? 0) - HOUR), arrivals);
  const inLine = queue.waiting >= IN_LINE_SHARE * sentAfter && !hasIdlePollers(minutes.slice(-MIN_MINUTES));
  return inLine || beyondChance(deleted, sum(latest, 'sent'));
}

function slopeOf(minutes: Minute[]): number {
  const [start, end] = [minutes.slice(0, MIN_MINUTES), minutes.slice(-MIN_MINUTES)];
  const slope = ratio(median(end, 'ageSeconds') - median(start, 'ageSeconds'), median(end, 'at') - median(start, 'at'));
  return Math.min(1, Math.max(0, slope));
}

function usualBefore({ minutes, hours = [] }: Context, arrivedAt: number): number | undefined {
  const byMinute = between(minutes, 0, arrivedAt);
  const byHour = between(hours, 0, arrivedAt - HOUR).filter(({ deleted }) => deleted > 0);
  if (byHour.length === 0 && sum(byMinute, 'deleted') === 0) return undefined;
  return Math.max(
    quantile(valuesOf(byMinute, 'ageSeconds'), USUAL_QUANTILE),
    quantile(valuesOf(byHour, 'ageSeconds'), USUAL_QUANTILE),
  );
}

function readAge(context: Context): Age {
  const { minutes, hours = [], now } = context;
  const latest = minutes.at(-1);
  const seconds = latest?.ageSeconds ?? 0;
  const arrivedAt = latest ? arrivalOf(latest) : now;
  const [first = latest] = trailing(
    minutes,
    (minute) => minute.ageSeconds > 0 && Math.abs(arrivalOf(minute) - arrivedAt) <= GAUGE_SPREAD_SECONDS,
  );
  const climbSeconds = Math.min(seconds, (latest?.at ?? 0) - (first?.at ?? 0));
  return {
    seconds,
    arrivedAt,
    climbSeconds,
    isStuck: climbSeconds >= Math.max(MIN_CLIMB_SECONDS, Math.min(seconds / 2, HOUR)),
    slope: slopeOf(between(minutes.slice(-2 * TREND_MINUTES), arrivedAt - GAUGE_SPREAD_SECONDS)),
    usualSeconds: usualBefore(context, arrivedAt),
    isUsualPeak: seconds > 0 && Math.max(earlierPeaks(minutes, seconds), earlierPeaks(hours, seconds)) >= 2,
    waitsItsTurn: waitsItsTurn(context, arrivedAt),
  };
}

export const AGE = defineSignal({
  name: 'age',
  about: 'the age of the oldest message, and its shape',
  needs: [MINUTES],
  uses: [HOURS],
  read: readAge,
});
