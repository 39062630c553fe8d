import { isRunning } from '../../engine/signals/redrives.ts';
import { attempt } from '../../evidence/collect/attempt.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { MoveTask, QueueRecord } from '../../evidence/snapshot/schema.ts';
import type { Context, Result } from '../../guard/action.ts';
import { firstExpiryAt } from '../../guard/health.ts';
import { mayHaveExpired } from '../../guard/scans/expiry.ts';
import { conclude } from '../../guard/verify/conclude.ts';
import { type Counts, depthOf, readCounts } from '../../guard/verify/counts.ts';
import { expired, reconcile } from '../../guard/verify/reconcile.ts';
import { isoTime } from '../../output/durations.ts';
import { plural } from '../../output/words.ts';
import type { Step } from '../../steps/step.ts';
import { describeTask, explainFailure, latestStateOf } from './move-task.ts';
import type { Route } from './route.ts';
import { stepsWhileRunning } from './steps.ts';

/** How far a task may run ahead of its rate, and its start be rounded. */
const RATE_SLACK = { share: 1.1, seconds: 2 };

/** How a task stands, by AWS's word alone. Anything short of its end is partial. */
export function taskResult(task: MoveTask, dlq: QueueRecord, { aws, counts }: Context) {
  const sources = dataOf(dlq.sourceNames);
  const { notes, next } = explainFailure(task, dlq, sources?.length === 1 ? sources[0] : undefined);
  counts.moved = task.moved;
  return {
    outcome: task.status === 'COMPLETED' ? 'done' : 'partial',
    summary: describeTask(task, dlq, aws.now() / 1000),
    notes,
    next: task.status === 'RUNNING' ? stepsWhileRunning(dlq) : next,
    report: { details: { task: { ...task, startedAt: isoTime(task.startedAt) } } },
  } satisfies Result;
}

export interface Start {
  before: Counts;
  again: Step | undefined;
  /** This machine has just taken messages from the DLQ, so `before` may still have counted them. */
  countsMayLag?: boolean;
}

/** How a task stands, with one that AWS calls complete set against the DLQ's counts. */
export async function checkedResult(context: Context, route: Route, ended: MoveTask, start: Start): Promise<Result> {
  const { queue } = route.dlq;
  const { before, again, countsMayLag } = start;
  if (isRunning(ended)) return taskResult(ended, queue, context);
  const now = context.aws.now() / 1000;
  const atMost = (ended.perSecond ?? Infinity) * RATE_SLACK.share * (now - ended.startedAt + RATE_SLACK.seconds);
  const endedTooSoon = !countsMayLag && Math.max(ended.moved, atMost) < depthOf(before);
  let task = ended;
  const checked =
    ended.status === 'COMPLETED' &&
    (await reconcile(context, {
      queue,
      before,
      async ledger() {
        // AWS's count of those moved lags too.
        if (task.moved < depthOf(before)) task = await latestStateOf(context, queue, task);
        return { accounted: task.moved, removed: task.moved, held: 0 };
      },
      explainLoss: (gone) =>
        endedTooSoon || mayHaveExpired(firstExpiryAt(route.dlq), now) ? [expired(queue, gone)] : [],
    }));
  const result = taskResult(task, queue, context);
  const left = dataOf(await attempt(readCounts(context, queue)))?.waiting;
  if (left !== undefined) context.counts.left = left;
  const shown = left ? [`${queue.name} shows ${plural(left, 'message')} now. That count can lag by a minute.`] : [];
  if (!checked) return { ...result, notes: [...shown, ...result.notes] };
  const short = checked.shortfalls.some(({ messages }) => messages > 0);
  const notes = short
    ? checked.notes
    : task.moved < depthOf(before)
      ? ["AWS's count of those moved often lags."]
      : shown;
  return { ...result, ...conclude(context, { summary: result.summary, shortfalls: checked.shortfalls, notes, again }) };
}
