import { isFifo } from '../../aws/address.ts';
import type { WritableAws } from '../../aws/session.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { sentAtMs } from '../../messages/message.ts';
import { holdSecondsFor, MAX_TO_SELECT_FROM, scanQueue } from '../../messages/queue/scan.ts';
import { messageOf } from '../../output/errors.ts';
import { count } from '../../output/words.ts';
import type { Context } from '../action.ts';
import { haltOn } from '../halt.ts';
import { attributesOf } from '../preflight.ts';
import { poll } from '../read-back.ts';
import { accountForSeen } from '../scans/account.ts';
import type { Copies } from './copies.ts';
import { depthOf, maxLagSeconds, readCounts } from './counts.ts';

/** What one DLQ shows of a job's copies. */
export interface Returns {
  dlq: Snapshot;
  messages: { id: string; sentAtMs: number }[];
  /** The source of each other message that was sent since the job began. */
  otherSources: (string | undefined)[];
  /** How many more may be there unseen, and why. */
  unproven: number;
  why: string;
  notes: string[];
  /** Its counts showed the job only after the wait, so those that were read during the wait prove nothing. */
  countsLagged?: boolean;
}

/**
 * Looks through a DLQ for the copies, which tells them from other traffic's failures. Where some of it cannot be seen,
 * its growth beyond `baseline` bounds how many are there.
 */
export async function findReturns(
  context: Context<WritableAws>,
  dlq: Snapshot,
  copies: Copies,
  baseline: number,
): Promise<Returns> {
  const { queue } = dlq;
  const messages: Returns['messages'] = [];
  const otherSources: Returns['otherSources'] = [];
  const unreadable = (error: unknown) => {
    const why = `Could not look through ${queue.name}. ${messageOf(error)}`;
    return { dlq, messages, otherSources, unproven: copies.size, why, notes: [] };
  };
  const depth = await readCounts(context, queue).then(depthOf, unreadable);
  if (typeof depth !== 'number') return depth;

  const halt = haltOn(context.signal);
  // A look spends a receive of every message, and holds them all.
  const mayLook = !attributesOf(queue).redrive && depth <= MAX_TO_SELECT_FROM;
  const scan = mayLook
    ? await scanQueue(context.aws, {
        queue,
        expected: depth,
        deletes: false,
        holdSeconds: holdSecondsFor(depth),
        halt,
        async sink(message) {
          const at = sentAtMs(message) ?? copies.startedAtMs;
          if (copies.includes(message)) messages.push({ id: message.id, sentAtMs: at });
          else if (at >= copies.startedAtMs) otherSources.push(message.system.DeadLetterQueueSourceArn);
        },
        onProgress: ({ seen }) => context.progress(`Looking in ${queue.name}`, seen, depth),
      })
    : undefined;
  const seen = scan && accountForSeen(scan, queue.name);
  const notes =
    seen?.shortfalls
      .filter(({ name, messages }) => name === 'hidden' && messages > 0)
      .flatMap(({ text }) => text ?? []) ?? [];
  if (halt.signal.aborted) return { ...unreadable(halt.signal.reason), notes };

  const explained = Math.max(scan?.found ?? 0, baseline + messages.length + otherSources.length);
  const found = { dlq, messages, otherSources, notes };
  // A look at a standard queue misses only what is in flight, so more than that is a count that lags.
  if (depth > explained && scan && !isFifo(queue)) {
    context.progress(`Waiting for the counts of ${queue.name}`);
    const caughtUp = async () => depthOf(await readCounts(context, queue)) <= explained;
    const patience = maxLagSeconds(context.aws) - (Date.now() - copies.lastSentAtMs) / 1000;
    if (await poll(caughtUp, patience, context.signal).catch(() => false)) {
      return { ...found, unproven: 0, why: '', countsLagged: true };
    }
  }
  const unproven = Math.max(0, depth - explained);
  const why = `SQS counts ${count(unproven)} more in ${queue.name} than it should, out of sight, and they may be these.`;
  return { ...found, unproven, why };
}
