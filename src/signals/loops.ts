import { MINUTE } from '../text/durations.ts';
import type { Age } from './age.ts';
import type { Context } from './context.ts';
import type { Repeats } from './deliveries.ts';
import { retrySeconds } from './queue.ts';
import { between, mean, median, partsOf, shareOf, sum } from './series.ts';
import type { Signals } from './signals.ts';

/** The same messages fail again and again, as opposed to different ones failing once each. */
export interface Loop {
  messages: number;
  perMinute: number;
  sinceAt: number | undefined;
  growing: boolean;
}

/** One message that always fails makes a repeat in each visibility timeout; this allows for the noise. */
const LEAST_MESSAGES = 0.6;
/** A retry or two is normal, so a loop must have gone round more often. */
const LEAST_ROUNDS = 4;
const LEAST_SECONDS = 10 * MINUTE;

export function readLoop({ minutes, queue, now }: Context, repeats: Repeats | undefined, age: Age): Loop | undefined {
  if (!repeats || queue.held === 0) return undefined;
  const since = between(minutes, repeats.sinceAt ?? 0);
  const roundSeconds = retrySeconds(queue);
  const lastedSeconds = now - (since[0]?.at ?? now);
  const sameMessageStays =
    age.climbSeconds >= Math.max(LEAST_SECONDS, 2 * roundSeconds) && age.seconds >= LEAST_ROUNDS * roundSeconds;
  if (!sameMessageStays && lastedSeconds < Math.max(LEAST_SECONDS, (LEAST_ROUNDS - 1) * roundSeconds)) return undefined;

  const window = since.slice(-Math.max(30, Math.ceil((2 * roundSeconds) / MINUTE)));
  const deleted = mean(window, 'deleted');
  // A timeout of a few seconds is set by the consumer's own pace, so it says little about how many messages loop.
  const enough = repeats.messages >= LEAST_MESSAGES || (roundSeconds < 10 && repeats.perMinute >= 1);
  const backlogged = !queue.fifo && median(window, 'waiting') > Math.max(10, deleted, 2 * repeats.messages);
  // Back-pressure: the consumer hands messages back on purpose, and works the queue down all the same.
  const latest = minutes.slice(-15);
  const draining =
    sum(latest, 'deleted') - sum(latest, 'sent') > 2 * Math.sqrt(sum(latest, 'sent')) + 2 &&
    sum(latest, 'heldGrowth') < 0;
  if (!enough || draining) return undefined;

  // A message on its first retry shows in the age metric. One received three times or more may not.
  const hiddenFromAge =
    !queue.fifo &&
    shareOf(window.slice(-15), ({ ageSeconds }) => ageSeconds - queue.delaySeconds > roundSeconds / 3) < 0.1 &&
    roundSeconds >= 10;
  const [early = 0, middle = 0, late = 0] = partsOf(since.slice(Math.ceil(roundSeconds / MINUTE)).slice(-120), 3).map(
    (part) => mean(part, 'inFlight'),
  );
  const step = 1 + 1.5 * Math.sqrt(late);
  const [sentEarly = 0, , sentLate = 0] = partsOf(since.slice(-120), 3).map((part) => mean(part, 'sent'));
  const growing =
    middle - early > step / 2 &&
    late - middle > step / 2 &&
    late - early > 2 * step &&
    late * sentEarly > 1.25 * early * sentLate;
  const outnumbersTraffic = repeats.perMinute > 2 * Math.max(deleted, mean(window, 'sent'));
  if (!((sameMessageStays && !backlogged) || hiddenFromAge || growing || outnumbersTraffic)) return undefined;

  const sinceAt = sameMessageStays && age.arrivedAt > (minutes[0]?.at ?? 0) ? age.arrivedAt : repeats.sinceAt;
  return {
    messages: Math.max(1, Math.min(repeats.messages, queue.held)),
    perMinute: repeats.perMinute,
    sinceAt,
    growing,
  };
}

/** One message has been the oldest of a FIFO queue for a long time, and keeps coming back. */
export function isGroupBlocked({ queue }: Context, repeats: Repeats | undefined, age: Age): boolean {
  const roundSeconds = retrySeconds(queue);
  const stays = age.climbSeconds >= LEAST_SECONDS && age.seconds >= 2.5 * roundSeconds;
  const returns =
    repeats !== undefined && (repeats.messages >= LEAST_MESSAGES || (roundSeconds < 10 && repeats.perMinute >= 1));
  return queue.fifo && queue.held > 0 && stays && returns;
}

/** So few groups that one bad message at the head of each stops the whole queue. */
const FEW_GROUPS = 2;

/** Nothing is deleted, and a blocked group or two are enough to explain it: no deploy does. */
export function isLoneBlockedGroup({ groupBlocked, minutes, stall, consumers }: Signals): boolean {
  const deployed = consumers.some(
    (consumer) => Math.abs((consumer.function?.modifiedAt ?? 0) - (stall?.sinceAt ?? Infinity)) <= 10 * MINUTE,
  );
  return groupBlocked && !deployed && median(minutes.slice(-15), 'groupsInFlight') <= FEW_GROUPS;
}
