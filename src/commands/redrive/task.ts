import { isFifo } from '../../aws/address.ts';
import type { WritableAws } from '../../aws/session.ts';
import { deniesStrangers } from '../../engine/signals/policy.ts';
import { attempt } from '../../evidence/collect/attempt.ts';
import { readAttributes } from '../../evidence/queue/calls.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { MoveTask, QueueRecord, Snapshot } from '../../evidence/snapshot/schema.ts';
import type { Context, Proposal, Result } from '../../guard/action.ts';
import { signalsNow } from '../../guard/health.ts';
import {
  cancelTask,
  describeTask,
  explainFailure,
  isActive,
  startTask,
  stepsWhileRunning,
  watchTask,
} from '../../guard/move-task.ts';
import { attributesOf, unchecked } from '../../guard/preflight.ts';
import { armBreaker } from '../../guard/sending/breaker.ts';
import { afterArrival, planArrival } from '../../guard/sending/destination.ts';
import { MOST_TASK_RATE, type RateChoice } from '../../guard/sending/rate.ts';
import { duration, HOUR, isoTime } from '../../output/durations.ts';
import { UserError } from '../../output/errors.ts';
import { list, plural } from '../../output/words.ts';
import { MOST_RETENTION_SECONDS } from '../../steps/queue.ts';
import type { Route } from './route.ts';

const TASK_LIFE_SECONDS = 36 * HOUR;
const BREAKER_OFF = 'The breaker is off: nothing will stop the task if its messages fail again.';

/** A redrive of everything in a DLQ, by AWS's own move task. */
export async function proposeTask(
  route: Route,
  { rate, wait }: { rate: RateChoice; wait: boolean },
): Promise<Proposal> {
  const { queue: dlq } = route.dlq;
  const { waiting } = attributesOf(dlq);
  const tooFast = typeof rate === 'number' && rate > MOST_TASK_RATE;
  const arrival = await planArrival(route.destinations, waiting, tooFast ? MOST_TASK_RATE : rate);
  const names = route.destinationNames;
  const where =
    names.length === 1 ? `to ${names[0]}` : `each back to its source${names.length > 0 ? `: ${list(names)}` : ''}`;
  const known = dataOf(dlq.moveTasks);
  return {
    plan: {
      action: 'redrive',
      summary: `Move the messages in ${dlq.name} ${where}.`,
      queue: dlq,
      messages: waiting,
      seconds: arrival.seconds,
      notes: [
        ...arrival.notes,
        ...(tooFast ? [`AWS's task goes no faster than ${MOST_TASK_RATE} a second.`] : []),
        deadlineNote(route.dlq, arrival.seconds ?? waiting / MOST_TASK_RATE),
        ...[route.dlq, ...route.destinations].flatMap(vpcNotes),
        wait && known ? 'There is no undo. Ctrl-C leaves the task running; redrive --cancel stops it.' : BREAKER_OFF,
      ],
    },
    refusals: [
      ...route.refusals,
      ...arrival.refusals,
      ...unchecked('tasks-unchecked', `the move tasks of ${dlq.name}, or follow a new one`, dlq.moveTasks),
    ],
    consent: 'yes',
    async apply(context) {
      const perSecond = rate === 'max' ? undefined : arrival.perSecond;
      const task = await startTask(context, dlq, known, { destinationArn: route.to?.queue.arn, perSecond });
      if (task && (wait || !isActive(task))) return supervise(context, route, task);
      const { notes, next } = afterArrival(route.destinations, context.aws.now() / 1000);
      return {
        outcome: 'done',
        summary: `AWS is moving the messages in ${dlq.name} ${where}.`,
        notes: [BREAKER_OFF, ...notes],
        next: [...stepsWhileRunning(dlq), ...next],
      };
    },
  };
}

async function supervise(context: Context<WritableAws>, route: Route, started: MoveTask): Promise<Result> {
  const { aws, signal } = context;
  const { queue: dlq } = route.dlq;
  const breaker = armBreaker(aws, route.destinations);
  let blind: string[] = [];
  let task = await watchTask(context, dlq, started, AbortSignal.any([signal, breaker.signal])).finally(() => {
    blind = breaker.disarm();
  });
  const tripped = breaker.tripped();
  if (tripped && isActive(task)) {
    task = await cancelTask(context, dlq, task).catch((error) => {
      if (!(error instanceof UserError)) throw error;
      throw new UserError(`${tripped} But the task may still be running. ${error.message}`, 'Stop it with --cancel.');
    });
  }

  const ended = taskResult(task, dlq, context);
  const after =
    task.status === 'FAILED' && task.moved === 0 ? undefined : afterArrival(route.destinations, task.startedAt);
  const left = isActive(task) ? undefined : dataOf(await attempt(readAttributes(aws, dlq)))?.attributes.waiting;
  if (left !== undefined) context.counts.left = left;
  const notes = [
    tripped,
    task.status === 'RUNNING' && BREAKER_OFF,
    task.status === 'COMPLETED' && task.moved < (task.toMove ?? 0) && "AWS's count of those moved often lags.",
    left && `${dlq.name} shows ${plural(left, 'message')} now. That count can lag by a minute.`,
  ].filter((note) => typeof note === 'string');
  return {
    ...ended,
    outcome: tripped ? 'partial' : ended.outcome,
    notes: [...notes, ...ended.notes, ...blind, ...(after?.notes ?? [])],
    next: [...ended.next, ...(after?.next ?? [])],
  };
}

/** How a task stands. Anything short of its end is partial. */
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

/** Which comes first: the job's end, the first expiry in the DLQ, or AWS's limit on a task. */
function deadlineNote(dlq: Snapshot, seconds: number): string {
  const { queue, age = { seconds: 0, arrivedAt: 0 }, minutes = [], now } = signalsNow(dlq);
  const expirySeconds = (minutes.length > 0 ? age.arrivedAt : now) + queue.retentionSeconds - now;
  // On a standard DLQ a message's clock has run since it was first sent, which no metric shows.
  const bound = isFifo(queue) && minutes.length > 0 ? 'in' : 'within';
  const expiry = `the first dead letter expires ${bound} ${duration(expirySeconds)}`;
  if (seconds < Math.min(expirySeconds, TASK_LIFE_SECONDS)) return `AWS allows a task 36 h, and ${expiry}.`;
  if (expirySeconds >= TASK_LIFE_SECONDS)
    return 'AWS stops a task after 36 h, before this one would end: raise --rate.';
  const buyTime = queue.retentionSeconds < MOST_RETENTION_SECONDS ? ', or run set-retention first' : '';
  return `Before this ends, ${expiry}: raise --rate${buyTime}.`;
}

function vpcNotes({ queue }: Snapshot): string[] {
  const { policy = '' } = attributesOf(queue);
  const vpcOnly = deniesStrangers(policy) && /aws:SourceVpc/i.test(policy);
  if (!vpcOnly || /aws:(CalledVia|ViaAWSService)/i.test(policy)) return [];
  return [
    `The policy of ${queue.name} admits only a VPC, which will stop AWS's task. From inside that VPC, add --limit N to move them from this machine.`,
  ];
}
