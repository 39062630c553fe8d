import { isFifo } from '../../aws/address.ts';
import type { WritableAws } from '../../aws/session.ts';
import { attempt } from '../../evidence/collect/attempt.ts';
import { readAttributes, readMoveTasks } from '../../evidence/queue/calls.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { Attributes, Snapshot } from '../../evidence/snapshot/schema.ts';
import type { Message } from '../../messages/message.ts';
import type { Sink, Tally } from '../../messages/pipeline.ts';
import { holdSecondsFor, type ScanOutcome, scanQueue } from '../../messages/queue/scan.ts';
import { viewOf } from '../../messages/view.ts';
import type { Where } from '../../messages/where.ts';
import { clockTime, MINUTE } from '../../output/durations.ts';
import { messageOf, UserError } from '../../output/errors.ts';
import { count, plural } from '../../output/words.ts';
import type { Step } from '../../steps/step.ts';
import { ChangedSincePlan, type Context, RefusedAfterLook, type Result } from '../action.ts';
import { isActive } from '../move-task.ts';
import { attributesOf } from '../preflight.ts';
import { firstLookFor } from './where.ts';

/** A few rejected messages stay where they are. More than this is a fault of the destination. */
const TOLERATED_REJECTIONS = 100;

/** About how long a job takes with no rate limit, from a laptop. A FIFO group goes a round trip at a time. */
export const secondsFor = (messages: number, queue: { name: string }): number =>
  2 + messages / (isFifo(queue) ? 100 : 1000);

/** A controller that the pipeline can abort, and that Ctrl-C aborts too. */
export function haltOn(signal: AbortSignal): AbortController {
  const halt = new AbortController();
  if (signal.aborted) halt.abort(signal.reason);
  signal.addEventListener('abort', () => halt.abort(signal.reason));
  return halt;
}

/** Why a job stopped early, and what to do about it; nothing if it did not. */
export function whyHalted({ signal: { aborted, reason } }: AbortController): string[] {
  if (!aborted) return [];
  if (reason instanceof UserError) return [[reason.message, reason.hint].join(' ').trim()];
  return [`Unexpected failure: ${messageOf(reason)}`];
}

export interface ScanRequest {
  /** For the progress bar. */
  doing: string;
  sink: Sink;
  deletes: boolean;
  where: Where | undefined;
  /** A condition of the command's own, beside `where`. */
  eligible?: ((message: Message) => boolean) | undefined;
  /** It is expected to pass over messages. By default, when there is a `where`. */
  selects?: boolean;
  limit?: number | undefined;
  perSecond?: number;
  mostPolls?: number;
  halt: AbortController;
  /** The command's names for the counts. */
  countsOf(tally: Tally): Record<string, number>;
}

export interface Scan extends ScanOutcome {
  /** The result, with everything that went otherwise than planned. `again` is how to go on if it is not complete. */
  result(summary: string, more: { again: Step | undefined; notes?: string[]; next?: Step[] }): Result;
}

