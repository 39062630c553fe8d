import { DAY, HOUR, MINUTE } from '../text/durations.ts';
import { type Context, LEAST_MINUTES } from './context.ts';
import { missedUsualHour } from './hours.ts';
import type { Minute } from './minutes.ts';
import { between, peak, quantile, runsOf, shareOf, sum, trailing } from './series.ts';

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

/** A consumer that polls for more of the time than this is always on, and its pauses were outages. */
const MOST_SCHEDULED_SHARE = 0.6;
/** A pause on this many days of the week is planned, however short. */
const DAILY_PAUSES = 5;
const OUTAGE_MINUTES = 10;

const isSilent = ({ polls }: { polls: number }) => polls === 0;
const keptWaiting = (run: Minute[]) => run.filter(({ waiting }) => waiting > 0).length;

/** Schedules of up to two hours or so, which show by the minute. Gives the usual pause and the longest allowed. */
function shortSchedule(earlier: Minute[]) {
  // Workers that are all busy do not poll either, but they have messages in flight.
  const pauses = runsOf(earlier, isSilent).filter(
    (run) => run.length >= LEAST_MINUTES && shareOf(run, ({ inFlight }) => inFlight === 0) > 0.3,
  );
  const regular = pauses.length >= DAILY_PAUSES || shareOf(earlier, isSilent) > 1 - MOST_SCHEDULED_SHARE;
  if (pauses.length < 2 || !regular || !pauses.some((run) => keptWaiting(run) >= 2)) return undefined;
  const usual = quantile(
    pauses.map((run) => (run.at(-1)?.at ?? 0) - (run[0]?.at ?? 0) + MINUTE),
    0.7,
  );
  return { usual, allowed: usual * 1.25 + 5 * MINUTE };
}

function longSchedule({ hours }: Context, sinceAt: number) {
  const earlier = between(hours, 0, sinceAt);
  const pauses = runsOf(earlier, isSilent).filter((run) => run.at(-1) !== earlier.at(-1));
  if (!pauses.some((run) => peak(run, 'ageSeconds') > 10 * MINUTE) || sum(earlier, 'deleted') === 0) return undefined;
  const usual = peak(pauses, (run) => run.length * HOUR);
  const polledShare = 1 - shareOf(earlier, isSilent);
  // An hour's sum hides where in it the run began and ended.
  if (pauses.length >= DAILY_PAUSES || (pauses.length >= 2 && polledShare < MOST_SCHEDULED_SHARE)) {
    return { usual: usual + HOUR, allowed: usual + 2.5 * HOUR };
  }
  // One short run after a long wait is all that a nightly job shows on a young queue, or a weekly one on any.
  const period = usual > DAY + HOUR || hours.length > 7 * 24 ? 7 * DAY : DAY;
  return usual >= DAY / 2 && polledShare < 0.2 ? { usual: period, allowed: period + 2 * HOUR } : undefined;
}

function readSilence({ minutes, hours }: Context): Silence | undefined {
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

export function readPolling(context: Context): Polling {
  const { minutes, hours, now } = context;
  const silence = readSilence(context);
  const sinceAt = silence ? (silence.sinceAt ?? 0) : now;
  const earlier = between(minutes, 0, sinceAt);
  const schedules = [shortSchedule(earlier), longSchedule(context, sinceAt)].filter(
    (schedule) => schedule !== undefined,
  );
  const schedule = schedules.find(({ allowed }) => (silence?.seconds ?? 0) <= allowed);
  const missedARun = (late: number) =>
    missedUsualHour(
      hours,
      (hour) => !isSilent(hour),
      { sinceAt, untilAt: sinceAt + (silence?.seconds ?? 0) - late },
      DAILY_PAUSES,
    );
  // A consumer that runs more often than every other hour polls in most hours, so hours say nothing of its runs.
  const onSchedule =
    silence !== undefined && schedule !== undefined && (schedule.usual < 2 * HOUR || !missedARun(HOUR / 2));
  const outage = runsOf(earlier, isSilent).findLast(
    (run) => keptWaiting(run.filter(({ inFlight }) => inFlight === 0)) >= OUTAGE_MINUTES,
  );
  return {
    silence,
    pauseSeconds: (schedule ?? schedules.at(-1))?.usual,
    onSchedule,
    outage:
      outage?.[0] && schedules.length === 0
        ? { sinceAt: outage[0].at, untilAt: (outage.at(-1)?.at ?? 0) + MINUTE }
        : undefined,
  };
}

/** The silence, if messages have waited through it and no schedule accounts for it. */
export function neglect({ queue, minutes }: Context, { silence, onSchedule }: Polling): Silence | undefined {
  // The live counts run minutes ahead of the metrics, so they are the first to show a consumer that is back.
  const resumed = queue.inFlight > 0 && peak(minutes.slice(-LEAST_MINUTES), 'inFlight') === 0;
  return silence && silence.waitedMinutes >= LEAST_MINUTES && queue.waiting > 0 && !onSchedule && !resumed
    ? silence
    : undefined;
}
