import { HOUR, MINUTE } from '../text/durations.ts';
import type { Context } from './context.ts';
import { type DeadLetters, mostDeadLettered } from './dead-letters.ts';
import { type Hour, onsetByHour } from './hours.ts';
import type { Minute } from './minutes.ts';
import { tasksSince } from './redrives.ts';
import { between, mean, peak, ratio, sum } from './series.ts';
import { type Balance, ongoing, type Trend, totalOver } from './trends.ts';

/** More deletes than there were messages: two consumers each finished the same one. */
export interface DoubleDeletes extends Trend {
  /** Of the messages sent. */
  share: number;
  /** Set once it has stopped. */
  endedAt?: number;
}

/** SQS's own rare second copies stay far below this share. */
const LEAST_DOUBLE_SHARE = 0.005;
const LEAST_DOUBLES = 4;

function doubleDeletesIn(
  context: Context,
  minutes: Minute[],
  deadLetters: DeadLetters | undefined,
): DoubleDeletes | undefined {
  // A message that is dead-lettered and then deleted late has also left twice.
  const inflow = deadLetters?.arrivals && deadLetters.sourceNames.length <= 1 ? deadLetters.inflow.of : () => 0;
  const balance: Balance = {
    of: (minute) => (minute.afterGap ? 0 : inflow(minute) - minute.undeleted),
    movement: ({ heldGrowth }) => heldGrowth,
  };
  // At a message an hour the window holds too few to go by, but the day's exact counters bear a couple out.
  const day = context.hours.slice(-24);
  const doubledAllDay = sum(day, 'deleted') >= 1.25 * sum(day, 'sent') + LEAST_DOUBLES;
  const least = (window: Minute[]) => {
    const fromAt = (window[0]?.at ?? 0) - 5 * MINUTE;
    const untilAt = (window.at(-1)?.at ?? 0) + 2 * MINUTE;
    // A redrive brings messages that no send counted.
    const tasks = tasksSince(deadLetters?.moveTasks ?? [], fromAt, context.now).filter(
      ({ startedAt }) => startedAt < untilAt,
    );
    const leftDlq = -Math.min(0, sum(between(context.minutes, fromAt, untilAt), deadLetters?.inflow.of ?? (() => 0)));
    const redriven = Math.max(
      leftDlq,
      sum(tasks, (task) => Math.max(task.moved, task.toMove ?? 0)),
    );
    // Messages moved in from elsewhere arrive at once. Double deletes come in minute after minute.
    const beyondOneStep = mean(window, 'deleted') < 1 ? 0 : 1.5 * peak(window, balance.of);
    return (
      1.25 * redriven +
      Math.max(doubledAllDay ? 2 : LEAST_DOUBLES, LEAST_DOUBLE_SHARE * sum(window, 'deleted'), beyondOneStep)
    );
  };
  const trend = ongoing(minutes, balance, { recentMinutes: context.recentMinutes, least });
  if (!trend) return undefined;
  const surplus = sum(trend.minutes, (minute) => minute.deleted + inflow(minute)) >= trend.total;
  const firstDeliveries = mean(trend.minutes, 'deleted') - trend.perMinute;
  return surplus
    ? { ...trend, share: firstDeliveries > 0 ? Math.min(1, trend.perMinute / firstDeliveries) : 1 }
    : undefined;
}

/** On FIFO a late delete fails, and into a DLQ messages arrive with no send: neither has a ledger to go by. */
export function readDoubleDeletes(context: Context, deadLetters: DeadLetters | undefined): DoubleDeletes | undefined {
  const { minutes, queue, recentMinutes } = context;
  if (queue.fifo || deadLetters?.dlq.arn === queue.arn) return undefined;
  const current = doubleDeletesIn(context, minutes, deadLetters);
  const surplus = ({ deleted, sent }: Hour) => deleted - sent;
  if (current)
    return { ...current, sinceAt: current.sinceAt ?? onsetByHour(context.hours, surplus, current.perMinute) };
  const oldest = Math.max(recentMinutes, minutes.length - (6 * HOUR) / MINUTE);
  for (let length = minutes.length - recentMinutes; length >= oldest; length -= 2 * recentMinutes) {
    const past = doubleDeletesIn(context, minutes.slice(Math.max(0, length - 120), length), deadLetters);
    if (past && past.total >= 5 * LEAST_DOUBLES) return { ...past, endedAt: minutes[length]?.at ?? context.now };
  }
  return undefined;
}

