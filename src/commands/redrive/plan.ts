import type { Reference } from '../../aws/reference.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { MoveTask, QueueRecord, Snapshot } from '../../evidence/snapshot/schema.ts';
import { type Context, nothingToDo, type Proposal, refuse, type Settled } from '../../guard/action.ts';
import {
  cancelTask,
  describeTask,
  isActive,
  redriveStep,
  stepsWhileRunning,
  watchTask,
} from '../../guard/move-task.ts';
import { attributesOf, required } from '../../guard/preflight.ts';
import { type RateChoice, rateFlag } from '../../guard/sending/rate.ts';
import type { Where } from '../../messages/where.ts';
import { UserError } from '../../output/errors.ts';
import { plural } from '../../output/words.ts';
import { moveFlags, proposeClientMove } from './client-move.ts';
import { findRoute, type Route } from './route.ts';
import { proposeTask, taskResult } from './task.ts';

const ACTION = 'redrive';

export interface RedriveOptions {
  to: Reference | undefined;
  rate: RateChoice;
  where: Where | undefined;
  limit: number | undefined;
  wait: boolean;
  dryRun: boolean | undefined;
}

/** Chooses between AWS's move task and a move from this machine, which alone can select. */
export async function proposeRedrive(
  named: Snapshot,
  context: Context,
  options: RedriveOptions,
): Promise<Proposal | Settled> {
  const route = await findRoute(context.aws, named, options.to, moveFlags(options));
  const { queue: dlq } = route.dlq;
  const plan = { action: ACTION, queue: dlq, summary: `Move the messages in ${dlq.name}.` };
  const impossible = route.refusals.find(({ kind }) => kind === 'final');
  if (impossible) return refuse(plan, impossible);

  const fromHere = options.where !== undefined || options.limit !== undefined || route.onlyFrom || route.unattached;
  const [task] = dataOf(dlq.moveTasks) ?? [];
  if (isActive(task)) {
    const sameJob = !fromHere && (!route.to || task.destinationArn === route.to.queue.arn);
    if (sameJob) return attachTo(task, dlq, context, options.wait && !options.dryRun);
    const reason = `${describeTask(task, dlq, named.takenAt)} Only one can run at a time.`;
    return refuse(plan, { id: 'task-running', reason, next: stepsWhileRunning(dlq) });
  }

  const { waiting, inFlight, delayed } = attributesOf(dlq);
  // SQS's counts lag, so straight after a peek it may still call them all in flight. A scan finds out.
  const mayBeThere = waiting > 0 || (fromHere && inFlight > 0);
  if (!mayBeThere && !route.refusals.some(({ id }) => id === 'dlq-and-source')) {
    const hidden = inFlight + delayed;
    const state = hidden > 0 ? `has ${plural(hidden, 'message')} in flight or delayed, and none waiting` : 'is empty';
    return nothingToDo(ACTION, dlq, `${dlq.name} ${state}: there is nothing to move.`);
  }
  return fromHere ? proposeFromHere(route, options) : proposeTask(route, options);
}

async function proposeFromHere(route: Route, { where, limit, rate, wait }: RedriveOptions): Promise<Proposal> {
  const { dlq, destinations, onlyFrom: source, to } = route;
  if (!wait) {
    throw new UserError(
      "--no-wait needs AWS's move task, which cannot select messages or take them from a DLQ that no queue feeds.",
      'Run it without --no-wait: the messages then pass through this machine.',
    );
  }
  if (destinations.length === 0) {
    required(dlq.queue.sourceNames, `the sources of ${dlq.queue.name}, so name its source, or a destination with --to`);
  }
  const proposal = await proposeClientMove({ dlq, destinations, named: to !== undefined, source, where, limit, rate });
  return { ...proposal, refusals: [...route.refusals, ...proposal.refusals] };
}

/** A task that this run did not start is only watched: it is not for this run's breaker to stop. */
async function attachTo(task: MoveTask, dlq: QueueRecord, context: Context, wait: boolean): Promise<Settled> {
  const result = taskResult(wait ? await watchTask(context, dlq, task) : task, dlq, context);
  const stillGoing = !wait || context.signal.aborted;
  return {
    plan: { action: ACTION, queue: dlq, summary: 'Watch the task that is already running.' },
    result: {
      ...result,
      ...(stillGoing && { outcome: 'done', heading: 'STATUS' }),
      notes: ['It was already running, so this run only watched, with the breaker off.', ...result.notes],
    },
  };
}

/** The DLQ whose task is meant, by the name of that DLQ or of its source. */
function latestTask({ queue, dlq }: Snapshot): { dlq: QueueRecord; task: MoveTask | undefined } {
  const running = [queue, dlq].find((candidate) => isActive(dataOf(candidate?.moveTasks)?.[0]));
  const meant = running ?? (dlq && !dataOf(queue.sourceNames)?.length ? dlq : queue);
  return { dlq: meant, task: required(meant.moveTasks, `the move tasks of ${meant.name}`)[0] };
}

export function redriveStatus(named: Snapshot, context: Context): Settled {
  const { dlq, task } = latestTask(named);
  const none = nothingToDo(ACTION, dlq, `AWS lists no redrive from ${dlq.name}.`);
  return task ? { ...none, result: { ...taskResult(task, dlq, context), outcome: 'done', heading: 'STATUS' } } : none;
}

export function proposeCancel(named: Snapshot): Proposal | Settled {
  const { dlq, task } = latestTask(named);
  const state = task ? describeTask(task, dlq, named.takenAt) : `AWS lists no redrive from ${dlq.name}.`;
  if (task?.status !== 'RUNNING') return nothingToDo(ACTION, dlq, `There is nothing to cancel. ${state}`);
  const flags = [...(task.destinationArn ? ['--to', task.destinationArn] : []), ...rateFlag(task.perSecond)];
  return {
    plan: {
      action: ACTION,
      queue: dlq,
      summary: `Cancel the redrive from ${dlq.name}.`,
      notes: [state, 'What has moved stays moved, and AWS goes on for some seconds before it stops.'],
      undo: redriveStep('To move the rest:', dlq, ...flags),
    },
    refusals: [],
    consent: 'yes',
    async apply(context) {
      const ended = await cancelTask(context, dlq, task);
      return { ...taskResult(ended, dlq, context), outcome: isActive(ended) ? 'partial' : 'done' };
    },
  };
}