/** Scans the queue of a plan, unless it has changed in a way that the preflight would have minded. */
export async function runScan(context: Context<WritableAws>, snapshot: Snapshot, request: ScanRequest): Promise<Scan> {
  const { queue } = snapshot;
  const { where, eligible, selects = Boolean(where), limit = Infinity, halt } = request;
  const { waiting: expected, inFlight, delayed } = await attributesNow(context, snapshot);
  const look = where && firstLookFor(where);
  const outcome = await scanQueue(context.aws, {
    ...request,
    firstLook: look && !context.isForced(look.entry) ? look.passes : undefined,
    queue,
    expected,
    holdSeconds: holdSecondsFor(selects ? expected : request.deletes ? 0 : Math.min(limit, expected)),
    select: (message) => (eligible?.(message) ?? true) && (where?.matches(viewOf(message)) ?? true),
    toleratedRejections: TOLERATED_REJECTIONS,
    onProgress(tally) {
      Object.assign(context.counts, request.countsOf(tally));
      if (selects) context.progress(request.doing, tally.seen, expected);
      else context.progress(request.doing, tally.finished, Math.min(limit, expected));
    },
  });
  const { unreachable, hidden, rejected } = outcome;
  if (look && outcome.turnedDownAfter > 0) {
    const refusal = { ...look.entry, ...look.explain(outcome.turnedDownAfter) };
    context.counts.scanned = outcome.turnedDownAfter;
    if (hidden === 0 && !outcome.lostReceive) throw new RefusedAfterLook(refusal);
    halt.abort(new UserError(refusal.reason));
  }
  // It failed before it touched a message, which the guard words best.
  if (outcome.seen + hidden === 0 && !outcome.lostReceive) halt.signal.throwIfAborted();
  const unusual = Object.entries({ unreachable, rejected, hidden }).filter(([, value]) => value > 0);
  Object.assign(context.counts, request.countsOf(outcome), Object.fromEntries(unusual));

  const outOfSight = inFlight + delayed > 0 && outcome.seen < expected + inFlight + delayed && !outcome.reachedLimit;
  const unseen = `When this began, SQS counted ${plural(inFlight + delayed, 'message')} in flight or delayed, which no scan can see. Those of a run that was killed are back within minutes.`;
  const complete = !halt.signal.aborted && outcome.missed + outcome.uncopyable + hidden + rejected === 0;
  return {
    ...outcome,
    result: (summary, { again, notes = [], next = [] }) => ({
      outcome: complete ? 'done' : 'partial',
      summary,
      notes: [
        ...whyHalted(halt),
        ...scanNotes(outcome, queue.name, request),
        ...(outOfSight ? [unseen] : []),
        ...notes,
      ],
      next: complete || !again ? next : [again, ...next],
    }),
  };
}

async function attributesNow({ aws, signal }: Context, { queue }: Snapshot): Promise<Attributes> {
  const planned = dataOf(queue.moveTasks);
  const [{ attributes }, tasks] = await Promise.all([
    readAttributes(aws, queue, { signal }),
    planned && !planned.some(isActive) ? attempt(readMoveTasks(aws, queue, { signal })) : undefined,
  ]);
  if (dataOf(tasks)?.some(isActive)) throw new ChangedSincePlan(`Someone has started a redrive from ${queue.name}.`);
  if (attributes.redrive?.maxReceives !== attributesOf(queue).redrive?.maxReceives) {
    throw new ChangedSincePlan(`The redrive policy of ${queue.name} has changed.`);
  }
  return attributes;
}

function scanNotes(outcome: ScanOutcome, name: string, { where, deletes }: ScanRequest): string[] {
  const { newer, unreachable, missed, hidden, rejected, copied, finished, visibleAt } = outcome;
  const until = `until ${clockTime(visibleAt + MINUTE, visibleAt)} at the latest`;
  const behind = deletes ? 'a message that stays' : 'those that were looked at';
  return [
    copied > finished && `${plural(copied - finished, 'message')} may also still be in ${name}: the delete failed.`,
    rejected > 0 && `${plural(rejected, 'message')} stayed in ${name}. ${messageOf(outcome.firstRejection)}`,
    hidden > 0 &&
      `${plural(hidden, 'message')} could not be released, and will be hidden in ${name} ${until}. ${messageOf(outcome.releaseError)}`,
    outcome.lostReceive && `A reply from SQS was lost. Any messages in it are still in ${name}, hidden ${until}.`,
    missed > 0 && `SQS counted about ${count(missed)} more in ${name} than turned up.`,
    unreachable > 0 && `About ${plural(unreachable, 'message')} could not be reached behind ${behind}, in FIFO order.`,
    outcome.uncopyable > 0 && `Left ${plural(outcome.uncopyable, 'message')} with an attribute that cannot be read.`,
    newer > 0 && `Left ${plural(newer, 'message')} sent after this began.`,
    where?.failures &&
      `On ${plural(where.failures, 'message')}, a function in --where was given the wrong type, such as null. That is no match.`,
  ].filter((note) => typeof note === 'string');
}

export { whereFlag } from './where.ts';
