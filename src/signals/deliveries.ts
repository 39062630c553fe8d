import { MINUTE } from '../text/durations.ts';
import { type Consumer, deployedNear } from './consumers.ts';
import { type Context, LEAST_MINUTES } from './context.ts';
import { onsetByHour } from './hours.ts';
import type { Minute } from './minutes.ts';
import { retrySeconds } from './queue.ts';
import { between, latestWith, mean, ratio, sum } from './series.ts';
import { type Spell, spellsOf } from './spells.ts';
import { type Balance, ongoing, type Trend, totalOver } from './trends.ts';

export const REPEATS: Balance = { of: ({ repeats }) => repeats, movement: ({ inFlightGrowth }) => inFlightGrowth };
export const UNDELETED: Balance = { of: ({ undeleted }) => undeleted, movement: ({ heldGrowth }) => heldGrowth };

export interface Repeats extends Trend {
  /** Of all deliveries. */
  share: number;
  /** How many messages would make this many repeats by failing every time. */
  messages: number;
}

/** Fewer repeats than this are retries doing their job. */
const LEAST_REPEATS = 3;

export function readRepeats({ minutes, hours, queue, recentMinutes }: Context): Repeats | undefined {
  const trend = ongoing(minutes, REPEATS, { recentMinutes, least: () => LEAST_REPEATS });
  if (!trend) return undefined;
  const share = Math.min(1, ratio(trend.perMinute, mean(trend.minutes, 'received')));
  const sinceAt = trend.sinceAt ?? onsetByHour(hours, ({ received, deleted }) => received - deleted, trend.perMinute);
  return { ...trend, sinceAt, share, messages: (trend.perMinute * retrySeconds(queue)) / MINUTE };
}

/** Little's law: the mean time in flight of the deliveries that ended in a delete. */
export function workSeconds({ queue }: Context, minutes: readonly Minute[]): number | undefined {
  const deleted = sum(minutes, 'deleted');
  const repeats = Math.max(0, sum(minutes, 'repeats'));
  const inFlightSeconds = sum(minutes, 'inFlight') * MINUTE - repeats * queue.visibilitySeconds;
  return deleted >= 5 ? Math.max(0, inFlightSeconds / deleted) : undefined;
}

/** Any consumer's processing time, while repeats and the ledger are too small to distort it. */
export function readProcessingSeconds(context: Context): number | undefined {
  const window = latestWith(context.minutes, 30, 'deleted', 20);
  const distortion = Math.abs(sum(window, 'repeats')) + Math.abs(sum(window, 'undeleted'));
  return distortion <= 0.05 * sum(window, 'received') + 2 ? workSeconds(context, window) : undefined;
}

/** Messages are received and next to none are deleted. */
export interface Stall extends Spell<Minute> {
  received: number;
  deleted: number;
  sent: number;
  /** Deletes dwindled before they stopped, as when bad messages pile up. A broken consumer stops at once. */
  gradual: boolean;
}

/** Deletes below this share of sends and of receives are "next to none". */
const STALL_SHARE = 0.2;
/** With sends on fewer occasions than this, a few bad messages look the same as a broken consumer. */
const LEAST_OCCASIONS = 3;
/** With no sends to judge by, this many messages all failing is a broken consumer. */
const MANY_MESSAGES = 50;

export function readStall(context: Context, consumers: readonly Consumer[]): Stall | undefined {
  const { minutes, recentMinutes, queue } = context;
  const weigh = ({ received, deleted, sent }: Minute) =>
    received > 0 && deleted === 0
      ? Math.max(0.01, STALL_SHARE * sent)
      : STALL_SHARE * Math.min(sent, received) - deleted;

  const stalls = spellsOf(minutes, weigh, recentMinutes).flatMap((spell): Stall[] => {
    const [received, deleted, sent] = [
      sum(spell.minutes, 'received'),
      sum(spell.minutes, 'deleted'),
      sum(spell.minutes, 'sent'),
    ];
    const startAt = spell.minutes[0]?.at ?? 0;
    if (spell.minutes.length < LEAST_MINUTES || received < 5) return [];

    const before = latestWith(between(minutes, 0, startAt), 10, 'sent', 10);
    const afterAChange = consumers.some((consumer) => deployedNear(consumer, startAt));
    const occasions = spell.minutes.filter((minute) => minute.sent > 0).length;
    const keptUpBefore = sum(before, 'deleted') >= 0.5 * sum(before, 'sent');
    const onlyOldFailures =
      sum(before, 'repeats') > 0.5 * sum(spell.minutes.slice(0, before.length), 'repeats') && keptUpBefore;
    const many = mean(spell.minutes, 'held') >= MANY_MESSAGES && !onlyOldFailures;
    if (occasions < LEAST_OCCASIONS && !many && !afterAChange) return [];

    // Long jobs also go a while without a delete, but they do not come back, and this queue's earlier jobs tell.
    const { total: repeats, uncertainty } = totalOver(spell.minutes, REPEATS, spell.minutes.length);
    const usualSeconds = workSeconds(context, latestWith(between(minutes, 0, startAt), 60, 'deleted', 20));
    const outlastsWork =
      usualSeconds !== undefined && spell.untilAt - startAt > 5 * usualSeconds + 2 * MINUTE && received >= 20;
    const returning = repeats > uncertainty && repeats >= 0.2 * received;
    const erring = consumers.some(
      (consumer) => !consumer.shared && sum(between(consumer.minutes, startAt, spell.untilAt), 'errors') >= 3,
    );
    if (!returning && !outlastsWork && !erring) return [];
    // Back-pressure: the consumer hands most messages back, and still works the queue down.
    if (deleted > sent && deleted > 0) return [];

    const dwindled =
      deleted > 0 ? !keptUpBefore || before.length === 0 || onlyOldFailures : queue.fifo && !keptUpBefore;
    const gradual = dwindled && !afterAChange;
    // With everything in flight the receives stop too, and that is no recovery.
    const stillHeld = queue.inFlight > 0 && sum(between(minutes, spell.untilAt), 'deleted') === 0;
    const failedShare = (hour: { received: number; deleted: number }) =>
      hour.deleted < 0.8 * hour.received ? 1 - hour.deleted / hour.received : 0;
    const sinceAt = spell.sinceAt ?? onsetByHour(between(context.hours, 0, spell.untilAt), failedShare, 1 / 60);
    return [{ ...spell, sinceAt, state: stillHeld ? 'ongoing' : spell.state, received, deleted, sent, gradual }];
  });
  return stalls.at(-1);
}
