import { failedAs } from '../../../aws/failure.ts';
import type { Output } from '../../../aws/operations.ts';
import { allPages } from '../../../aws/paging.ts';
import { mask } from '../../../output/mask.ts';
import { parseFields, textAt } from '../../logs/json.ts';
import type { Job } from '../../reading/job.ts';
import type { ProducerAddress } from '../address.ts';
import type { Link } from '../schema.ts';

/** Another subscriber's endpoint is an address or a URL with a token in it, so only a queue's is kept. */
export interface Subscription {
  arn: string;
  topicArn: string;
  queueArn: string | undefined;
}

type Listed = NonNullable<Output<'ListSubscriptions'>['Subscriptions']>;

/** SNS lists one that was removed for a while longer, under the word `Deleted`. */
const subscriptionsIn = (listed: Listed = []): Subscription[] =>
  listed
    .filter(({ SubscriptionArn }) => SubscriptionArn !== 'Deleted')
    .map(({ SubscriptionArn: arn = '', TopicArn: topicArn = '', Protocol, Endpoint }) => {
      return { arn, topicArn, queueArn: Protocol === 'sqs' ? Endpoint : undefined };
    });

/** Those that this account owns in the queue's region. No call finds a subscription by its endpoint. */
export const listSubscriptions = ({ aws }: Job, signal: AbortSignal): Promise<Subscription[]> =>
  allPages(async (NextToken) => {
    const page = await aws.read('ListSubscriptions', { NextToken }, { signal });
    return [subscriptionsIn(page.Subscriptions), page.NextToken];
  });

export async function readSubscription(job: Job, topic: ProducerAddress, signal: AbortSignal): Promise<Link> {
  const { aws, queue } = job;
  const options = { signal, region: topic.region };
  const all = await allPages(async (NextToken) => {
    const page = await aws.read('ListSubscriptionsByTopic', { TopicArn: topic.arn, NextToken }, options);
    return [subscriptionsIn(page.Subscriptions), page.NextToken];
  }).catch((error: unknown) => {
    if (!failedAs(error, 'not-found')) throw error;
  });
  if (!all) return { state: 'deleted', others: 0 };

  const own = all.filter(({ queueArn }) => queueArn === queue.arn);
  const others = all.length - own.length;
  // Until it is confirmed, a subscription has a word in the place of its ARN.
  const subscriptionArn = own.find(({ arn }) => arn.startsWith('arn:'))?.arn;
  if (!subscriptionArn) return { state: own.length > 0 ? 'unconfirmed' : 'absent', others };

  const input = { SubscriptionArn: subscriptionArn };
  const { Attributes: set = {} } = await aws.read('GetSubscriptionAttributes', input, options);
  const filter = JSON.stringify(parseFields(set.FilterPolicy?.trim() ?? '') ?? {});
  return {
    state: set.PendingConfirmation === 'true' ? 'unconfirmed' : 'connected',
    others,
    subscriptionArn,
    filter: filter === '{}' ? undefined : mask(filter),
    filtersBody: set.FilterPolicyScope === 'MessageBody',
    isRaw: set.RawMessageDelivery === 'true',
    dlqArn: textAt(parseFields(set.RedrivePolicy?.trim() ?? '') ?? {}, 'deadLetterTargetArn'),
  };
}
