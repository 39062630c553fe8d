import { DAY, HOUR, MINUTE } from '../../output/durations.ts';
import { between, peak, quantile, runsOf, shareOf, sum } from '../stats/series.ts';
import { type Context, MIN_MINUTES } from './context.ts';
import { missedUsualHour } from './hours.ts';
import type { Minute } from './minutes.ts';

/** The pauses of a consumer that runs from time to time. */
interface Schedule {
  usualSeconds: number;
  /** After a longer pause, a run is overdue. */
  allowedSeconds: number;
}

/** A consumer that polls for more of the time than this is always on, and its pauses were outages. */
const MAX_SCHEDULED_SHARE = 0.6;
/** A pause on this many days of the week is planned, however short. */
const DAILY_PAUSES = 5;

export const isSilent = ({ polls }: { polls: number }) => polls === 0;
export const keptWaiting = (run: Minute[]) => run.filter(({ waiting }) => waiting > 0).length;

/** Schedules of up to two hours or so, which show by the minute. */
function shortSchedule(earlier: Minute[]): Schedule | undefined {
  // Workers that are all busy do not poll either, but they have messages in flight.
  const pauses = runsOf(earlier, isSilent).filter(
    (run) => run.length >= MIN_MINUTES && shareOf(run, ({ inFlight }) => inFlight === 0) > 0.3,
  );
  const regular = pauses.length >= DAILY_PAUSES || shareOf(earlier, isSilent) > 1 - MAX_SCHEDULED_SHARE;
  if (pauses.length < 2 || !regular || !pauses.some((run) => keptWaiting(run) >= 2)) return undefined;
  const usual = quantile(
    pauses.map((run) => (run.at(-1)?.at ?? 0) - (run[0]?.at ?? 0) + MINUTE),
    0.7,
  );
  return { usualSeconds: usual, allowedSeconds: usual * 1.25 + 5 * MINUTE };
}

function longSchedule({ hours = [] }: Context, sinceAt: number): Schedule | undefined {
  const earlier = between(hours, 0, sinceAt);
  const pauses = runsOf(earlier, isSilent).filter((run) => run.at(-1) !== earlier.at(-1));
  if (!pauses.some((run) => peak(run, 'ageSeconds') > 10 * MINUTE) || sum(earlier, 'deleted') === 0) return undefined;
  const usual = peak(pauses, (run) => run.length * HOUR);
  const polledShare = 1 - shareOf(earlier, isSilent);
  // An hour's sum hides where in it the run began and ended.
  if (pauses.length >= DAILY_PAUSES || (pauses.length >= 2 && polledShare < MAX_SCHEDULED_SHARE)) {
    return { usualSeconds: usual + HOUR, allowedSeconds: usual + 2.5 * HOUR };
  }
  // One short run after a long wait is all that a nightly job shows on a young queue, or a weekly one on any.
  const period = usual > DAY + HOUR || hours.length > 7 * 24 ? 7 * DAY : DAY;
  return usual >= DAY / 2 && polledShare < 0.2
    ? { usualSeconds: period, allowedSeconds: period + 2 * HOUR }
    : undefined;
}

/** The usual pause before `sinceAt`, if the consumer runs on a schedule, and whether a silence since then fits it. */
export function readSchedule(context: Context, sinceAt: number, silentSeconds: number) {
  const schedules = [shortSchedule(between(context.minutes, 0, sinceAt)), longSchedule(context, sinceAt)].filter(
    (schedule) => schedule !== undefined,
  );
  const fitting = schedules.find(({ allowedSeconds }) => silentSeconds <= allowedSeconds);
  const pauseSeconds = (fitting ?? schedules.at(-1))?.usualSeconds;
  // A consumer that runs more often than every other hour polls in most hours, so hours say nothing of its runs.
  if (!fitting || fitting.usualSeconds < 2 * HOUR) return { pauseSeconds, fits: fitting !== undefined };
  const silence = { sinceAt, untilAt: sinceAt + silentSeconds - HOUR / 2 };
  return {
    pauseSeconds,
    fits: !missedUsualHour(context.hours ?? [], (hour) => !isSilent(hour), silence, DAILY_PAUSES),
  };
}
