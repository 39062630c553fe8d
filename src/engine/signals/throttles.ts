import { MINUTE } from '../../output/durations.ts';
import { MOST_SPELLS, type Spell, spellsOf } from '../stats/episodes.ts';
import { between, ratio, sum } from '../stats/series.ts';
import type { Consumer, ConsumerMinute } from './consumers.ts';
import type { Context } from './context.ts';
import type { DeadLetters } from './dead-letters.ts';
import { undeletedDeliveries } from './deliveries.ts';
import { BACKGROUND_SHARE, LEAST_ERRORS } from './invocations.ts';
import { type Queue, secondsToDlq } from './queue.ts';

export interface Throttling extends Spell<ConsumerMinute> {
  consumer: Consumer;
  count: number;
  /** Of attempts to invoke. */
  share: number;
  persists: boolean;
  /** Messages that were dead-lettered with no error to account for them. */
  deadLettered: number;
}

/** A burst is absorbed by a retry or two, which takes a few minutes. */
const PERSISTENT_MINUTES = 8;

/** What reached the DLQ in the wake of a spell, as far as its failed deliveries can have sent it there. */
function deadLetteredIn(
  spell: Spell<ConsumerMinute>,
  aftermath: ConsumerMinute[],
  queue: Queue,
  deadLetters: DeadLetters | undefined,
): number {
  if (!deadLetters?.accountable) return 0;
  const { arrivals, inflow, dlq } = deadLetters;
  const stillArriving =
    spell.state !== 'over' && arrivals && spell.untilAt + secondsToDlq(queue) > (arrivals.sinceAt ?? 0);
  const arrived = Math.max(sum(aftermath, inflow.of), stillArriving ? arrivals.total : 0);
  return Math.floor(
    Math.min(arrived, dlq.held, ratio(undeletedDeliveries(aftermath), queue.redrive?.maxReceives ?? 0)),
  );
}

function throttlingIn(
  consumer: Consumer,
  spell: Spell<ConsumerMinute>,
  { queue, recentMinutes }: Context,
  deadLetters: DeadLetters | undefined,
): Throttling | undefined {
  const { minutes, startAt, untilAt, state } = spell;
  const count = sum(minutes, 'throttles');
  const aftermath = between(consumer.minutes, startAt - MINUTE, untilAt + queue.visibilitySeconds + 3 * MINUTE);
  const failed = undeletedDeliveries(aftermath);
  const backedUp = sum(minutes, 'waitingGrowth') > 10 + 2 * Math.sqrt(sum(minutes, 'sent'));
  const harmed = backedUp || failed >= Math.max(LEAST_ERRORS, BACKGROUND_SHARE * sum(aftermath, 'received'));
  if (count < LEAST_ERRORS || (consumer.shared && !harmed)) return undefined;

  const throttledMinutes = minutes.filter(({ throttles }) => throttles > 0).length;
  const lasting = throttledMinutes >= Math.min(PERSISTENT_MINUTES, recentMinutes);
  const throttlesDidIt = count > 2 * sum(aftermath, 'errors') && count * consumer.batchSize >= failed / 2;
  return {
    ...spell,
    consumer,
    count,
    share: ratio(count, count + sum(minutes, 'invocations')),
    persists: state !== 'over' && lasting && (harmed || throttledMinutes > minutes.length / 2),
    deadLettered: throttlesDidIt ? deadLetteredIn(spell, aftermath, queue, deadLetters) : 0,
  };
}

/** The spell that matters most: one that persists, else one that left dead letters, else the latest. */
export function readThrottling(
  consumers: readonly Consumer[],
  context: Context,
  deadLetters: DeadLetters | undefined,
): Throttling | undefined {
  const weigh = ({ throttles, invocations }: ConsumerMinute) => throttles - BACKGROUND_SHARE * invocations;
  const spells = consumers.flatMap((consumer) =>
    spellsOf(consumer.minutes, weigh, context.recentMinutes)
      .slice(-MOST_SPELLS)
      .flatMap((spell) => throttlingIn(consumer, spell, context, deadLetters) ?? []),
  );
  return (
    spells.findLast(({ persists }) => persists) ??
    spells.findLast(({ deadLettered }) => deadLettered > 0) ??
    spells.at(-1)
  );
}
