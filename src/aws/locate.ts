import type { QueueAddress } from '../snapshot/address.ts';
import { UserError } from '../text/errors.ts';
import { nearMatches } from '../text/suggest.ts';
import { list } from '../text/words.ts';
import { failedAs } from './failure.ts';
import { allPages } from './paging.ts';
import type { Reference } from './reference.ts';
import type { Aws, CallOptions } from './session.ts';

export interface LocatedQueue extends QueueAddress {
  /** Known to be in the caller's account, where the metrics, alarms and mappings in reach are. */
  own: boolean;
}

const PARTITIONS: [prefix: string, partition: string][] = [
  ['cn-', 'aws-cn'],
  ['us-gov-', 'aws-us-gov'],
  ['eusc-', 'aws-eusc'],
  ['us-iso-', 'aws-iso'],
  ['us-isob-', 'aws-iso-b'],
  ['eu-isoe-', 'aws-iso-e'],
  ['us-isof-', 'aws-iso-f'],
];

/** The address behind a queue URL. Its ARN is a guess, until the queue's attributes confirm it. */
export function queueAt(url: string, region: string, own = true): LocatedQueue {
  const [account, name = ''] = url.split('/').slice(-2);
  const partition = PARTITIONS.find(([prefix]) => region.startsWith(prefix))?.[1] ?? 'aws';
  return { name, url, arn: `arn:${partition}:sqs:${region}:${account}:${name}`, own };
}

/** Without `MaxResults`, SQS stops at 1,000 queues and does not say so. */
export function listQueueUrls(aws: Aws, prefix?: string, options?: CallOptions): Promise<string[]> {
  return allPages(async (NextToken) => {
    const page = await aws.read('ListQueues', { QueueNamePrefix: prefix, MaxResults: 1000, NextToken }, options);
    return [page.QueueUrls, page.NextToken];
  });
}

export class QueueNotFound extends UserError {}

/** Finds exactly the queue that was named, in one round trip. Near matches only ever go into the error. */
export async function locateQueue(aws: Aws, reference: Reference, options?: CallOptions): Promise<LocatedQueue> {
  const { name, account } = reference;
  if (reference.kind === 'alarm') throw await notFound(aws, reference, options);
  const urlIn = async (QueueOwnerAWSAccountId?: string) => {
    const { QueueUrl } = await aws.read('GetQueueUrl', { QueueName: name, QueueOwnerAWSAccountId }, options);
    if (!QueueUrl) throw new UserError(`AWS gave no URL for ${name}.`, 'Check that the endpoint is an SQS endpoint.');
    return QueueUrl;
  };
  const [mine, theirs] = await Promise.allSettled([urlIn(), account && urlIn(account)]);
  const inNamedAccount = (url: string) => !account || url.split('/').at(-2) === account;
  if (mine.status === 'fulfilled' && inNamedAccount(mine.value)) return queueAt(mine.value, aws.region);
  if (theirs.status === 'fulfilled' && theirs.value && inNamedAccount(theirs.value)) {
    return queueAt(theirs.value, aws.region, false);
  }

  const error: unknown = theirs.status === 'rejected' ? theirs.reason : mine.status === 'rejected' && mine.reason;
  if (error && !failedAs(error, 'not-found', 'denied')) throw error;
  // A queue's policy may grant GetQueueAttributes and not GetQueueUrl.
  if (failedAs(error, 'denied')) {
    if (reference.url) return queueAt(reference.url, aws.region, false);
    throw error;
  }
  throw await notFound(aws, reference, options);
}

async function notFound(aws: Aws, { name, account }: Reference, options?: CallOptions): Promise<QueueNotFound> {
  const urls = await listQueueUrls(aws, undefined, options).catch(() => []);
  const near = nearMatches(
    name,
    urls.map((url) => queueAt(url, aws.region).name),
  ).filter((other) => other !== name);
  const place = `${account ? `account ${account}, ` : ''}${aws.region}`;
  const identity = aws.profile ? `profile ${aws.profile}` : 'the default credentials';
  return new QueueNotFound(
    `No queue named ${name} was found in ${place}, with ${identity}.`,
    near.length > 0
      ? `Did you mean ${list(near, 'or')}?`
      : 'Check --region and --profile. SQS gives the same answer for a queue that you may not see.',
  );
}
