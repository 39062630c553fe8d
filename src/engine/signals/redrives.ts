import type { MoveTask } from '../../evidence/snapshot/schema.ts';
import { HOUR, MINUTE } from '../../output/durations.ts';
import { between, mean, sum } from '../stats/series.ts';
import { MINUTES } from './context.ts';
import type { DeadLetters, Source } from './dead-letters.ts';
import { DEAD_LETTERS } from './dead-letters.ts';
import { defineSignal } from './define.ts';
import { secondsToDlq } from './queue.ts';

export const isRunning = ({ status }: MoveTask): boolean => status === 'RUNNING' || status === 'CANCELLING';

/** AWS does not say when a task ended. With no rate given, it is taken to move at least a message a second. */
export const latestEndOf = (task: MoveTask, now: number): number =>
  isRunning(task)
    ? now
    : Math.min(now, task.startedAt + Math.max(task.moved, task.toMove ?? 0) / (task.perSecond || 1) + MINUTE);

/** The tasks that may have been moving messages at some time after `sinceAt`. */
export const tasksSince = (tasks: readonly MoveTask[], sinceAt: number, now: number): MoveTask[] =>
  tasks.filter((task) => latestEndOf(task, now) >= sinceAt && (task.status !== 'FAILED' || task.moved > 0));

export interface Bounce {
  task: MoveTask;
  source: Source;
  /** Failed deliveries since the task began, beyond the earlier rate. */
  extraRepeats: number;
}

/** Redriven messages make this many failed deliveries for each one moved, or more, when they are not cured. */
const BOUNCE_SHARE = 0.25;

function readBounce(deadLetters: DeadLetters | undefined, now: number): Bounce | undefined {
  const [task] = deadLetters?.moveTasks ?? [];
  if (!task || (task.status === 'FAILED' && task.moved === 0)) return undefined;
  const bounces = (deadLetters?.sources ?? []).flatMap((source) => {
    const { queue, minutes } = source;
    const endedLongAgo =
      now - Math.min(latestEndOf(task, now), isRunning(task) ? now : task.startedAt + 2 * HOUR) >
      secondsToDlq(queue) + 30 * MINUTE;
    if (endedLongAgo || (task.destinationArn && task.destinationArn !== queue.arn)) return [];
    const failures = ({ received, deleted }: (typeof minutes)[number]) => received - deleted;
    const since = between(minutes, task.startedAt - MINUTE);
    const earlierRate = Math.max(
      0,
      mean(between(minutes, task.startedAt - 16 * MINUTE, task.startedAt - MINUTE), failures),
    );
    const expected = earlierRate * since.length;
    // Deliveries still being worked on are not failures yet.
    const extraRepeats = sum(since, 'repeats') - expected;
    const enough = Math.max(3 + 4 * Math.sqrt(expected), BOUNCE_SHARE * task.moved, 0.05 * sum(since, 'received'));
    return extraRepeats >= enough ? [{ task, source, extraRepeats }] : [];
  });
  return bounces[0];
}

export const BOUNCE = defineSignal({
  name: 'bounce',
  about: 'failed deliveries rose with a redrive',
  needs: [DEAD_LETTERS, MINUTES, 'moveTasks'],
  read: ({ deadLetters, now }) => readBounce(deadLetters, now),
});
