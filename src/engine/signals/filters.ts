import { MINUTE } from '../../output/durations.ts';
import { between, latestWith, mean, quantile, ratio, sum } from '../stats/series.ts';
import { type Context, MIN_MINUTES } from './context.ts';
import type { Lambda, LambdaMinute } from './lambdas.ts';
import { onsetOf } from './trends.ts';

/** A filter now lets through far less than it did. */
export interface Collapse {
  sinceAt: number | undefined;
  deleted: number;
  invocations: number;
  /** Invocations that the earlier ratio would have given; absent if the filter never passed anything. */
  expected: number | undefined;
  minutes: number;
  /** The mapping's own counts show it, or the batches could not have held all that was deleted. */
  proven: boolean;
}

/** Fewer expected invocations than this could all be missing by chance. */
const MIN_EXPECTED = 8;
const COLLAPSED_SHARE = 0.2;
/** A filter that has passed none of this many messages matches nothing. */
const MIN_UNMATCHED = 100;

/** What a small count shows for sure, so that one lucky hour does not set the usual level. */
const atLeast = (count: number) => Math.max(count / 4, count - 1.5 * Math.sqrt(count));

export function readCollapse(consumer: Lambda, { hours = [] }: Pick<Context, 'hours'>): Collapse | undefined {
  const { countsEvents, batchSize } = consumer;
  // An invocation is published only when it ends, so in the latest minutes its absence proves nothing.
  const lateMinutes = countsEvents ? 0 : Math.floor((consumer.function?.timeoutSeconds ?? 0) / MINUTE);
  const minutes = consumer.minutes.slice(0, -lateMinutes || undefined);
  const passed = countsEvents
    ? ({ polled, filteredOut }: LambdaMinute) => Math.max(0, polled - filteredOut)
    : ({ invocations }: LambdaMinute) => invocations;
  const early = minutes.slice(0, Math.ceil(minutes.length / 4));
  const hourly = hours
    .filter(({ deleted }) => deleted > 0)
    .map(({ index, deleted }) => atLeast(consumer.hourlyInvocations[index] ?? 0) / deleted);
  const usual = Math.min(
    1,
    Math.max(ratio(atLeast(sum(early, passed)), sum(early, 'deleted')), consumer.shared ? 0 : quantile(hourly, 0.9)),
  );

  const windows =
    usual > 0
      ? [countsEvents ? MIN_MINUTES : 2 * MIN_MINUTES, 15].map((least) =>
          latestWith(minutes, least, 'deleted', (2 * MIN_EXPECTED) / usual),
        )
      : [minutes];
  for (const window of windows) {
    const [deleted, invocations] = [sum(window, 'deleted'), sum(window, 'invocations')];
    const expected = usual * deleted;
    const collapsed =
      usual > 0
        ? expected >= MIN_EXPECTED && sum(window, passed) < COLLAPSED_SHARE * expected
        : deleted >= MIN_UNMATCHED && sum(window, passed) === 0;
    const proven = countsEvents ? sum(window, 'filteredOut') > deleted / 2 : invocations * batchSize < 0.8 * deleted;
    // More traffic, or a batching window, also means fewer invocations for each message: the batches are fuller.
    const sameBatches =
      !countsEvents && consumer.windowSeconds === 0 && mean(window, 'deleted') < 1.5 * mean(early, 'deleted');
    if (!collapsed || !(proven || sameBatches)) continue;
    const shortfall = (minute: LambdaMinute) => usual * minute.deleted - passed(minute);
    const sinceAt = onsetOf(minutes, (minute) => shortfall(minute as LambdaMinute), mean(window, shortfall));
    const since = between(minutes, sinceAt ?? 0);
    const total = sum(since, 'deleted');
    return {
      sinceAt,
      deleted: total,
      invocations: sum(since, 'invocations'),
      expected: usual > 0 ? usual * total : undefined,
      minutes: since.length,
      proven,
    };
  }
  return undefined;
}

/** Whether something besides the one mapping takes messages from the queue. */
export function hasUnseenRival({ minutes, countsEvents, filtered, batchSize }: Lambda): boolean {
  const window = latestWith(minutes, 30, 'deleted', 50);
  const deleted = sum(window, 'deleted');
  if (deleted < 20) return false;
  if (countsEvents) return sum(window, 'polled') < 0.8 * sum(window, 'received');
  return !filtered && sum(window, 'invocations') * batchSize < 0.8 * deleted;
}

/** Whether the filter is, or may be, dropping messages: with an invocation for each delete it cannot be. */
export const mayDiscard = ({ minutes, countsEvents }: Lambda): boolean =>
  countsEvents ? sum(minutes, 'filteredOut') > 0 : sum(minutes, 'invocations') < 0.9 * sum(minutes, 'deleted');
