import { MINUTE } from '../../output/durations.ts';
import { between, mean, median, partsOf, peak, shareOf, sum } from '../stats/series.ts';
import type { Age } from './age.ts';
import { AGE } from './age.ts';
import type { Context } from './context.ts';
import { MINUTES } from './context.ts';
import { defineSignal } from './define.ts';
import { REPEAT_BALANCE, REPEATS, type Repeats } from './deliveries.ts';
import { deployedNear, LAMBDAS, type Lambda } from './lambdas.ts';
import type { Minute } from './minutes.ts';
import { retrySeconds } from './queue.ts';
import { STALL } from './stalls.ts';
import { totalOver } from './trends.ts';

/** The same messages fail again and again, as opposed to different ones failing once each. */
export interface Loop {
  messages: number;
  perMinute: number;
  sinceAt: number | undefined;
  growing: boolean;
}

/** One message that always fails makes a repeat in each visibility timeout; this allows for the noise. */
const MIN_MESSAGES = 0.6;
/** A retry or two is normal, so a loop must have gone round more often. */
const MIN_ROUNDS = 4;
const MIN_SECONDS = 10 * MINUTE;

/** A timeout of a few seconds is outweighed by the consumer's own pace, so it cannot say how many messages loop. */
const suggestsALoop = (repeats: Repeats, roundSeconds: number) =>
  repeats.messages >= MIN_MESSAGES || (roundSeconds < 10 && repeats.perMinute >= 1);

/** One message has been the oldest for `rounds` retries, and not because others are ahead of it. */
const staysFor = (age: Age, rounds: number, roundSeconds: number) =>
  age.isStuck && age.climbSeconds >= 2 * roundSeconds && age.seconds >= rounds * roundSeconds && !age.waitsItsTurn;

/**
 * A message that awaits its first retry shows in the age metric, so with many such the age is always near the
 * timeout. One that was received three times or more may be left out, so a low age beside many repeats betrays them.
 */
function hidesFromAge({ queue }: Context, window: Minute[], lambdas: readonly Lambda[]): boolean {
  const roundSeconds = retrySeconds(queue);
  const { perMinute, total, uncertainty } = totalOver(window, REPEAT_BALANCE, window.length);
  const steady = partsOf(window, 4).every((part) => sum(part, 'repeats') >= total / 8 - uncertainty / 2);
  if (queue.fifo || roundSeconds < 10 || total <= uncertainty || !steady) return false;

  const looping = (perMinute * roundSeconds) / MINUTE;
  // Messages that fail as one batch wait out their retry together, and show in the age as one.
  const errors = sum(lambdas, ({ minutes }) => sum(between(minutes, window[0]?.at ?? 0), 'errors'));
  const failures = errors > 0 ? looping / Math.max(1, Math.min(peak(lambdas, 'batchSize'), total / errors)) : looping;
  const low = Math.max(1 / 3, 1 - 3 / failures);
  const byChance = Math.exp(-failures * (1 - low));
  const hidden = shareOf(
    window,
    ({ ageSeconds, inFlight }) => inFlight >= 0.6 * looping && ageSeconds - queue.delaySeconds < low * roundSeconds,
  );
  return failures >= MIN_MESSAGES && hidden > byChance + 0.55 * (1 - byChance);
}

/** Failures that succeed on a retry keep a level number in flight. Those that never do pile up. */
function pilesUp(since: Minute[], roundSeconds: number): boolean {
  const parts = partsOf(since.slice(Math.ceil(roundSeconds / MINUTE)).slice(-180), 3);
  const [early = 0, middle = 0, late = 0] = parts.map((part) => mean(part, 'inFlight'));
  const [sentEarly = 0, , sentLate = 0] = parts.map((part) => mean(part, 'sent'));
  const rounds = Math.max(1, ((parts[0]?.length ?? 0) * MINUTE) / Math.max(MINUTE, roundSeconds));
  const scatter = 0.3 + Math.sqrt(late / rounds);
  const steadily = middle - early > scatter && late - middle > scatter && late - early > 5 * scatter;
  return steadily && late * sentEarly > 1.25 * early * sentLate;
}

