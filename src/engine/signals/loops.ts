import { HOUR, MINUTE } from '../../output/durations.ts';
import { beyondChance } from '../stats/chance.ts';
import { isCurrent } from '../stats/episodes.ts';
import { between, earliest, mean, median, partsOf, peak, ratio, sum } from '../stats/series.ts';
import { AGE, type Age, MIN_CLIMB_SECONDS } from './age.ts';
import { type Context, METRIC_LAG_SECONDS, MIN_MINUTES, MINUTES, TREND_MINUTES, USUAL_MINUTES } from './context.ts';
import { defineSignal } from './define.ts';
import { REDELIVERY_BALANCE, REPEATS, type Repeats, readRepeats } from './deliveries.ts';
import { failedIn, isMost, SMALL_SHARE, surgeIn } from './failures.ts';
import { deployedNear, LAMBDAS, type Lambda } from './lambdas.ts';
import type { Minute } from './minutes.ts';
import { RECENT_MINUTES } from './preferences.ts';
import { retrySeconds } from './queue.ts';
import { isUsual, RECURRING, type Recurring } from './recurring.ts';
import { STALL } from './stalls.ts';
import { windowLengths } from './trends.ts';

/** The same messages fail again and again, as opposed to different ones failing once each. */
export interface Loop {
  messages: number;
  perMinute: number;
  sinceAt: number | undefined;
  growing: boolean;
}

/** A timeout below this is outweighed by the consumer's own pace, so it cannot say how many messages loop. */
const MIN_ROUND_SECONDS = 10;
/** How seldom chance may fail one message that many times running, for it to be taken as bad. */
const MAX_CHANCE = 0.001;
/** Messages that fail together wait together, so one sample of the age is never worth more than a few. */
const MAX_SIGHTINGS_PER_SAMPLE = 2.5;
/** A steady rise from nothing ends several times higher than it began. A level that drifts has far less. */
const MIN_RISE = 1.5;
/** A step up passes for a rise in two stages or three, and chance seldom climbs through four. */
const PILE_STAGES = 4;
/** For weights that rise evenly from nothing, this makes the mean of their squares equal to their mean. */
const MAX_LEAN = 1.5;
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
  const isOld = age.seconds >= MIN_CLIMB_SECONDS && age.climbSeconds >= Math.min(age.seconds / 2, HOUR);
  if (!isOld || age.waitsItsTurn || queue.depth === 0) return undefined;

  // On a busy queue one message's repeats are lost in the gauge's jitter. Given enough rounds, the counters show them.
  const since = between(minutes, age.arrivedAt + METRIC_LAG_SECONDS).slice(-USUAL_MINUTES);
  const rounds = (since.length * MINUTE) / roundSeconds;
  const counted = beyondChance(rounds, 0) && isMost(sum(since, failedIn), rounds) ? mean(since, failedIn) : undefined;
  // Under a long timeout they are too few to count. But work that is usually quick has outlived that timeout twice.
  const isSlowLoop =
    queue.fifo && roundSeconds >= TREND_MINUTES * MINUTE && (age.usualSeconds ?? Infinity) < roundSeconds;
  const inferred = isSlowLoop ? MINUTE / roundSeconds : undefined;
  const perMinute = repeats && areEnough(repeats, retrySeconds(queue)) ? repeats.perMinute : (counted ?? inferred);
  // Where more fail than a small share, it is mostly the loop itself that does.
  const share = Math.min(SMALL_SHARE, ratio(perMinute ?? 0, mean(since, 'received')));
  const failures = Math.floor(age.climbSeconds / roundSeconds);
  const byChance = sum(since, 'received') * share ** (failures + 1);
  // A group that has been held up for long is in trouble, even if by chance.
  const holdsUpItsGroup = queue.fifo && age.climbSeconds >= TREND_MINUTES * MINUTE;
  return failures > 1 && (byChance < MAX_CHANCE || holdsUpItsGroup) ? perMinute : undefined;
}

/**
 * A message that awaits its first retry shows in the age metric. One that was received three times or more may be
 * left out. So an age that stays low while failed messages are in flight betrays that they are not new ones.
 */
function hidesFromAge(
  { queue }: Context,
  window: Minute[],
  messagesPerFailure: number,
  usualInFlight: number,
): boolean {
  const roundSeconds = retrySeconds(queue);
  const steadily = Math.min(...partsOf(window, 2).map((half) => mean(half, failedIn)));
  const looping = (steadily * roundSeconds) / MINUTE;
  const failures = looping / messagesPerFailure;
  // The share of the timeout that the oldest of them would nearly always have passed.
  const low = Math.max(SMALL_SHARE, 1 - MAX_SIGHTINGS_PER_SAMPLE / failures);
  const hidden = window.filter(
    ({ ageSeconds, inFlight }) =>
      isMost(inFlight - usualInFlight, looping) && ageSeconds - queue.delaySeconds < low * roundSeconds,
  ).length;
  const weight = Math.min(MAX_SIGHTINGS_PER_SAMPLE, failures * (1 - low)) * Math.min(1, MINUTE / roundSeconds);
  return isMost(failures, 1) && beyondChance(weight * hidden, weight * (window.length - hidden));
}

