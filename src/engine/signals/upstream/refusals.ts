import { maySend } from '../../../evidence/upstream/access.ts';
import { PRINCIPALS } from '../../../evidence/upstream/address.ts';
import type { QueueKey } from '../key.ts';
import { type Queue, usesAwsManagedKey } from '../queue.ts';
import type { Feed } from './feeds.ts';

export type Refusal = 'denied' | 'unlisted' | 'aws-key' | 'key-policy' | 'no-group-id' | 'no-deduplication';

/** The setting that turns a producer away, where one is known to. */
export function refusalOf(feed: Feed, queue: Queue, key: QueueKey | undefined): Refusal | undefined {
  const { kind, link } = feed;
  if (kind === 'rule' && queue.fifo && link?.hasGroupId === false) return 'no-group-id';
  if (kind === 'rule' && queue.fifo && queue.contentBasedDeduplication === false) return 'no-deduplication';
  // A role needs nothing of the queue's policy and can use AWS's key, and only the rule's target shows one.
  if (link?.roleArn) return undefined;
  const decision = maySend(queue, feed);
  if (decision !== 'allowed') return decision;
  if (usesAwsManagedKey(queue) || key?.isAwsManaged) return 'aws-key';
  return key?.refuses?.includes(PRINCIPALS[kind]) ? 'key-policy' : undefined;
}
