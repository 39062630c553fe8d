import { MINUTE } from '../../output/durations.ts';
import { beyondChance } from '../stats/chance.ts';
import { between, earliest, mean, median, partsOf, peak, ratio, sum } from '../stats/series.ts';
import { MIN_CLIMB_SECONDS } from './age.ts';
import { type Context, MIN_MINUTES, USUAL_MINUTES } from './context.ts';
import type { Repeats } from './deliveries.ts';
import { failedIn, isMost, SMALL_SHARE } from './failures.ts';
import type { Lambda } from './lambdas.ts';
import type { Minute } from './minutes.ts';
import { RECENT_MINUTES } from './preferences.ts';
import { retrySeconds } from './queue.ts';
import { windowLengths } from './trends.ts';

/** A timeout below this is outweighed by the consumer's own pace, so it cannot say how many messages loop. */
export const MIN_ROUND_SECONDS = 10;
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
/** One message that always fails makes a repeat in each visibility timeout. */
export const areEnough = (repeats: Repeats, roundSeconds: number) =>
  isMost(repeats.messages, 1) || (roundSeconds < MIN_ROUND_SECONDS && repeats.perMinute >= 1);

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
function pilesUp({ queue }: Context, since: Minute[], messagesPerFailure: number, usualInFlight: number): boolean {
  // The live count is minutes ahead. It stands for one more minute, unless a burst of sends has swollen it.
  const liveRate = ((queue.inFlight - usualInFlight) * MINUTE) / retrySeconds(queue);
  const failed = Math.min(liveRate, 2 * peak(since, failedIn));
  const live = since.slice(-1).map((last) => ({ ...last, received: last.deleted + failed }));
  const whole = [...since.slice(1), ...live];
  if (whole.length <= 2 * MIN_MINUTES || whole.length * MINUTE < PILE_STAGES * retrySeconds(queue)) return false;
  const stages = partsOf(whole, PILE_STAGES).map((stage) => mean(stage, failedIn));
  const evenStep = ((stages.at(-1) ?? 0) - (stages[0] ?? 0)) / (PILE_STAGES - 1);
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
    stages.slice(1).every((stage, index) => stage - (stages[index] ?? 0) > SMALL_SHARE * evenStep) &&
    someFailTwice &&
    beyondChance(Math.max(queue.inFlight, peak(since, 'inFlight')) - usualInFlight, 0) &&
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
  const growing = pilesUp(context, since, messagesPerFailure, usualInFlight);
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
export function recentShape(
  context: Context,
  repeats: Repeats | undefined,
  lambdas: readonly Lambda[],
  back = 0,
): ReturnType<typeof shapeOf> {
  const shape = shapeOf({ ...context, minutes: context.minutes.slice(0, -back || undefined) }, repeats, lambdas);
  return shape || back === MIN_MINUTES ? shape : recentShape(context, repeats, lambdas, back + 1);
}
