import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import type { Message } from '../../messages/message.ts';
import type { Where } from '../../messages/where.ts';
import type { Context, Refusal } from '../action.ts';
import { SCAN_REFUSALS } from '../refusals/shared.ts';
import { expiryRefusals, type Pace } from './expiry.ts';
import { firstLookFor } from './where.ts';

interface Checks {
  where: Where | undefined;
  pace: Pace | undefined;
  /** Epoch seconds. */
  expiryOf(message: Message): number;
}

/** The checks that need messages. It reads no more batches than they need. */
export async function lookFirst(
  { aws, isForced }: Context,
  snapshot: Snapshot,
  { where, pace, expiryOf }: Checks,
  batches: AsyncIterable<Message[]>,
): Promise<Refusal[]> {
  const race = isForced(SCAN_REFUSALS['expires-first']) ? undefined : pace;
  const look = where && firstLookFor(where);
  let open = look && !isForced(look.entry) ? look : undefined;
  if (!race && !open) return [];
  let [looked, firstExpiryAt] = [0, Infinity];
  for await (const batch of batches) {
    looked += batch.length;
    firstExpiryAt = Math.min(firstExpiryAt, ...batch.map(expiryOf));
    if (batch.some((message) => open?.passes(message))) open = undefined;
    if (!open) break;
  }
  if (looked === 0) return [];
  const why = open?.explain(looked);
  return [
    ...(open && why ? [{ ...open.entry, ...why }] : []),
    ...(race ? expiryRefusals(snapshot, firstExpiryAt - aws.now() / 1000, race) : []),
  ];
}
