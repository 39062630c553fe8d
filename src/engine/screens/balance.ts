import type { Counts } from '../signals/context.ts';
import { quantile, sum, valuesOf } from '../stats/series.ts';

/** Each is twice the last, so that a strong effect shows soon, and a lone message on a long timeout in time. */
const WINDOWS = [5, 10, 20, 40, 80, 160, 320, Number.POSITIVE_INFINITY];
/** A loss is a warning for an hour. This allows for the lag of metrics on top of that. */
export const LOOKBACK_MINUTES = 80;
/** One delivery that straddles the end of a minute, or one retry, is not a sign. */
const SLACK_MESSAGES = 1;

const redelivered = ({ received, sent }: Counts) => received - sent;
const undeleted = ({ sent, deleted }: Counts) => sent - deleted;

/** Whether a difference of two counters has added up, over any window, to more than its own jitter. */
function accumulates(minutes: Counts[], of: (minute: Counts) => number, allowance: (length: number) => number) {
  const steps = valuesOf(minutes, of);
  let running = 0;
  const levels = [0, ...steps.map((step) => (running += step))];
  // Trouble only ever adds, so the usual step back measures the jitter. The rules' own margin is about twice this.
  const jitter = Math.max(0, -quantile(steps.slice(-30), 0.15));
  const level = (samples: number[]) => quantile(samples, 0.5);
  return WINDOWS.some((length) => {
    const total = level(levels.slice(-3)) - level(levels.slice(-length - 3).slice(0, 3));
    return total > 2 * jitter + allowance(length);
  });
}

/**
 * Whether each message that was sent was received once and deleted. Any redelivery (a loop, a failed batch, a double
 * delete) and any redrive makes receives outrun sends. A backlog, a dead letter, a purge or an expiry makes sends
 * outrun deletes. Long ago that may be the messages that are there now, whose age is judged apart.
 */
export function flowsBalance(minutes: Counts[], depth: number): boolean {
  const stillThere = (length: number) => SLACK_MESSAGES + (length > LOOKBACK_MINUTES ? depth : 0);
  return !accumulates(minutes, redelivered, () => SLACK_MESSAGES) && !accumulates(minutes, undeleted, stillThere);
}

/** Whether even one message has come back lately. */
export const retriedLately = (minutes: Counts[]): boolean =>
  accumulates(minutes.slice(-LOOKBACK_MINUTES / 2), redelivered, () => 0);

/** Less variation than this could be followed by chance. */
const MIN_VARIATION = 10;

/**
 * Whether, before the lookback, deletes rose and fell with sends. A consumer with a backlog works at its own pace, so
 * this one had none, and there were no older messages to be lost without a trace in the counters.
 */
export function hadNoBacklog(minutes: Counts[]): boolean {
  const earlier = minutes.slice(0, -LOOKBACK_MINUTES);
  const changes = earlier.map(({ sent }, index) => sent - (earlier[index - 1]?.sent ?? sent));
  const variation = sum(changes, Math.abs);
  return variation >= MIN_VARIATION && sum(earlier, ({ sent, deleted }) => Math.abs(sent - deleted)) < variation / 3;
}
