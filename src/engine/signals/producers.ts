import { HOUR, MINUTE } from '../../output/durations.ts';
import { between, latestWith, mean, peak, quantile, ratio, runsOf, shareOf, sum, trailing } from '../stats/series.ts';
import type { Context } from './context.ts';
import { COUNTERS, HOURS, MINUTES } from './context.ts';
import { defineSignal } from './define.ts';
import { coversAWeek, missedUsualHour } from './hours.ts';
import type { Minute } from './minutes.ts';
import { onsetOf } from './trends.ts';

/** Steady sends have fallen to zero. */
export interface Stop {
  sinceAt: number;
  earlierPerMinute: number;
  /** What says that it is a fault; absent when there is too little history to tell. */
  sign: 'usually-busy' | 'queue-changed' | undefined;
}

const MIN_SILENCE_SECONDS = 10 * MINUTE;
/** The chance of missing this many random arrivals is about one in twenty thousand. */
const MIN_MISSED = 10;

type Sends = Omit<Context, 'minutes'> & { minutes: Pick<Minute, 'at' | 'sent'>[] };

const isQuiet = ({ sent }: { sent: number }) => sent === 0;

/** When the last message was sent, to the minute or the hour; absent if none is on record. */
function lastSendAt({ minutes, hours = [] }: Sends): number | undefined {
  const minute = minutes.findLast((row) => !isQuiet(row));
  const hour = hours.findLast((row) => !isQuiet(row));
  return minute ? minute.at + MINUTE : hour && hour.at + HOUR;
}

function readStop(context: Sends): Stop | undefined {
  const { minutes, hours = [], queue, now } = context;
  const sinceAt = lastSendAt(context);
  if (sinceAt === undefined) return undefined;
  const untilAt = (minutes.at(-1)?.at ?? now - 15 * MINUTE) + MINUTE;
  const silentSeconds = untilAt - sinceAt;

  const minutesBefore = between(minutes, sinceAt - 3 * HOUR, sinceAt);
  const byMinute = minutesBefore.length >= 30;
  const before: { sent: number }[] = byMinute ? minutesBefore : between(hours, sinceAt - 7 * HOUR, sinceAt);
  const stepSeconds = byMinute ? MINUTE : HOUR;
  const active = before.slice(before.findIndex((row) => !isQuiet(row)));
  const longestPause = peak(runsOf(active, isQuiet), (run) => run.length * stepSeconds);
  const earlierPerMinute = (mean(active, 'sent') * MINUTE) / stepSeconds;
  const steady = active.length * stepSeconds >= 30 * MINUTE && silentSeconds > 3 * longestPause;
  if (!steady || silentSeconds < MIN_SILENCE_SECONDS || (earlierPerMinute * silentSeconds) / MINUTE < MIN_MISSED)
    return undefined;

  const stop = { sinceAt, earlierPerMinute };
  if (missedUsualHour(hours, (hour) => !isQuiet(hour), { sinceAt, untilAt }, 7))
    return { ...stop, sign: 'usually-busy' };
  const changedAt = queue.modifiedAt ?? 0;
  const slack = byMinute ? 2 * MINUTE : HOUR;
  if (changedAt >= sinceAt - slack - 3 * MINUTE && changedAt <= sinceAt + slack + Math.min(longestPause, HOUR))
    return { ...stop, sign: 'queue-changed' };
  const hoursSinceAt = hours[0]?.at ?? now;
  // A producer that ran without a break for days, and has been silent since, has no usual quiet hours to plead.
  const neverPaused =
    sinceAt - hoursSinceAt >= 4 * 24 * HOUR &&
    coversAWeek(hours) &&
    shareOf(between(hours, 0, sinceAt), isQuiet) === 0 &&
    silentSeconds > 48 * HOUR;
  if (neverPaused) return { ...stop, sign: 'usually-busy' };
  return coversAWeek(hours) || trailing(hours, isQuiet).length > 24 ? undefined : { ...stop, sign: undefined };
}

export interface Deduplication {
  perMinute: number;
  share: number;
  usualShare: number;
  /** It has risen well above its usual level. */
  risen: boolean;
  sinceAt: number | undefined;
}

function readDeduplication({ minutes, hours = [] }: Context): Deduplication | undefined {
  const shareIn = (rows: readonly { sent: number; deduplicated: number }[]) =>
    ratio(sum(rows, 'deduplicated'), Math.max(sum(rows, 'sent'), sum(rows, 'deduplicated')));
  const window = latestWith(minutes, 15, (minute) => minute.sent + minute.deduplicated, 100);
  const count = sum(window, 'deduplicated');
  if (count === 0) return undefined;
  const busyHours = hours.filter(({ sent }) => sent >= 50).map((hour) => shareIn([hour]));
  const early = shareIn(minutes.slice(0, Math.ceil(minutes.length / 4)));
  const usualShare = busyHours.length >= 8 ? Math.min(early, quantile(busyHours, 0.25)) : early;
  const share = shareIn(window);
  const expected = usualShare * sum(window, 'sent');
  const risen = share >= 2 * usualShare + 0.02 && count >= expected + 4 * Math.sqrt(expected) + 3;
  const perMinute = mean(window, 'deduplicated');
  return {
    perMinute,
    share,
    usualShare,
    risen,
    sinceAt: risen ? onsetOf(minutes, ({ deduplicated }: Minute) => deduplicated, perMinute) : undefined,
  };
}

export const STOP = defineSignal({
  name: 'stop',
  about: 'steady sends have fallen to zero',
  needs: ['queue.sent'],
  uses: [COUNTERS, HOURS],
  // An empty queue with no sends and no receives needs no other series to show that it is idle.
  read: ({ counters, ...given }) =>
    counters || given.queue.depth === 0 ? readStop({ ...given, minutes: counters ?? [] }) : undefined,
});

export const LAST_SEND = defineSignal({
  name: 'lastSendAt',
  about: 'when the last message was sent',
  needs: [COUNTERS],
  uses: [HOURS],
  read: (given) => lastSendAt({ ...given, minutes: given.counters }),
});

export const DEDUPLICATION = defineSignal({
  name: 'deduplication',
  about: 'FIFO drops sends as duplicates',
  needs: [MINUTES],
  uses: [HOURS],
  read: (given) => (given.queue.fifo ? readDeduplication(given) : undefined),
});
