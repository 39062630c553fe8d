import { HOUR, MINUTE } from '../../output/durations.ts';
import { between, mean, peak, sum } from '../stats/series.ts';
import type { Context } from './context.ts';
import { HOURS, MINUTES } from './context.ts';
import type { DeadLetters } from './dead-letters.ts';
import { DEAD_LETTERS } from './dead-letters.ts';
import { defineSignal } from './define.ts';
import { type Hour, onsetByHour } from './hours.ts';
import type { Minute } from './minutes.ts';
import { tasksSince } from './redrives.ts';
import type { Role } from './roles.ts';
import { ROLE } from './roles.ts';
import { type Balance, ongoing, type Trend } from './trends.ts';

/** More deletes than there were messages: two consumers each finished the same one. */
export interface DoubleDeletes extends Trend {
  /** Of the messages sent. */
  share: number;
  /** Set once it has stopped. */
  endedAt?: number;
}

/** SQS's own rare second copies stay far below this share. */
const MIN_DOUBLE_SHARE = 0.005;
const MIN_DOUBLES = 4;

function doubleDeletesIn(
  context: Context,
  minutes: Minute[],
  deadLetters: DeadLetters | undefined,
): DoubleDeletes | undefined {
  // A message that is dead-lettered and then deleted late has also left twice.
  const inflow = deadLetters?.arrivals && !deadLetters.shared ? deadLetters.inflow.of : () => 0;
  const balance: Balance = {
    of: (minute) => (minute.afterGap ? 0 : inflow(minute) - minute.undeleted),
    movement: ({ depthGrowth }) => depthGrowth,
  };
  // At a message an hour the window holds too few to go by, but the day's exact counters bear a couple out.
  const day = (context.hours ?? []).slice(-24);
  const doubledAllDay = sum(day, 'deleted') >= 1.25 * sum(day, 'sent') + MIN_DOUBLES;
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
      Math.max(doubledAllDay ? 2 : MIN_DOUBLES, MIN_DOUBLE_SHARE * sum(window, 'deleted'), beyondOneStep)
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
function readDoubleDeletes(
  context: Context,
  role: Role,
  deadLetters: DeadLetters | undefined,
): DoubleDeletes | undefined {
  const { minutes, queue, recentMinutes } = context;
  if (queue.fifo || role !== 'work') return undefined;
  const current = doubleDeletesIn(context, minutes, deadLetters);
  const surplus = ({ deleted, sent }: Hour) => deleted - sent;
  if (current)
    return {
      ...current,
      sinceAt: current.sinceAt ?? onsetByHour(context.hours ?? [], surplus, 60 * current.perMinute),
    };
  const oldest = Math.max(recentMinutes, minutes.length - (6 * HOUR) / MINUTE);
  for (let length = minutes.length - recentMinutes; length >= oldest; length -= 2 * recentMinutes) {
    const past = doubleDeletesIn(context, minutes.slice(Math.max(0, length - 120), length), deadLetters);
    if (past && past.total >= 5 * MIN_DOUBLES) return { ...past, endedAt: minutes[length]?.at ?? context.now };
  }
  return undefined;
}

export const DOUBLE_DELETES = defineSignal({
  name: 'doubleDeletes',
  about: 'there are more deletes than messages',
  needs: [MINUTES, ROLE, DEAD_LETTERS, 'dlq.waiting'],
  uses: [HOURS],
  read: (given) => readDoubleDeletes(given, given.role, given.deadLetters),
});
