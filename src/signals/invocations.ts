import { MINUTE } from '../text/durations.ts';
import type { Consumer, ConsumerMinute } from './consumers.ts';
import type { Context } from './context.ts';
import type { DeadLetters } from './dead-letters.ts';
import type { Stall } from './deliveries.ts';
import { secondsToDlq } from './queue.ts';
import { between, latestWith, ratio, shareOf, sum } from './series.ts';
import { type Spell, spellsOf } from './spells.ts';

/** Errors of a function that this queue's own series bear out. */
export interface Errors extends Spell<ConsumerMinute> {
  consumer: Consumer;
  /** In the spell's latest hour, as are the figures below. */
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
const BACKGROUND_SHARE = 0.02;
const LEAST_ERRORS = 3;

const undeletedDeliveries = (minutes: readonly ConsumerMinute[]) =>
  Math.max(0, sum(minutes, 'received') - sum(minutes, 'deleted'));

function summarise(consumer: Consumer, spell: Spell<ConsumerMinute>): Errors | undefined {
  const minutes = latestWith(spell.minutes, 60, 'errors', 10);
  const count = sum(minutes, 'errors');
  const invocations = sum(minutes, 'invocations');
  // A batch that was received late in a minute fails in the next, or a whole timeout later.
  const failed = undeletedDeliveries(between(consumer.minutes, (minutes[0]?.at ?? 0) - MINUTE, spell.untilAt + MINUTE));
  // Lambda's metrics mix all of a function's triggers. These errors are this queue's only if its messages went
  // undeleted, and there are enough errors to account for those.
  const errorShare = ratio(count, invocations);
  const failedShare = ratio(failed, sum(minutes, 'received'));
  const borneOut = consumer.shared
    ? failed >= LEAST_ERRORS && failedShare >= Math.max(BACKGROUND_SHARE, errorShare / 3)
    : failed >= count / 3;
  if (count < LEAST_ERRORS || !borneOut || count * consumer.batchSize < failed / 3) return undefined;

  // There is no metric for timeouts. If errors are timeouts, their minutes reach the limit, and the mean is raised by them.
  const limitMs = (consumer.function?.timeoutSeconds ?? Infinity) * 1000;
  const atLimit = sum(minutes, ({ maxDurationMs, errors }) => (maxDurationMs >= 0.98 * limitMs ? errors : 0));
  const busyMs = sum(minutes, ({ meanDurationMs, invocations }) => meanDurationMs * invocations);
  return {
    ...spell,
    consumer,
    count,
    share: Math.min(1, consumer.shared ? failedShare : errorShare),
    messagesPerError: Math.min(consumer.batchSize, failed / count),
    repeatsPerDelete: failed / Math.max(1, sum(minutes, 'deleted')),
    areTimeouts: atLimit >= 0.6 * count && busyMs >= 0.6 * count * limitMs,
  };
}

/** The latest spell of errors of each function, the current ones first. */
export function readErrors(consumers: readonly Consumer[], { recentMinutes }: Context): Errors[] {
  return consumers
    .flatMap((consumer) => {
      // A shared function's other work must not dilute errors that are all this queue's.
      const weigh = ({ errors, invocations, received }: ConsumerMinute) =>
        errors - BACKGROUND_SHARE * (consumer.shared ? Math.min(invocations, received) : invocations);
      const spells = spellsOf(consumer.minutes, weigh, recentMinutes).slice(-10);
      return spells.flatMap((spell) => summarise(consumer, spell) ?? []).slice(-1);
    })
    .sort((a, b) => b.untilAt - a.untilAt);
}

/** The function whose errors account for a stall, with how its invocations went during it. */
export function blameForStall(consumers: readonly Consumer[], stall: Stall) {
  return consumers.flatMap((consumer) => {
    const minutes = between(consumer.minutes, stall.minutes[0]?.at ?? 0, stall.untilAt);
    const errors = sum(minutes, 'errors');
    const share = Math.min(1, ratio(errors, sum(minutes, 'invocations')));
    const accounts = errors >= LEAST_ERRORS && errors * consumer.batchSize >= 0.3 * undeletedDeliveries(minutes);
    return accounts && (consumer.shared || share > 0.5) ? [{ consumer, errors, share }] : [];
  })[0];
}

export interface Throttling extends Spell<ConsumerMinute> {
  consumer: Consumer;
  count: number;
  /** Of attempts to invoke. */
  share: number;
  persists: boolean;
  /** Messages that were dead-lettered with no error to account for them. */
  deadLettered: number;
}

const PERSISTENT_MINUTES = 8;

export function readThrottling(
  consumers: readonly Consumer[],
  context: Context,
  deadLetters: DeadLetters | undefined,
): Throttling | undefined {
  const { queue, recentMinutes } = context;
  const spells = consumers.flatMap((consumer) => {
    const weigh = ({ throttles, invocations }: ConsumerMinute) => throttles - BACKGROUND_SHARE * invocations;
    return spellsOf(consumer.minutes, weigh, recentMinutes)
      .slice(-10)
      .flatMap((spell): Throttling[] => {
        const count = sum(spell.minutes, 'throttles');
        const startAt = spell.minutes[0]?.at ?? 0;
        const aftermath = between(
          consumer.minutes,
          startAt - MINUTE,
          spell.untilAt + queue.visibilitySeconds + 3 * MINUTE,
        );
        const failed = undeletedDeliveries(aftermath);
        const backedUp = sum(spell.minutes, 'waitingGrowth') > 10 + 2 * Math.sqrt(sum(spell.minutes, 'sent'));
        const harmed = backedUp || failed >= Math.max(LEAST_ERRORS, BACKGROUND_SHARE * sum(aftermath, 'received'));
        if (count < LEAST_ERRORS || (consumer.shared && !harmed)) return [];

        const receives = queue.redrive?.maxReceives ?? Infinity;
        const arrived = deadLetters?.accountable ? sum(aftermath, deadLetters.inflow.of) : 0;
        const lateInDlq =
          deadLetters?.arrivals &&
          spell.untilAt + secondsToDlq(queue) > (deadLetters.arrivals.sinceAt ?? 0) &&
          spell.state !== 'over';
        const deadLettered = Math.min(
          Math.max(arrived, lateInDlq ? (deadLetters.arrivals?.total ?? 0) : 0),
          failed / receives,
          deadLetters?.dlq.held ?? 0,
        );
        const throttlesDidIt = count > 2 * sum(aftermath, 'errors') && count * consumer.batchSize >= failed / 2;
        const throttledMinutes = spell.minutes.filter(({ throttles }) => throttles > 0).length;
        return [
          {
            ...spell,
            consumer,
            count,
            share: ratio(count, count + sum(spell.minutes, 'invocations')),
            persists:
              spell.state !== 'over' &&
              throttledMinutes >= Math.min(PERSISTENT_MINUTES, recentMinutes) &&
              (harmed || shareOf(spell.minutes, ({ throttles }) => throttles > 0) > 0.5),
            deadLettered: throttlesDidIt && deadLettered >= 1 ? deadLettered : 0,
          },
        ];
      });
  });
  return (
    spells.findLast(({ persists }) => persists) ??
    spells.findLast(({ deadLettered }) => deadLettered > 0) ??
    spells.at(-1)
  );
}

/** The latest spell in which Lambda's loop detection dropped this queue's messages. */
export function readRecursion(consumers: readonly Consumer[], { recentMinutes }: Context) {
  return consumers.flatMap((consumer) => {
    const spell = spellsOf(consumer.minutes, ({ recursionDrops }) => recursionDrops, recentMinutes).at(-1);
    const count = sum(spell?.minutes ?? [], 'recursionDrops');
    const ours =
      !consumer.shared ||
      undeletedDeliveries(between(consumer.minutes, (spell?.minutes[0]?.at ?? 0) - MINUTE)) >= Math.max(2, count / 10);
    return spell && ours ? [{ ...spell, consumer, count }] : [];
  })[0];
}

/** Whether the mapping has been running as many invocations as it may. */
export function runsAtItsCap({ maximumConcurrency, minutes, enabled }: Consumer): boolean {
  const latest = minutes.slice(-10).filter(({ concurrency }) => concurrency > 0);
  return (
    enabled &&
    maximumConcurrency !== undefined &&
    shareOf(latest, ({ concurrency }) => concurrency >= 0.9 * maximumConcurrency) >= 0.7
  );
}

/** Whether most invocations failed in the last minutes for which a disabled mapping was on. */
export function failedBeforePause({ minutes, modifiedAt = Infinity }: Consumer): boolean {
  const before = between(minutes, modifiedAt - 30 * MINUTE, modifiedAt).filter(({ received }) => received > 0);
  const last = latestWith(before, 3, 'invocations', LEAST_ERRORS);
  return sum(last, 'errors') > 0.5 * sum(last, 'invocations') && sum(last, 'deleted') < 0.5 * sum(last, 'received');
}
