import { HOUR, MINUTE } from '../../output/durations.ts';
import { between, median, peak, quantile, ratio, runsOf, shareOf, sum, trailing, valuesOf } from '../stats/series.ts';
import type { Context } from './context.ts';
import { HOURS, MINUTES } from './context.ts';
import { defineSignal } from './define.ts';
import type { Minute } from './minutes.ts';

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
  /** It came with a crowd that is still being worked through, so nothing need be wrong with it. */
  waitsItsTurn: boolean;
}

const SLOPE_MINUTES = 30;
const STUCK_SECONDS = { least: 10 * MINUTE, enough: HOUR };
/** A sample is taken at any second of its minute. */
const SAMPLING_SECONDS = 90;

const arrivalOf = ({ at, ageSeconds }: Minute) => at + MINUTE / 2 - ageSeconds;

function earlierPeaks(rows: readonly { ageSeconds: number }[], seconds: number): number {
  const humps = runsOf(rows, ({ ageSeconds }) => ageSeconds > seconds / 3);
  return humps.filter((hump) => hump.at(-1) !== rows.at(-1) && peak(hump, 'ageSeconds') >= seconds / 1.5).length;
}

function waitsItsTurn({ minutes, hours = [], queue }: Context, arrivedAt: number): boolean {
  const byHour = arrivedAt < (minutes[0]?.at ?? 0);
  const arrivedWith = byHour
    ? sum(between(hours, arrivedAt - HOUR, arrivedAt + 1), 'sent')
    : sum(between(minutes, arrivedAt - 3 * MINUTE, arrivedAt + 3 * MINUTE), 'sent');
  const deletedSince =
    sum(between(minutes, arrivedAt), 'deleted') +
    sum(between(hours, arrivedAt, (minutes[0]?.at ?? 0) - HOUR), 'deleted');
  const latest = minutes.slice(-10);
  const draining = sum(latest, 'deleted') > 1.2 * sum(latest, 'sent') + 5;
  const saturated = shareOf(latest, ({ emptyReceives }) => emptyReceives > 0) < 0.5;
  // Under a heavy overload the head of the line moves too slowly to see.
  const swamped = sum(latest, 'deleted') < 0.35 * sum(latest, 'sent');
  return (
    queue.waiting > 0 &&
    sum(latest, 'deleted') > 0 &&
    (draining || (saturated && (swamped || deletedSince < arrivedWith)))
  );
}

function readAge(context: Context): Age {
  const { minutes, hours = [], now } = context;
  const latest = minutes.at(-1);
  const seconds = latest?.ageSeconds ?? 0;
  const arrivedAt = latest ? arrivalOf(latest) : now;
  const climb = trailing(
    minutes,
    (minute) => minute.ageSeconds > 0 && Math.abs(arrivalOf(minute) - arrivedAt) <= SAMPLING_SECONDS,
  );
  const climbSeconds = (latest?.at ?? 0) - (climb[0]?.at ?? latest?.at ?? 0);
  const window = between(minutes.slice(-SLOPE_MINUTES), arrivedAt - 2 * MINUTE);
  const [start, end] = [window.slice(0, 3), window.slice(-3)];
  const slope = ratio(median(end, 'ageSeconds') - median(start, 'ageSeconds'), median(end, 'at') - median(start, 'at'));

  const minutesBefore = between(minutes, 0, arrivedAt);
  const hoursBefore = between(hours, 0, arrivedAt - HOUR).filter(({ deleted }) => deleted > 0);
  const usualSeconds = Math.max(
    quantile(valuesOf(minutesBefore, 'ageSeconds'), 0.95),
    quantile(valuesOf(hoursBefore, 'ageSeconds'), 0.9),
  );
  return {
    seconds,
    arrivedAt,
    climbSeconds,
    isStuck: climbSeconds >= Math.max(STUCK_SECONDS.least, Math.min(seconds / 2, STUCK_SECONDS.enough)),
    slope: Math.min(1, Math.max(0, slope)),
    usualSeconds: hoursBefore.length > 0 || minutesBefore.some(({ deleted }) => deleted > 0) ? usualSeconds : undefined,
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
