import { HOUR, MINUTE } from '../../output/durations.ts';
import { between, peak, runsOf, trailing } from '../stats/series.ts';
import { type Context, HOURS, MIN_MINUTES, MINUTES } from './context.ts';
import { defineSignal } from './define.ts';
import type { Minute } from './minutes.ts';
import { PARKED } from './roles.ts';
import { isSilent, keptWaiting, readSchedule } from './schedules.ts';

/** A stretch with no receive, empty or not. */
export interface Silence {
  /** Absent when nobody has polled as far back as the data goes. */
  sinceAt: number | undefined;
  seconds: number;
  /** For how many of its latest minutes messages have been waiting. */
  waitedMinutes: number;
}

export interface Polling {
  silence: Silence | undefined;
  /** The usual pause of a consumer that runs on a schedule. */
  pauseSeconds: number | undefined;
  /** The silence is one of those pauses. */
  onSchedule: boolean;
  /** An earlier silence that kept messages waiting, on a queue that has no schedule. */
  outage: { sinceAt: number; untilAt: number } | undefined;
}

/** A shorter silence that has passed is a deploy or a restart, and not worth a mention. */
const OUTAGE_MINUTES = 10;

function readSilence({ minutes, hours = [] }: Context): Silence | undefined {
  const silent = trailing(minutes, isSilent);
  const [first] = silent;
  if (!first) return undefined;
  const lastPolled = hours.findLast((hour) => !isSilent(hour) && hour.at < first.at);
  const sinceAt = silent.length < minutes.length ? first.at : lastPolled && Math.min(first.at, lastPolled.at + HOUR);
  const untilAt = (silent.at(-1)?.at ?? first.at) + MINUTE;
  return {
    sinceAt,
    seconds: untilAt - (sinceAt ?? Math.min(first.at, hours[0]?.at ?? first.at)),
    // A small count can read as zero for a minute, and the age does not.
    waitedMinutes: trailing(
      silent,
      ({ waiting, inFlight, ageSeconds }) => waiting > 0 || (ageSeconds > 0 && inFlight === 0),
    ).length,
  };
}

function readOutage(earlier: Minute[]): Polling['outage'] {
  const idleMinutes = (run: Minute[]) => keptWaiting(run.filter(({ inFlight }) => inFlight === 0));
  const outage = runsOf(earlier, isSilent).findLast((run) => idleMinutes(run) >= OUTAGE_MINUTES);
  return outage?.[0] && { sinceAt: outage[0].at, untilAt: (outage.at(-1)?.at ?? 0) + MINUTE };
}

function readPolling(context: Context): Polling {
  const silence = readSilence(context);
  const sinceAt = silence ? (silence.sinceAt ?? 0) : context.now;
  const { pauseSeconds, fits } = readSchedule(context, sinceAt, silence?.seconds ?? 0);
  const outage = pauseSeconds === undefined ? readOutage(between(context.minutes, 0, sinceAt)) : undefined;
  return { silence, pauseSeconds, onSchedule: silence !== undefined && fits, outage };
}

/** The silence, if messages have waited through it and no schedule accounts for it. */
function neglect({ queue, minutes }: Context, { silence, onSchedule }: Polling): Silence | undefined {
  // The live counts run minutes ahead of the metrics, so they are the first to show a consumer that is back.
  const resumed = queue.inFlight > 0 && peak(minutes.slice(-MIN_MINUTES), 'inFlight') === 0;
  return silence && silence.waitedMinutes >= MIN_MINUTES && queue.waiting > 0 && !onSchedule && !resumed
    ? silence
    : undefined;
}

export const POLLING = defineSignal({
  name: 'polling',
  about: 'whether anything polls, and on what schedule',
  needs: [MINUTES],
  uses: [HOURS],
  read: readPolling,
});

export const NEGLECTED = defineSignal({
  name: 'neglected',
  about: 'messages wait through a silence that no schedule accounts for',
  needs: [MINUTES, POLLING, PARKED],
  read: (given) => (given.isParked ? undefined : neglect(given, given.polling)),
});