function readLoop(
  context: Context,
  repeats: Repeats | undefined,
  age: Age,
  lambdas: readonly Lambda[],
): Loop | undefined {
  const { minutes, queue, now } = context;
  const roundSeconds = retrySeconds(queue);
  if (!repeats || queue.depth === 0 || !suggestsALoop(repeats, roundSeconds)) return undefined;
  const since = between(minutes, repeats.sinceAt ?? 0);
  const window = since.slice(-Math.max(30, Math.ceil((12 * roundSeconds) / MINUTE)));
  const backlogged =
    !queue.fifo && median(window, 'waiting') > Math.max(10, mean(window, 'deleted'), 2 * repeats.messages);
  const stays = staysFor(age, MIN_ROUNDS, roundSeconds) && !backlogged;
  if (!stays && now - (since[0]?.at ?? now) < Math.max(MIN_SECONDS, (MIN_ROUNDS - 1) * roundSeconds)) return undefined;

  // Back-pressure: the consumer hands messages back on purpose, and works the queue down all the same.
  const latest = minutes.slice(-15);
  const surplus = sum(latest, 'deleted') - sum(latest, 'sent');
  if (
    surplus > 2 * Math.sqrt(sum(latest, 'sent')) + 2 &&
    surplus > 0.05 * sum(latest, 'sent') &&
    sum(latest, 'depthGrowth') < 0
  )
    return undefined;

  const growing = pilesUp(since, roundSeconds);
  const outnumbersTraffic =
    repeats.perMinute > 2 * Math.max(mean(window, 'deleted'), mean(window, 'sent')) &&
    window.length * repeats.perMinute >= 12;
  if (!(stays || growing || outnumbersTraffic || hidesFromAge(context, window, lambdas))) return undefined;
  const sinceAt = stays ? age.arrivedAt : repeats.sinceAt;
  return {
    messages: Math.max(1, Math.min(repeats.messages, queue.depth)),
    perMinute: repeats.perMinute,
    sinceAt,
    growing,
  };
}

/** One message has been the oldest of a FIFO queue for a long time, and keeps coming back. */
function isGroupBlocked({ queue }: Context, repeats: Repeats | undefined, age: Age): boolean {
  const roundSeconds = retrySeconds(queue);
  return (
    queue.fifo &&
    queue.depth > 0 &&
    repeats !== undefined &&
    suggestsALoop(repeats, roundSeconds) &&
    staysFor(age, 2.5, roundSeconds)
  );
}

/** So few groups that one bad message at the head of each stops the whole queue. */
const FEW_GROUPS = 2;

export const LOOP = defineSignal({
  name: 'loop',
  about: 'the same messages fail again and again',
  needs: [MINUTES, REPEATS, AGE],
  uses: [LAMBDAS],
  read: (given) => readLoop(given, given.repeats, given.age, given.lambdas ?? []),
});

export const GROUP_BLOCKED = defineSignal({
  name: 'groupBlocked',
  about: 'the first message of a FIFO group keeps coming back',
  needs: [MINUTES, REPEATS, AGE],
  read: (given) => isGroupBlocked(given, given.repeats, given.age),
});

export const LONE_BLOCKED_GROUP = defineSignal({
  name: 'loneBlockedGroup',
  about: 'a blocked group or two are enough to explain a stall, and no deploy does',
  needs: [MINUTES, GROUP_BLOCKED, STALL],
  uses: [LAMBDAS],
  read: ({ groupBlocked, minutes, stall, lambdas = [] }) =>
    groupBlocked &&
    !lambdas.some((lambda) => deployedNear(lambda, stall?.sinceAt ?? 0)) &&
    median(minutes.slice(-15), 'groupsInFlight') <= FEW_GROUPS,
});
