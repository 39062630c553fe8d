import { isFifo, type QueueAddress, siblingOf } from '../aws/address.ts';
import { queueArgument } from '../output/shell.ts';
import { Expression, jsonencode, label, resource } from './hcl.ts';
import { ADVISED_RECEIVES, dlqNameFor, MAX_RETENTION_SECONDS, setRedrivePolicy } from './queue.ts';
import type { Step } from './step.ts';

/** A source queue, with the key that encrypts it if it has one. */
type Source = QueueAddress & { kmsKeyId?: string | undefined };

/** A new DLQ's settings. Our command, the AWS CLI's and Terraform's all come from this. */
function settingsFor(source: Source) {
  const allowPolicy = { redrivePermission: 'byQueue', sourceQueueArns: [source.arn] };
  return [
    ...(isFifo(source) ? [{ sqs: 'FifoQueue', terraform: 'fifo_queue', value: true }] : []),
    { sqs: 'MessageRetentionPeriod', terraform: 'message_retention_seconds', value: MAX_RETENTION_SECONDS },
    source.kmsKeyId
      ? { sqs: 'KmsMasterKeyId', terraform: 'kms_master_key_id', value: source.kmsKeyId }
      : { sqs: 'SqsManagedSseEnabled', terraform: 'sqs_managed_sse_enabled', value: true },
    // The source's ARN is written out: a reference to its resource would be a cycle.
    { sqs: 'RedriveAllowPolicy', terraform: 'redrive_allow_policy', value: allowPolicy },
  ];
}

/** As `CreateQueue` takes them. */
export const dlqAttributes = (source: Source): Record<string, string> =>
  Object.fromEntries(
    settingsFor(source).map(({ sqs, value }) => [
      sqs,
      typeof value === 'object' ? JSON.stringify(value) : String(value),
    ]),
  );

const receivesFlag = (count: number) => (count === ADVISED_RECEIVES ? [] : ['--max-receives', String(count)]);

/** Creates a DLQ, by default named after its source, and attaches it. */
export function attachDlq(source: Source, maxReceives = ADVISED_RECEIVES, name = dlqNameFor(source)): Step {
  const { aws: awsThen, sets } = setRedrivePolicy(source, siblingOf(name, source).arn, maxReceives);
  const settings = settingsFor(source).map(({ terraform, value }) => [
    terraform,
    typeof value === 'object' ? jsonencode(value) : value,
  ]);
  const policy = {
    deadLetterTargetArn: new Expression(`aws_sqs_queue.${label(name)}.arn`),
    maxReceiveCount: maxReceives,
  };
  const order = isFifo(source) ? ' This gives up order for a message that fails.' : '';
  return {
    text: `Attach a DLQ that keeps messages for 14 days.${order}`,
    command: ['attach-dlq', queueArgument(source), ...receivesFlag(maxReceives)],
    aws: ['sqs', 'create-queue', `--queue-name=${name}`, '--attributes', JSON.stringify(dlqAttributes(source))],
    ...(awsThen && sets && { awsThen, sets }),
    terraform: [
      resource('aws_sqs_queue', name, { name, ...Object.fromEntries(settings) }),
      resource('aws_sqs_queue', source.name, { redrive_policy: jsonencode(policy) }),
    ].join('\n'),
  };
}

export const attachExistingDlq = (queue: QueueAddress, dlq: QueueAddress, maxReceives: number): Step => ({
  ...setRedrivePolicy(queue, dlq.arn, maxReceives),
  text: `Make ${dlq.name} the DLQ of the queue too.`,
  command: ['attach-dlq', queueArgument(queue), `--dlq=${dlq.name}`, ...receivesFlag(maxReceives)],
});
