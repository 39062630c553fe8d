import { AwsError, page } from './errors.js';

const LIST_LIMIT = 1000;
const OPTIONAL_ATTRIBUTES = [
  'All',
  'Policy',
  'RedrivePolicy',
  'RedriveAllowPolicy',
  'KmsMasterKeyId',
  'KmsDataKeyReusePeriodSeconds',
  'FifoQueue',
  'ContentBasedDeduplication',
  'DeduplicationScope',
  'FifoThroughputLimit',
];

/** The read calls of SQS. */
export function sqsApi(world, { epoch }) {
  const urlOf = (queue) => queue.url;
  const find = (reference, separator) => {
    const queue = world.queues.get(String(reference).split(separator).at(-1));
    if (queue) return queue;
    throw new AwsError(
      400,
      'QueueDoesNotExist',
      'The specified queue does not exist.',
      'AWS.SimpleQueueService.NonExistentQueue',
    );
  };
  // Without MaxResults, SQS stops at 1,000 and sends no token.
  const list = (queues, { MaxResults, NextToken }) => {
    if (MaxResults < 1 || MaxResults > LIST_LIMIT)
      throw new AwsError(
        400,
        'InvalidParameterValueException',
        'MaxResults must be 1 to 1000.',
        'InvalidParameterValue',
      );
    const { items, next } = page(queues, NextToken, MaxResults ?? LIST_LIMIT);
    return { urls: items.map(urlOf), NextToken: MaxResults ? next : undefined };
  };

  return {
    GetQueueUrl: ({ QueueName, QueueOwnerAWSAccountId: owner = world.account }) => ({
      QueueUrl: urlOf(find(owner === world.account ? QueueName : '', '/')),
    }),
    GetQueueAttributes({ QueueUrl, AttributeNames = [] }) {
      const all = attributesOf(find(QueueUrl, '/'), epoch);
      const unknown = AttributeNames.find((name) => !(name in all) && !OPTIONAL_ATTRIBUTES.includes(name));
      if (unknown)
        throw new AwsError(400, 'InvalidAttributeName', `Unknown Attribute ${unknown}.`, 'InvalidAttributeName');
      return {
        Attributes: Object.fromEntries(
          Object.entries(all).filter(([name]) => AttributeNames.includes('All') || AttributeNames.includes(name)),
        ),
      };
    },
    ListQueues(input) {
      const { urls, NextToken } = list(
        [...world.queues.values()].filter(({ name }) => name.startsWith(input.QueueNamePrefix ?? '')),
        input,
      );
      return { QueueUrls: urls.length > 0 ? urls : undefined, NextToken };
    },
    ListDeadLetterSourceQueues(input) {
      const dlq = find(input.QueueUrl, '/');
      const { urls, NextToken } = list(
        [...world.queues.values()].filter((queue) => queue.dlq === dlq),
        input,
      );
      return { queueUrls: urls, NextToken };
    },
    ListQueueTags: ({ QueueUrl }) => ({ Tags: find(QueueUrl, '/').tags }),
    ListMessageMoveTasks({ SourceArn, MaxResults = 1 }) {
      const tasks = find(SourceArn, ':')
        .moveTasks.filter(({ startedAt }) => startedAt <= world.now)
        .slice(0, MaxResults)
        .map((task) => progressOf(task, world.now));
      return {
        Results: tasks.map(({ startedAt, ...task }) => ({
          ...task,
          SourceArn,
          StartedTimestamp: epoch(startedAt) * 1000,
        })),
      };
    },
  };
}

/** A case states how its move task ends. Until then, the task moves a message a second. */
function progressOf(task, now) {
  const moved = Math.floor(now - task.startedAt);
  return moved < task.ApproximateNumberOfMessagesMoved
    ? { ...task, Status: 'RUNNING', ApproximateNumberOfMessagesMoved: moved }
    : task;
}

function attributesOf(queue, epoch) {
  const target = queue.dlq?.arn ?? queue.deletedDlqArn;
  const attributes = {
    QueueArn: queue.arn,
    ApproximateNumberOfMessages: queue.counts.visible,
    ApproximateNumberOfMessagesNotVisible: queue.counts.inFlight,
    ApproximateNumberOfMessagesDelayed: queue.counts.delayed,
    CreatedTimestamp: epoch(0),
    LastModifiedTimestamp: epoch(queue.modifiedAt),
    VisibilityTimeout: queue.visibility,
    MaximumMessageSize: 1_048_576,
    MessageRetentionPeriod: queue.retention,
    DelaySeconds: queue.delay,
    ReceiveMessageWaitTimeSeconds: queue.waitTime,
    SqsManagedSseEnabled: !queue.attributes.KmsMasterKeyId,
    ...(target && {
      RedrivePolicy: JSON.stringify({ deadLetterTargetArn: target, maxReceiveCount: queue.maxReceives }),
    }),
    ...(queue.fifo && {
      FifoQueue: true,
      ContentBasedDeduplication: false,
      DeduplicationScope: 'queue',
      FifoThroughputLimit: 'perQueue',
    }),
    ...queue.attributes,
  };
  return Object.fromEntries(Object.entries(attributes).map(([name, value]) => [name, String(value)]));
}
