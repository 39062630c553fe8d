import { MINUTE } from '../../output/durations.ts';
import { type Episode, episodesOf, latestOf } from '../stats/episodes.ts';
import { between, latestWith, ratio, shareOf, sum } from '../stats/series.ts';
import type { Context } from './context.ts';
import { MINUTES } from './context.ts';
import { defineSignal } from './define.ts';
import { undeletedDeliveries } from './deliveries.ts';
import type { Lambda, LambdaMinute } from './lambdas.ts';
import { LAMBDAS } from './lambdas.ts';

/** Errors of a function that this queue's own series bear out. */
export interface Errors extends Episode<LambdaMinute> {
  consumer: Lambda;
  /** In the episode's latest hour, as are the figures below. */
  count: number;
  /** Of invocations or, for a shared function, of this queue's deliveries. */
  share: number;
  /** Deliveries with no delete, for each error. */
  messagesPerError: number;
  /** Deliveries with no delete, for each one deleted. */
  repeatsPerDelete: number;
  areTimeouts: boolean;
}

/** Errors in fewer invocations than this are background, which retries absorb. */
export const BACKGROUND_SHARE = 0.02;
export const MIN_ERRORS = 3;
/** Errors are timeouts when at least this share of them can be. */
const MOSTLY = 0.6;

/** There is no metric for timeouts. But each one brings its minute's maximum to the limit, and adds that to the total. */
function mostTimeouts(consumer: Lambda, minutes: readonly LambdaMinute[]): number {
  const limitMs = (consumer.function?.timeoutSeconds ?? Infinity) * 1000;
  const atLimit = sum(minutes, ({ maxDurationMs, errors }) => (maxDurationMs >= 0.98 * limitMs ? errors : 0));
  return Math.min(
    atLimit,
    ratio(
      sum(minutes, ({ meanDurationMs, invocations }) => meanDurationMs * invocations),
      limitMs,
    ),
  );
}

function summarise(consumer: Lambda, episode: Episode<LambdaMinute>): Errors | undefined {
  const minutes = latestWith(episode.minutes, 60, 'errors', 10);
  const count = sum(minutes, 'errors');
  const invocations = sum(minutes, 'invocations');
  // A batch that was received late in a minute fails in the next, or a whole timeout later.
  const failed = undeletedDeliveries(
    between(consumer.minutes, (minutes[0]?.at ?? 0) - MINUTE, episode.untilAt + MINUTE),
  );
  // Lambda's metrics mix all of a function's triggers. These errors are this queue's only if its messages went
  // undeleted, and there are enough errors to account for those.
  const errorShare = ratio(count, invocations);
  const failedShare = ratio(failed, sum(minutes, 'received'));
  const borneOut = consumer.shared
    ? failed >= MIN_ERRORS && failedShare >= Math.max(BACKGROUND_SHARE, errorShare / 3)
    : failed >= count / 3;
  if (count < MIN_ERRORS || !borneOut || count * consumer.batchSize < failed / 3) return undefined;

  return {
    ...episode,
    consumer,
    count,
    share: Math.min(1, consumer.shared ? failedShare : errorShare),
    messagesPerError: Math.min(consumer.batchSize, failed / count),
    repeatsPerDelete: failed / Math.max(1, sum(minutes, 'deleted')),
    areTimeouts: mostTimeouts(consumer, minutes) >= MOSTLY * count,
  };
}

/** The latest episode of errors of each function, the current ones first. */
function readErrors(lambdas: readonly Lambda[], { recentMinutes }: Context): Errors[] {
  return lambdas
    .flatMap((consumer) => {
      // A shared function's other work must not dilute errors that are all this queue's.
      const weigh = ({ errors, invocations, received }: LambdaMinute) =>
        errors - BACKGROUND_SHARE * (consumer.shared ? Math.min(invocations, received) : invocations);
      return (
        latestOf(episodesOf(consumer.minutes, weigh, recentMinutes), (episode) => summarise(consumer, episode)) ?? []
      );
    })
    .sort((a, b) => b.untilAt - a.untilAt);
}

/** The latest episode in which Lambda's loop detection dropped this queue's messages. */
function readRecursion(lambdas: readonly Lambda[], { recentMinutes }: Context) {
  return lambdas.flatMap((consumer) => {
    const episode = episodesOf(consumer.minutes, ({ recursionDrops }) => recursionDrops, recentMinutes).at(-1);
    const count = sum(episode?.minutes ?? [], 'recursionDrops');
    const ours =
      !consumer.shared ||
      undeletedDeliveries(between(consumer.minutes, (episode?.startAt ?? 0) - MINUTE)) >= Math.max(2, count / 10);
    return episode && ours ? [{ ...episode, consumer, count }] : [];
  })[0];
}

/** Whether the mapping has been running as many invocations as it may. */
export function runsAtItsCap({ maximumConcurrency, minutes, enabled }: Lambda): boolean {
  const latest = minutes.slice(-10).filter(({ concurrency }) => concurrency > 0);
  return (
    enabled &&
    maximumConcurrency !== undefined &&
    shareOf(latest, ({ concurrency }) => concurrency >= 0.9 * maximumConcurrency) >= 0.7
  );
}

/** Whether most invocations failed in the last minutes for which a disabled mapping was on. */
export function failedBeforePause({ minutes, modifiedAt = Infinity }: Lambda): boolean {
  const before = between(minutes, modifiedAt - 30 * MINUTE, modifiedAt).filter(({ received }) => received > 0);
  const last = latestWith(before, 3, 'invocations', MIN_ERRORS);
  const [received, deleted] = [sum(last, 'received'), sum(last, 'deleted')];
  const threw = sum(last, 'errors') > sum(last, 'invocations') / 2 && deleted < received / 2;
  // Failures that the handler reports item by item are no errors to Lambda.
  return threw || (received >= MIN_ERRORS && deleted === 0);
}

export const ERRORS = defineSignal({
  name: 'errors',
  about: "episodes of function errors that the queue's own series bear out",
  needs: [MINUTES, LAMBDAS, 'function.errors', 'function.invocations'],
  read: (given) => readErrors(given.lambdas, given),
});

export const RECURSION = defineSignal({
  name: 'recursion',
  about: "Lambda's loop detection drops invocations",
  needs: [MINUTES, LAMBDAS, 'function.recursionDrops'],
  read: (given) => readRecursion(given.lambdas, given),
});
