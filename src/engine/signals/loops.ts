import { HOUR, MINUTE } from '../../output/durations.ts';
import { beyondChance } from '../stats/chance.ts';
import { isCurrent } from '../stats/episodes.ts';
import { between, mean, median, partsOf, peak, ratio, sum } from '../stats/series.ts';
import { AGE, type Age } from './age.ts';
import { type Context, METRIC_LAG_SECONDS, MIN_MINUTES, MINUTES } from './context.ts';
import { defineSignal } from './define.ts';
import { REPEATS, type Repeats } from './deliveries.ts';
import { failedIn, isMost, SMALL_SHARE, surgeIn } from './failures.ts';
import { deployedNear, LAMBDAS, type Lambda } from './lambdas.ts';
import type { Minute } from './minutes.ts';
import { RECENT_MINUTES } from './preferences.ts';
import { retrySeconds } from './queue.ts';
import { isUsual, RECURRING, type Recurring } from './recurring.ts';
import { STALL } from './stalls.ts';

/** The same messages fail again and again, as opposed to different ones failing once each. */
export interface Loop {
  messages: number;
  perMinute: number;
  sinceAt: number | undefined;
  growing: boolean;
}

/** A lock or a restart fails one message several times over, and has passed in a few minutes. */
const MIN_LOOP_SECONDS = 6 * MINUTE;
/** A timeout below this is outweighed by the consumer's own pace, so it cannot say how many messages loop. */
const MIN_ROUND_SECONDS = 10;
/** How seldom chance may fail one message that many times running, for it to be taken as bad. */
const MAX_CHANCE = 0.001;
/** Messages that fail together wait together, so one sample of the age is never worth more than a few. */
const MAX_SIGHTINGS_PER_SAMPLE = 2.5;
/** The second half of a steady rise from nothing has three times the first's. A level that drifts has far less. */
const MIN_RISE = 1.5;
/** A pile begins with one message, so its start is where failures pass a very small share of their latest rate. */
const ONSET_SHARE = 0.125;
/** So few groups that one bad message at the head of each stops the whole queue. */
const FEW_GROUPS = 2;

/** One message that always fails makes a repeat in each visibility timeout. */
const areEnough = (repeats: Repeats, roundSeconds: number) =>
  isMost(repeats.messages, 1) || (roundSeconds < MIN_ROUND_SECONDS && repeats.perMinute >= 1);

/** The failed deliveries a minute, if the oldest message has been failing for longer than chance would have it. */
function oldestKeepsFailing({ queue, minutes }: Context, repeats: Repeats | undefined, age: Age): number | undefined {
  const roundSeconds = Math.max(MIN_ROUND_SECONDS, retrySeconds(queue));
  const isOld = age.seconds >= MIN_LOOP_SECONDS && age.climbSeconds >= Math.min(age.seconds / 2, HOUR);
  if (!isOld || age.waitsItsTurn || queue.depth === 0) return undefined;

  // On a busy queue one message's repeats are lost in the gauge's jitter. Given enough rounds, the counters show them.
  const since = between(minutes, age.arrivedAt + METRIC_LAG_SECONDS).slice(-HOUR / MINUTE);
  const rounds = (since.length * MINUTE) / roundSeconds;
  const counted = beyondChance(rounds, 0) && isMost(sum(since, failedIn), rounds) ? mean(since, failedIn) : undefined;
  const perMinute = repeats && areEnough(repeats, retrySeconds(queue)) ? repeats.perMinute : counted;
  // Where more fail than a small share, it is mostly the loop itself that does.
  const share = Math.min(SMALL_SHARE, ratio(perMinute ?? 0, mean(since, 'received')));
  const failures = Math.floor(age.climbSeconds / roundSeconds);
  const byChance = sum(since, 'received') * share ** (failures + 1);
  return failures > 1 && byChance < MAX_CHANCE ? perMinute : undefined;
}