/** Among this many new failures, one is always well into its wait. So a young age, seen twice, is enough. */
function manyHideFromAge(
  { queue }: Context,
  since: Minute[],
  messagesPerFailure: number,
  usualInFlight: number,
): boolean {
  const roundSeconds = retrySeconds(queue);
  const sightings = since.slice(-RECENT_MINUTES).filter((minute, index, all) => {
    const failed = Math.min(...[minute, all[index - 1]].map((row) => (row ? failedIn(row) : 0)));
    const waiting = Math.min((failed * roundSeconds) / MINUTE, minute.inFlight - usualInFlight);
    return (
      beyondChance(waiting / messagesPerFailure, 0) &&
      minute.ageSeconds - queue.delaySeconds < SMALL_SHARE * roundSeconds
    );
  });
  return sightings.length > 1;
}

/** Failures that succeed on a retry stay a level share of the traffic. Those that never do add up. */
function pilesUp({ queue }: Context, since: Minute[], messagesPerFailure: number): boolean {
  // The live count is minutes ahead. What it has gained since the latest minute is failing too, up to as many again.
  const live = since.slice(-1).map((last) => {
    const gain = Math.min(2, ratio(queue.inFlight, last.inFlight));
    return { ...last, received: last.deleted + failedIn(last) * gain };
  });
  const whole = [...since.slice(1), ...live];
  if (whole.length <= 2 * MIN_MINUTES || whole.length * MINUTE < PILE_STAGES * retrySeconds(queue)) return false;
  const stages = partsOf(whole, PILE_STAGES).map((stage) => mean(stage, failedIn));
  // A minute says more of a rise the further it is from the middle. The weights keep each total's variance its own size.
  const leanOf = (index: number) => (MAX_LEAN * (2 * index + 1 - whole.length)) / whole.length;
  const lean = (side: number, of: (minute: Minute) => number) =>
    whole.reduce((total, minute, index) => total + Math.max(0, side * leanOf(index)) * of(minute), 0);
  const traffic = Math.max(
    1,
    ratio(
      lean(1, ({ sent }) => sent),
      lean(-1, ({ sent }) => sent),
    ),
  );
  // The age metric leaves out no message before its third receive.
  const someFailTwice = peak(since, 'ageSeconds') > retrySeconds(queue);
  const [before, after] = [lean(-1, failedIn) * traffic, lean(1, failedIn)];
  return (
    stages.every((failed, index) => failed > (stages[index - 1] ?? 0)) &&
    someFailTwice &&
    after > MIN_RISE * before &&
    beyondChance(after / messagesPerFailure, before / messagesPerFailure)
  );
}

/** The minutes since failures left their earlier level. */
function sinceOnset(minutes: Minute[], { perMinute }: Repeats): Minute[] {
  const latest = Math.max(perMinute, mean(minutes.slice(-MIN_MINUTES), failedIn));
  const usual = Math.max(0, Math.min(mean(earliest(minutes), failedIn), SMALL_SHARE * latest));
  const level = usual + ONSET_SHARE * (latest - usual);
  let excess = 0;
  const first = minutes.reduce((start, minute, index) => {
    // An earlier outage must not outweigh the calm that followed it.
    excess = Math.min(excess + failedIn(minute) - level, MIN_MINUTES * latest + RECENT_MINUTES);
    excess = Math.max(0, excess);
    return excess > 0 ? start : index + 1;
  }, 0);
  return minutes.slice(first);
}

/** What the repeats show by themselves, where the age metric does not follow one message. */
function shapeOf(context: Context, repeats: Repeats | undefined, lambdas: readonly Lambda[]) {
  const roundSeconds = retrySeconds(context.queue);
  if (!repeats || !areEnough(repeats, roundSeconds)) return undefined;
  const since = sinceOnset(context.minutes, repeats);
  const errors = sum(lambdas, ({ minutes }) => sum(between(minutes, since[0]?.at ?? 0), 'errors'));
  const messagesPerFailure = Math.max(1, Math.min(peak(lambdas, 'batchSize'), ratio(sum(since, failedIn), errors)));
  const usualInFlight = median(between(context.minutes, 0, since[0]?.at).slice(-USUAL_MINUTES), 'inFlight');
  const growing = pilesUp(context, since, messagesPerFailure);
  const hides =
    !context.queue.fifo &&
    roundSeconds >= MIN_ROUND_SECONDS &&
    (manyHideFromAge(context, since, messagesPerFailure, usualInFlight) ||
      windowLengths(MIN_MINUTES + 1, since.length).some((length) =>
        hidesFromAge(context, since.slice(-length), messagesPerFailure, usualInFlight),
      ));
  // Deliveries that fail by chance would have to fail far more often than not.
  const outnumbersTraffic =
    since.length * MINUTE >= Math.max(MIN_CLIMB_SECONDS, MIN_MINUTES * roundSeconds) &&
    beyondChance(sum(since, failedIn), 2 * Math.max(sum(since, 'deleted'), sum(since, 'sent')));
  return growing || hides || outnumbersTraffic ? { ...repeats, growing } : undefined;
}

/** A sign that has only just passed chance can dip below it again, so one from the last few minutes still counts. */
function recentShape(
  context: Context,
  repeats: Repeats | undefined,
  lambdas: readonly Lambda[],
  back = 0,
): ReturnType<typeof shapeOf> {
  const shape = shapeOf({ ...context, minutes: context.minutes.slice(0, -back || undefined) }, repeats, lambdas);
  return shape || back === MIN_MINUTES ? shape : recentShape(context, repeats, lambdas, back + 1);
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
    const shape = recentShape(context, repeats ?? readRepeats(context, REDELIVERY_BALANCE), lambdas);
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
