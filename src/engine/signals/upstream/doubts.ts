import { admitsUnnamed, maySend } from '../../../evidence/upstream/access.ts';
import type { ProducerAddress } from '../../../evidence/upstream/address.ts';
import { sum } from '../../stats/series.ts';
import { defineSignal } from '../define.ts';
import { STOP } from '../producers.ts';
import type { Queue } from '../queue.ts';
import { DIP } from './dips.ts';
import { SHORTFALLS, type Shortfall, shareLost } from './shortfalls.ts';

/** Fewer failures than this, with no setting to account for them, are a subscriber's bad moments. */
export const MIN_FAILED_SHARE = 0.01;

/** Whether the queue's own settings could be turning this producer away. */
export const mayRefuse = (queue: Queue, producer: ProducerAddress): boolean =>
  queue.kmsKeyId !== undefined || (queue.fifo && producer.kind === 'rule') || maySend(queue, producer) !== 'allowed';

function isOpen(shortfall: Shortfall, queue: Queue): boolean {
  const { feed, kind, minutes, sinceAt, endedAt } = shortfall;
  if (endedAt !== undefined) return false;
  // When everything falls silent, the queue's own history says whether that is usual.
  if (kind === 'quiet') return sum(minutes.slice(1), 'sent') > 0;
  if (kind !== 'failed') return true;
  const hasSign = sinceAt !== undefined || sum(minutes, 'delivered') === 0 || sum(minutes, 'sent') === 0;
  return mayRefuse(queue, feed) || (hasSign && shareLost(shortfall) >= MIN_FAILED_SHARE);
}

/** Beside a second producer a queue looks well while one is lost, so such a doubt opens the trail with no finding. */
export const UPSTREAM_DOUBT = defineSignal({
  name: 'upstreamDoubt',
  about: 'a producer may be lost, and only its subscription or rule can tell',
  uses: [SHORTFALLS, DIP, STOP],
  read: ({ shortfalls = [], dip, stop, queue }) =>
    shortfalls.some((shortfall) => isOpen(shortfall, queue)) ||
    Boolean(dip?.followsChange) ||
    (dip !== undefined && admitsUnnamed(queue.policy)) ||
    (stop !== undefined && queue.policy !== undefined),
});