/**
 * A message that awaits its first retry shows in the age metric. One that was received three times or more may be
 * left out. So an age that stays low while failed messages are in flight betrays that they are not new ones.
 */
function hidesFromAge({ queue }: Context, window: Minute[], messagesPerFailure: number): boolean {
  const roundSeconds = retrySeconds(queue);
  const looping = (mean(window, failedIn) * roundSeconds) / MINUTE;
  const failures = looping / messagesPerFailure;
  // The share of the timeout that the oldest of them would nearly always have passed.
  const low = Math.max(SMALL_SHARE, 1 - MAX_SIGHTINGS_PER_SAMPLE / failures);
  const hidden = window.filter(
    ({ ageSeconds, inFlight }) => isMost(inFlight, looping) && ageSeconds - queue.delaySeconds < low * roundSeconds,
  ).length;
  const weight = Math.min(MAX_SIGHTINGS_PER_SAMPLE, failures * (1 - low)) * Math.min(1, MINUTE / roundSeconds);
  return isMost(failures, 1) && beyondChance(weight * hidden, weight * (window.length - hidden));
}

/** Failures that succeed on a retry stay a level share of the traffic. Those that never do add up. */
function pilesUp({ queue }: Context, since: Minute[], messagesPerFailure: number): boolean {
  // The live count is minutes ahead. What it has gained since the latest minute is failing too, up to as many again.
  const live = since.slice(-1).map((last) => {
    const gain = Math.min(2, ratio(queue.inFlight, last.inFlight));
    return { ...last, received: last.deleted + failedIn(last) * gain };
  });
  const [early = [], late = []] = partsOf([...since.slice(1), ...live], 2);
  if (early.length < MIN_MINUTES || late.length * MINUTE < 2 * retrySeconds(queue)) return false;
  const traffic = Math.max(late.length / early.length, ratio(sum(late, 'sent'), sum(early, 'sent')));
  const [before, after] = [sum(early, failedIn) * traffic, sum(late, failedIn)];
  return after > MIN_RISE * before && beyondChance(after / messagesPerFailure, before / messagesPerFailure);
}

/** The last `length` minutes, twice as many, and so on: many messages show soon, and a lone one in time. */
const widening = (minutes: Minute[], length: number): Minute[][] =>
  length > minutes.length ? [] : [minutes.slice(-length), ...widening(minutes, 2 * length)];

/** The minutes since failures left their earlier level. */
function sinceOnset(minutes: Minute[]): Minute[] {
  const [earliest = []] = partsOf(minutes, 2 * MIN_MINUTES);
  const latest = mean(minutes.slice(-MIN_MINUTES), failedIn);
  const usual = Math.max(0, Math.min(mean(earliest, failedIn), SMALL_SHARE * latest));
  const level = usual + ONSET_SHARE * (latest - usual);
  let excess = 0;
  const first = minutes.reduce((start, minute, index) => {
    excess = Math.max(0, excess + Math.min(failedIn(minute), latest) - level);
    return excess > 0 ? start : index + 1;
  }, 0);
  return minutes.slice(first);
}

/** What the repeats show by themselves, where the age metric does not follow one message. */
function shapeOf(context: Context, repeats: Repeats | undefined, lambdas: readonly Lambda[]) {
  const roundSeconds = retrySeconds(context.queue);
  if (!repeats || !areEnough(repeats, roundSeconds)) return undefined;
  const since = sinceOnset(context.minutes);
  const errors = sum(lambdas, ({ minutes }) => sum(between(minutes, since[0]?.at ?? 0), 'errors'));
  const messagesPerFailure = Math.max(1, Math.min(peak(lambdas, 'batchSize'), ratio(sum(since, failedIn), errors)));
  const growing = pilesUp(context, since, messagesPerFailure);
  const hides =
    !context.queue.fifo &&
    roundSeconds >= MIN_ROUND_SECONDS &&
    widening(since, MIN_MINUTES + 1).some((window) => hidesFromAge(context, window, messagesPerFailure));
  // Deliveries that fail by chance would have to fail far more often than not.
  const outnumbersTraffic =
    since.length * MINUTE >= Math.max(MIN_LOOP_SECONDS, MIN_MINUTES * roundSeconds) &&
    beyondChance(sum(since, failedIn), 2 * Math.max(sum(since, 'deleted'), sum(since, 'sent')));
  return growing || hides || outnumbersTraffic ? { ...repeats, growing } : undefined;
}

