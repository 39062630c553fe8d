import type { WritableAws } from '../../aws/session.ts';
import { isFifo, type QueueAddress } from '../../snapshot/address.ts';
import { MINUTE } from '../../text/durations.ts';
import { type Job, type Outcome, runPipeline } from '../pipeline.ts';
import { Holds } from './holds.ts';
import { QueueSource } from './source.ts';

/** SQS holds 120,000 messages in flight, and a selection keeps hidden all those that it passes over. */
export const MOST_TO_SELECT_FROM = 100_000;

/** A minute, and time enough to renew as many holds as a selection may need. */
export const holdSecondsFor = (mostHeld: number): number =>
  MINUTE + Math.floor(Math.min(mostHeld, MOST_TO_SELECT_FROM) / 500);

export interface ScanJob extends Omit<Job, 'source' | 'ordered'> {
  queue: QueueAddress;
  /** SQS's count of the messages that are waiting. */
  expected: number;
  deletes: boolean;
  holdSeconds: number;
}

export interface ScanOutcome extends Outcome {
  /** Distinct messages from before the scan began that were received, looked at or not. */
  found: number;
  /** Sent after it began, and so left. */
  newer: number;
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
  const { queue, expected, deletes, holdSeconds, halt, select } = job;
  const holds = new Holds(aws, queue, holdSeconds, halt);
  const source = new QueueSource(aws, queue, { holds, expected, deletes, halt });
  const outcome = await runPipeline({
    ...job,
    source,
    select: (message) => !source.isNewer(message) && (select?.(message) ?? true),
    ordered: deletes && isFifo(queue),
  });
  await source.close();
  const { hidden, error: releaseError } = await holds.release();
  const { found, newer, lostReceive } = source;
  const visibleAt = Date.now() / 1000 + holdSeconds;
  return { ...outcome, found, newer, hidden, releaseError, lostReceive, visibleAt };
}