/** A fall of the backlog that deletes and dead letters do not explain. */
export interface Drop {
  at: number;
  messages: number;
  /** The oldest message had just reached the retention period. */
  expired: boolean;
  /** The oldest message was past the retention period, so that must have been lowered. */
  outlivedRetention: boolean;
}

const LEAST_DROP = 5;
/** Minutes on each side of a fall, so that the ledger is taken between two still ones. */
const MARGIN = 3;

/** What the ledger cannot place between the first and last of these minutes, and by how much that may be off. */
function leakAcross(window: Minute[], fall: Minute, fastestDeletes: number) {
  const [first = fall, ...rest] = window;
  const last = rest.at(-1) ?? fall;
  const leak = first.held - last.held + sum(rest, ({ sent, deduplicated, deleted }) => sent - deduplicated - deleted);
  // A gauge is sampled at no fixed second, so it is off by as much as the backlog moved in that minute.
  const movement = sum([first, last], (edge) =>
    edge === fall ? edge.deleted + edge.sent : Math.abs(edge.sent - edge.deleted),
  );
  const missingMinutes = last.index - first.index - rest.length;
  // Across a gap, only a consumer that was already working flat out shows how much it can have deleted meanwhile.
  const knownPace = window.some(({ at, deleted, waiting }) => at < fall.at && deleted > 0 && waiting > deleted);
  const unseenDeletes = missingMinutes > 0 && !knownPace ? Infinity : 1.5 * missingMinutes * fastestDeletes;
  return {
    leak: leak - unseenDeletes,
    uncertainty: 2 * movement + 2 * Math.sqrt(peak(window, 'held')) + 0.01 * sum(window, 'sent'),
  };
}

export function readDrop({ minutes, queue, now }: Context, deadLetters: DeadLetters | undefined): Drop | undefined {
  const isDlq = deadLetters?.dlq.arn === queue.arn;
  const fastestDeletes = peak(minutes, 'deleted');
  for (let index = minutes.length - 1; index > 0; index -= 1) {
    const [before, fall] = [minutes[index - 1], minutes[index]];
    if (!before || !fall || before.held - fall.held < Math.max(LEAST_DROP, 0.1 * before.held)) continue;
    const window = minutes.slice(Math.max(0, index - MARGIN), index + MARGIN + 1);
    const { leak, uncertainty } = leakAcross(window, fall, fastestDeletes);
    const least = Math.max(LEAST_DROP, uncertainty, 0.3 * (before.held - fall.held));
    if (leak < least) continue;

    const [fromAt, untilAt] = [(window[0]?.at ?? 0) - MINUTE, (window.at(-1)?.at ?? 0) + 3 * MINUTE];
    const tasks = isDlq ? tasksSince(deadLetters.moveTasks, fromAt - 5 * MINUTE, now) : [];
    if (tasks.some(({ startedAt }) => startedAt < untilAt)) continue;
    const intoDlq = isDlq || !deadLetters ? 0 : sum(between(minutes, fromAt, untilAt), deadLetters.inflow.of);
    const messages = leak - 1.1 * Math.max(intoDlq, mostDeadLettered(queue, minutes, fromAt, untilAt));
    if (messages < least) continue;

    const overdueSeconds =
      peak(minutes.slice(Math.max(0, index - 2), index + 1), 'ageSeconds') - queue.retentionSeconds;
    const expired = overdueSeconds <= 3 * MINUTE && overdueSeconds >= before.at - fall.at - 2 * MINUTE;
    return { at: fall.at, messages, expired, outlivedRetention: overdueSeconds > 3 * MINUTE };
  }
  return undefined;
}

/** Messages that left with no trace while the oldest was at the retention period. */
export function expiredSoFar({ minutes, queue }: Context): {
  messages: number;
  perMinute: number;
  sinceAt: number | undefined;
} {
  const expiring = between(
    minutes,
    minutes.find(({ ageSeconds }) => ageSeconds >= 0.97 * queue.retentionSeconds - MINUTE)?.at ?? Infinity,
  );
  const { total, uncertainty } = totalOver(expiring, { of: ({ undeleted }) => undeleted }, expiring.length);
  const messages = total > uncertainty ? total : 0;
  return {
    messages,
    perMinute: ratio(messages, expiring.length),
    sinceAt: expiring.length < minutes.length ? expiring[0]?.at : undefined,
  };
}
