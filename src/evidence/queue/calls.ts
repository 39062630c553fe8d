import type { QueueAddress } from '../../aws/address.ts';
import { allPages } from '../../aws/paging.ts';
import type { Aws, CallOptions } from '../../aws/session.ts';
import { UserError } from '../../output/errors.ts';
import type { Attributes, MoveTask } from '../snapshot/schema.ts';

type RawAttributes = Record<string, string | undefined>;

/** A queue's settings and live counts, and the ARN that SQS itself gives it. */
export async function readAttributes(aws: Aws, queue: QueueAddress, options?: CallOptions) {
  const reply = await aws.read('GetQueueAttributes', { QueueUrl: queue.url, AttributeNames: ['All'] }, options);
  const raw: RawAttributes = reply.Attributes ?? {};
  return { arn: raw.QueueArn || queue.arn, attributes: parseAttributes(raw, queue.name) };
}

function parseAttributes(raw: RawAttributes, queueName: string): Attributes {
  const unreadable = (name: string) => new UserError(`SQS gave no readable ${name} for ${queueName}.`);
  const optional = (name: string) => (/^\d+(\.\d+)?$/.test(raw[name] ?? '') ? Number(raw[name]) : undefined);
  const required = (name: string) => {
    const value = optional(name);
    if (value === undefined) throw unreadable(name);
    return value;
  };
  const json = <Shape>(name: string): Partial<Shape> | undefined => {
    try {
      return raw[name] ? JSON.parse(raw[name]) : undefined;
    } catch {
      throw unreadable(name);
    }
  };
  // AWS gives maxReceiveCount as a number, and emulators as a string.
  const redrive = json<{ deadLetterTargetArn: string; maxReceiveCount: number | string }>('RedrivePolicy');
  if (redrive?.deadLetterTargetArn && !(Number(redrive.maxReceiveCount) > 0)) throw unreadable('RedrivePolicy');
  const allow = json<{ redrivePermission: string; sourceQueueArns: string[] }>('RedriveAllowPolicy');
  return {
    waiting: required('ApproximateNumberOfMessages'),
    inFlight: required('ApproximateNumberOfMessagesNotVisible'),
    delayed: optional('ApproximateNumberOfMessagesDelayed') ?? 0,
    createdAt: optional('CreatedTimestamp'),
    modifiedAt: optional('LastModifiedTimestamp'),
    visibilitySeconds: required('VisibilityTimeout'),
    retentionSeconds: required('MessageRetentionPeriod'),
    delaySeconds: optional('DelaySeconds') ?? 0,
    waitTimeSeconds: optional('ReceiveMessageWaitTimeSeconds') ?? 0,
    maxMessageBytes: optional('MaximumMessageSize'),
    sqsManagedEncryption: raw.SqsManagedSseEnabled === 'true',
    kmsKeyId: raw.KmsMasterKeyId || undefined,
    contentBasedDeduplication: raw.ContentBasedDeduplication === 'true' || undefined,
    redrive: redrive?.deadLetterTargetArn
      ? { dlqArn: redrive.deadLetterTargetArn, maxReceives: Number(redrive.maxReceiveCount) }
      : undefined,
    redriveAllow: allow?.redrivePermission
      ? { permission: allow.redrivePermission, sourceArns: allow.sourceQueueArns ?? [] }
      : undefined,
    policy: raw.Policy || undefined,
  };
}

export async function readTags(aws: Aws, queue: QueueAddress, options?: CallOptions): Promise<Record<string, string>> {
  return (await aws.read('ListQueueTags', { QueueUrl: queue.url }, options)).Tags ?? {};
}

export async function readSourceNames(aws: Aws, dlq: QueueAddress, options?: CallOptions): Promise<string[]> {
  const urls = await allPages(async (NextToken) => {
    const page = await aws.read(
      'ListDeadLetterSourceQueues',
      { QueueUrl: dlq.url, MaxResults: 1000, NextToken },
      options,
    );
    return [page.queueUrls, page.NextToken];
  });
  return urls.map((url) => url.slice(url.lastIndexOf('/') + 1));
}

export async function readMoveTasks(aws: Aws, dlq: QueueAddress, options?: CallOptions): Promise<MoveTask[]> {
  const { Results = [] } = await aws.read('ListMessageMoveTasks', { SourceArn: dlq.arn, MaxResults: 10 }, options);
  return Results.map((task) => ({
    status: task.Status ?? 'UNKNOWN',
    startedAt: Math.floor((task.StartedTimestamp ?? 0) / 1000),
    moved: task.ApproximateNumberOfMessagesMoved ?? 0,
    toMove: task.ApproximateNumberOfMessagesToMove,
    perSecond: task.MaxNumberOfMessagesPerSecond,
    destinationArn: task.DestinationArn,
    failureReason: task.FailureReason,
  })).sort((a, b) => b.startedAt - a.startedAt);
}
