import { setTimeout as sleep } from 'node:timers/promises';
import { failedAs } from '../../aws/failure.ts';
import type { Output } from '../../aws/operations.ts';
import type { Aws } from '../../aws/session.ts';
import { UserError } from '../../output/errors.ts';
import { MessageRejected } from '../pipeline.ts';

/** A call that timed out has used up all the time for retries, and still deserves some. */
const MIN_ATTEMPTS = 3;
const BACKOFF_MS = { first: 100, max: 3000 };

/** SQS may have carried the call out. */
export const replyWasLost = (error: unknown): boolean => failedAs(error, 'timeout', 'unreachable', 'server');

export const mayPass = (error: unknown): boolean => replyWasLost(error) || failedAs(error, 'throttled');

/** Gives a function that waits before another attempt, or says false once `--timeout` has been spent on them. */
export function backoff({ timeoutSeconds }: Aws): () => Promise<boolean> {
  const giveUpAt = Date.now() + timeoutSeconds * 1000;
  let attempts = 0;
  return async () => {
    attempts += 1;
    if (attempts >= MIN_ATTEMPTS && Date.now() >= giveUpAt) return false;
    await sleep(Math.min(BACKOFF_MS.max, BACKOFF_MS.first * 2 ** (attempts - 1)) * (0.5 + Math.random() / 2));
    return true;
  };
}

type BatchReply = Partial<Pick<Output<'DeleteMessageBatch'>, 'Successful' | 'Failed'>>;

/**
 * Makes a batch call until SQS has confirmed each entry by name, and gives the errors of the rest, by their place.
 * `onLostReply` hears once of each entry that may have been carried out unconfirmed.
 */
export async function confirmEach<Entry>(
  aws: Aws,
  entries: Entry[],
  call: (entries: (Entry & { Id: string })[]) => Promise<BatchReply>,
  onLostReply?: (entries: number) => void,
): Promise<Map<number, unknown>> {
  const errors = new Map<number, unknown>();
  const again = backoff(aws);
  let open = entries.map((entry, index) => ({ ...entry, Id: String(index) }));
  let lostBefore = false;
  do {
    try {
      const { Successful = [], Failed = [] } = await call(open);
      for (const { Id } of open) {
        if (Successful.some((entry) => entry.Id === Id)) errors.delete(Number(Id));
        else errors.set(Number(Id), entryError(Failed.find((entry) => entry.Id === Id)));
      }
      open = open.filter(({ Id }) => errors.has(Number(Id)) && !(errors.get(Number(Id)) instanceof MessageRejected));
    } catch (error) {
      for (const { Id } of open) errors.set(Number(Id), error);
      if (replyWasLost(error) && !lostBefore) onLostReply?.(open.length);
      lostBefore ||= replyWasLost(error);
      if (!mayPass(error)) break;
    }
  } while (open.length > 0 && (await again()));
  return errors;
}

function entryError(failure: NonNullable<BatchReply['Failed']>[number] | undefined): UserError {
  if (!failure) return new UserError('SQS left a message out of its answer.');
  const { Code = 'no code', Message = 'no reason given', SenderFault } = failure;
  return SenderFault && !/Throttl/.test(Code)
    ? new MessageRejected(`SQS rejected a message (${Code}): ${Message}`)
    : new UserError(`SQS kept failing on a message (${Code}): ${Message}`, 'Try again in a minute.');
}
