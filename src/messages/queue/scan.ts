import { isFifo, type QueueAddress } from '../../aws/address.ts';
import type { WritableAws } from '../../aws/session.ts';
import { readAttributes } from '../../evidence/queue/calls.ts';
import { MINUTE } from '../../output/durations.ts';
import type { Message } from '../message.ts';
import { type Job, type Outcome, runPipeline } from '../pipeline.ts';
import { Holds } from './holds.ts';
import { QueueSource } from './source.ts';

/** SQS holds 120,000 messages in flight, and a selection keeps hidden all those that it passes over. */
export const MOST_TO_SELECT_FROM = 100_000;

/** Polls that are out at once. Each may bring 10 MiB unannounced, when large messages follow small ones. */
const USUAL_POLLS = 9;

/** A minute, and time enough to renew as many holds as a selection may need. */
export const holdSecondsFor = (mostHeld: number): number =>
  MINUTE + Math.floor(Math.min(mostHeld, MOST_TO_SELECT_FROM) / 500);

export interface ScanJob extends Omit<Job, 'source' | 'ordered'> {
  queue: QueueAddress;
  /** SQS's count of the messages that are waiting. */
  expected: number;
  deletes: boolean;
  holdSeconds: number;
  mostPolls?: number | undefined;
  /** Sees the first messages before any is touched. Unless it says true of one, the job ends there. */
  firstLook?: ((message: Message) => boolean) | undefined;
}

export interface ScanOutcome extends Outcome {
  /** How many messages `firstLook` saw, if it passed none. */
  turnedDownAfter: number;
  /** Sent after it began, and so left. */
  newer: number;
  /** Left because they could not be read whole. */
  uncopyable: number;
  /** About how many were behind a message that stayed, in a FIFO group. */
  unreachable: number;
  /** About how many SQS counts that did not turn up, for no reason that is known. */
  missed: number;
  /** Messages that could not be released, and why. */
  hidden: number;
  releaseError: unknown;
  /** A receive went unanswered, and its messages may still be hidden. */
  lostReceive: boolean;
  /** When every hold will have run out, in epoch seconds. */
  visibleAt: number;
}

/** Runs the pipeline over a queue. However it ends, what was not deleted is released. */
export async function scanQueue(aws: WritableAws, job: ScanJob): Promise<ScanOutcome> {
  const { queue, expected, deletes, holdSeconds, halt, select, mostPolls = USUAL_POLLS } = job;
  const holds = new Holds(aws, queue, holdSeconds, halt);
  const source = new QueueSource(aws, queue, { holds, expected, deletes, mostPolls, halt });
  const turnedDownAfter = job.firstLook ? await source.lookFor(job.firstLook) : 0;
  const outcome = await runPipeline({
    ...job,
    limit: turnedDownAfter > 0 ? 0 : job.limit,
    source,
    select: (message) => !source.isNewer(message) && !source.uncopyable.has(message.id) && (select?.(message) ?? true),
    ordered: deletes && isFifo(queue),
  });
  await source.close();

  const { newer, lostReceive } = source;
  const unseen = halt.signal.aborted || outcome.reachedLimit ? 0 : Math.max(0, expected - source.found);
  const groupsLocked = isFifo(queue) && (deletes ? outcome.stoppedGroups : outcome.seen) > 0;
  const missed = lostReceive ? unseen : unseen > 0 && !groupsLocked ? Math.min(unseen, await waitingIn(aws, queue)) : 0;
  const unreachable = outcome.blocked + (groupsLocked ? unseen : 0);
  const { hidden, error: releaseError } = await holds.release();
  const visibleAt = aws.now() / 1000 + holdSeconds;
  return {
    ...outcome,
    turnedDownAfter,
    newer,
    uncopyable: source.uncopyable.size,
    unreachable,
    missed,
    hidden,
    releaseError,
    lostReceive,
    visibleAt,
  };
}

/** Messages that were counted may since have expired or been consumed. With no answer, all may still be there. */
const waitingIn = (aws: WritableAws, queue: QueueAddress): Promise<number> =>
  readAttributes(aws, queue).then(
    ({ attributes }) => attributes.waiting,
    () => Infinity,
  );
