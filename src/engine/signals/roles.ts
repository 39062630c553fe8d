import { dataOf } from '../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { shareOf } from '../stats/series.ts';
import type { Context } from './context.ts';

/** `presumed`: SNS, EventBridge and Lambda name their DLQs where this tool does not look. */
export type Role = 'work' | 'dlq' | 'presumed-dlq';

const DLQ_NAME = /dlq|dead[-_]?letter|(^|[-_])(dl|dead|poison|failed|failures?|errors?)(\.fifo)?$/i;
/** Someone looking at dead letters polls in a few hours of the week. A consumer polls in most. */
const OCCASIONAL_SHARE = 0.05;
const SPORADIC_SHARE = 0.1;

export function readRole(snapshot: Snapshot, { queue, hours, minutes }: Context): Role {
  const { tags, sourceNames } = snapshot.queue;
  if (dataOf(sourceNames)?.length || dataOf(tags)?.role?.trim().toLowerCase() === 'dlq') return 'dlq';
  if (dataOf(snapshot.consumers)?.some(({ state }) => state !== 'Disabled')) return 'work';

  const polled = ({ polls }: { polls: number }) => polls > 0;
  const polledShare = hours.length >= 24 ? shareOf(hours, polled) : shareOf(minutes, polled);
  const consumedNow = shareOf(minutes.slice(-30), polled) > 0.5;
  if (DLQ_NAME.test(queue.name)) return polledShare <= OCCASIONAL_SHARE && !consumedNow ? 'presumed-dlq' : 'work';
  const neverPolled = hours.length >= 24 && polledShare === 0 && !minutes.some(polled);
  const sporadic =
    shareOf(hours, ({ sent }) => sent > 0) <= SPORADIC_SHARE &&
    shareOf(minutes.slice(-30), ({ sent }) => sent > 0) < 0.5;
  const hasMappings = Boolean(dataOf(snapshot.consumers)?.length);
  return neverPolled && sporadic && queue.held > 0 && !queue.redrive && !hasMappings ? 'presumed-dlq' : 'work';
}