const isAmidEpisodes = (recurring: Recurring | undefined, now: number) =>
  isUsual(recurring, { untilAt: now - RECENT_MINUTES * MINUTE });

export const LOOP = defineSignal({
  name: 'loop',
  about: 'the same messages fail again and again',
  needs: [MINUTES, REPEATS, AGE, RECURRING],
  uses: [LAMBDAS],
  read({ repeats, age, recurring, lambdas = [], ...context }): Loop | undefined {
    const { minutes, queue, now } = context;
    const latest = minutes.slice(-RECENT_MINUTES);
    // Back-pressure: the consumer hands messages back on purpose, and works the queue down all the same.
    const drains = beyondChance(sum(latest, 'deleted'), sum(latest, 'sent')) && sum(latest, 'depthGrowth') < 0;
    if (queue.depth === 0 || drains || isAmidEpisodes(recurring, now) || surgeIn(latest, 1)?.hasStopped)
      return undefined;

    // Behind a backlog, the oldest message of a standard queue may only be waiting.
    const backlogged = !queue.fifo && beyondChance(median(latest, 'waiting'), mean(latest, 'received'));
    const oldest = backlogged ? undefined : oldestKeepsFailing(context, repeats, age);
    const shape = shapeOf(context, repeats, lambdas);
    const perMinute = oldest ?? shape?.perMinute;
    if (perMinute === undefined) return undefined;
    return {
      messages: Math.max(1, Math.min((perMinute * retrySeconds(queue)) / MINUTE, queue.depth)),
      perMinute,
      sinceAt: oldest ? age.arrivedAt : shape?.sinceAt,
      growing: shape?.growing ?? false,
    };
  },
});

export const GROUP_BLOCKED = defineSignal({
  name: 'groupBlocked',
  about: 'the first message of a FIFO group keeps coming back',
  needs: [MINUTES, REPEATS, AGE, RECURRING],
  read: ({ repeats, age, recurring, ...context }) =>
    context.queue.fifo &&
    !isAmidEpisodes(recurring, context.now) &&
    oldestKeepsFailing(context, repeats, age) !== undefined,
});

export const LONE_BLOCKED_GROUP = defineSignal({
  name: 'loneBlockedGroup',
  about: 'a blocked group or two are enough to explain a stall, and no deploy does',
  needs: [MINUTES, GROUP_BLOCKED, STALL],
  uses: [LAMBDAS],
  read: ({ groupBlocked, minutes, stall, lambdas = [] }) =>
    groupBlocked &&
    !lambdas.some((lambda) => deployedNear(lambda, stall?.sinceAt ?? 0)) &&
    median(minutes.slice(-RECENT_MINUTES), 'groupsInFlight') <= FEW_GROUPS,
});

export const GOOD_MESSAGES_FAIL = defineSignal({
  name: 'goodMessagesFail',
  about: 'messages with nothing wrong in them fail often, so a DLQ or fewer receives would dead-letter them',
  needs: [RECURRING, STALL, LONE_BLOCKED_GROUP, REPEATS, LOOP, GROUP_BLOCKED],
  read: ({ recurring, stall, loneBlockedGroup, repeats, loop, groupBlocked }) =>
    recurring !== undefined ||
    (isCurrent(stall) && !stall?.gradual && !loneBlockedGroup) ||
    ((repeats?.share ?? 0) > SMALL_SHARE && !loop && !groupBlocked),
});
