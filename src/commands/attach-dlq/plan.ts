import { isFifo, parseArn, type QueueAddress, siblingOf } from '../../aws/address.ts';
import { failedAs } from '../../aws/failure.ts';
import { locateQueue, QueueNotFound } from '../../aws/locate.ts';
import type { Reference } from '../../aws/reference.ts';
import type { WritableAws } from '../../aws/session.ts';
import { readAttributes } from '../../evidence/queue/calls.ts';
import { whyMissing } from '../../evidence/snapshot/part.ts';
import type { Attributes, Snapshot } from '../../evidence/snapshot/schema.ts';
import { type Context, final, nothingToDo, type Proposal, type Refusal, type Settled } from '../../guard/action.ts';
import { failingDeliveries, noMetricsNotes, signalsNow } from '../../guard/health.ts';
import { assertSameRegion, attributesOf, lambdaUnchecked, metricsUnchecked } from '../../guard/preflight.ts';
import {
  assertUnchanged,
  changeSetting,
  lostReply,
  poll,
  rest,
  SETTLING_SECONDS,
  unconfirmed,
} from '../../guard/verify.ts';
import { duration } from '../../output/durations.ts';
import { UserError } from '../../output/errors.ts';
import { queueArgument } from '../../output/shell.ts';
import { plural } from '../../output/words.ts';
import { Expression, jsonencode, label, resource } from '../../steps/hcl.ts';
import { peek } from '../../steps/messages.ts';
import {
  ADVISED_RECEIVES,
  allowSources,
  dlqNameFor,
  MOST_RETENTION_SECONDS,
  setRedrivePolicy,
  setRetention,
} from '../../steps/queue.ts';
import type { Step } from '../../steps/step.ts';

const ACTION = 'attach-dlq';
/** AWS asks for a second between creating a queue and using it. */
const CREATION_MS = 1000;

const SETTING = {
  name: 'RedrivePolicy',
  of: ({ redrive }: Attributes) =>
    redrive ? JSON.stringify({ deadLetterTargetArn: redrive.dlqArn, maxReceiveCount: redrive.maxReceives }) : '',
} as const;

export interface AttachOptions {
  dlq: Reference | undefined;
  maxReceives: number | undefined;
}

/** The DLQ to be. Without attributes it does not exist, and `hint` may name a near match. */
interface Target {
  dlq: QueueAddress;
  attributes?: Attributes;
  hint?: string | undefined;
}

export async function proposeDlq(
  snapshot: Snapshot,
  context: Context,
  options: AttachOptions,
): Promise<Proposal | Settled> {
  const { queue } = snapshot;
  const attributes = attributesOf(queue);
  const before = attributes.redrive;
  const name = snapshot.dlq?.name ?? dlqNameFor(queue);
  const target = await findTarget(context, queue, options.dlq ?? { kind: 'queue', name });
  const { dlq } = target;
  const after = { dlqArn: dlq.arn, maxReceives: options.maxReceives ?? before?.maxReceives ?? ADVISED_RECEIVES };
  const describe = (policy: Attributes['redrive']) =>
    policy ? `${parseArn(policy.dlqArn).resource} after ${plural(policy.maxReceives, 'receive')}` : 'none';
  if (target.attributes && describe(before) === describe(after)) {
    return nothingToDo(ACTION, queue, `${queue.name} already dead-letters to ${describe(after)}.`);
  }

  const creates = !target.attributes;
  // More receives into the same DLQ only hold messages back from it.
  const gentler = !creates && before?.dlqArn === dlq.arn && after.maxReceives > before.maxReceives;
  const health = [...failingDeliveries(snapshot), ...lambdaUnchecked(snapshot), ...metricsUnchecked(snapshot)];
  const shortLived = (target.attributes?.retentionSeconds ?? MOST_RETENTION_SECONDS) < MOST_RETENTION_SECONDS;
  const secondsToDlq = after.maxReceives * attributes.visibilitySeconds;
  const encryption = attributes.kmsKeyId ? 'encrypted with the same key' : 'encrypted by SQS';
  const notes = [
    creates && `${dlq.name} will keep messages for 14 days, ${encryption}, and admit only ${queue.name}.`,
    !gentler && 'Messages already past the count move on their next receive, good ones in their batch too.',
    !gentler && isFifo(queue) && 'Order is given up for a message that moves: its group goes on without it.',
    secondsToDlq >= attributes.retentionSeconds &&
      `A failing message would expire first: its receives take ${duration(secondsToDlq)}.`,
    shortLived && `${dlq.name} keeps messages for only ${duration(target.attributes?.retentionSeconds ?? 0)}.`,
  ].filter((note) => note !== false);
  return {
    plan: {
      action: ACTION,
      summary: `${creates ? `Create ${dlq.name}, and send` : 'Send'} messages that keep failing to ${creates ? 'it' : dlq.name}.`,
      queue,
      changes: [{ setting: 'DLQ', before: describe(before), after: describe(after) }],
      notes: [...notes, ...(gentler ? [] : noMetricsNotes(snapshot))],
      undo: before ? setRedrivePolicy(queue, before.dlqArn, before.maxReceives) : detach(queue),
      terraform: creates
        ? newDlqTerraform(queue, attributes, dlq, after.maxReceives)
        : setRedrivePolicy(queue, dlq.arn, after.maxReceives).terraform,
    },
    refusals: [
      ...judgeTarget(snapshot, target, options),
      ...(gentler ? [] : [...health, ...expiresOnArrival(snapshot, target)]),
    ],
    consent: 'yes',
    async apply(applying) {
      if (creates) {
        await assertUnchanged(applying, queue, SETTING, attributes);
        await create(applying, dlq, queue, attributes);
      }
      const stale = await changeSetting(applying, queue, SETTING, attributes, { redrive: after }).catch((error) => {
        if (!creates || !(error instanceof Error)) throw error;
        const hint = `To attach it, run attach-dlq again with --dlq ${dlq.name}.`;
        throw new UserError(`${dlq.name} was created, but may not be attached. ${error.message}`, hint);
      });
      return {
        outcome: 'done',
        summary: `${queue.name} now dead-letters to ${describe(after)}.`,
        notes: stale,
        next: [
          ...(shortLived ? [setRetention(dlq)] : []),
          { ...peek(dlq), text: 'When messages arrive, see what they share:' },
        ],
      };
    },
  };
}

async function findTarget({ aws }: Context, queue: QueueAddress, reference: Reference): Promise<Target> {
  assertSameRegion(reference, queue);
  const { account } = parseArn(queue.arn);
  if (reference.account && reference.account !== account) {
    throw new UserError(`${reference.name} is in another account.`, "A DLQ must be in its queue's account.");
  }
  try {
    const dlq = await locateQueue(aws, { ...reference, account });
    const { arn, attributes } = await readAttributes(aws, dlq);
    return { dlq: { ...dlq, arn }, attributes };
  } catch (error) {
    if (!(error instanceof QueueNotFound) || reference.kind !== 'queue') throw error;
    return { dlq: siblingOf(reference.name, queue), hint: error.hint };
  }
}

function judgeTarget(
  { queue, dlq: current }: Snapshot,
  { dlq, attributes, hint }: Target,
  options: AttachOptions,
): Refusal[] {
  const attached = current?.arn === dlq.arn;
  if (dlq.arn === queue.arn) return [final('same-queue', 'A queue cannot be its own DLQ.')];
  if (isFifo(dlq) !== isFifo(queue)) {
    return [final('type-mismatch', `${queue.name} needs a ${isFifo(queue) ? 'FIFO' : 'standard'} DLQ.`)];
  }
  if (attributes && !options.dlq && !attached) {
    const receives = options.maxReceives ? ['--max-receives', String(options.maxReceives)] : [];
    return [
      final('dlq-exists', `A queue named ${dlq.name} exists already, and may be someone else's.`, {
        text: 'If it is the one, attach it by name:',
        command: [ACTION, queueArgument(queue), '--dlq', queueArgument(dlq), ...receives],
      }),
    ];
  }
  const { permission = 'allowAll', sourceArns = [] } = attributes?.redriveAllow ?? {};
  if (permission !== 'allowAll' && !sourceArns.includes(queue.arn)) {
    const reason = `The redrive allow policy of ${dlq.name} does not admit ${queue.name}.`;
    return [final('dlq-not-allowed', reason, allowSources(dlq, [...sourceArns, queue.arn]))];
  }

  const refusals: Refusal[] = [];
  if (!attributes && options.dlq && !attached) {
    refusals.push({ id: 'dlq-not-found', reason: `No queue is named ${dlq.name}; forcing this creates it. ${hint}` });
  }
  if (current && !attached && whyMissing(current.attributes)?.cause !== 'not-found') {
    const reason = `${queue.name} has the DLQ ${current.name}. Its alarms would not see new dead letters, and its messages would stay behind.`;
    refusals.push({ id: 'replaces-dlq', reason });
  }
  if (attributes?.redrive?.dlqArn === queue.arn) {
    refusals.push({
      id: 'dlq-cycle',
      reason: `${dlq.name} dead-letters to ${queue.name}, so failures would go round.`,
    });
  }
  return refusals;
}

/** A standard DLQ counts its retention from the first send, so it drops at once a message that is older. */
function expiresOnArrival(snapshot: Snapshot, { dlq, attributes }: Target): Refusal[] {
  const { queue, age = { seconds: 0 } } = signalsNow(snapshot);
  if (!attributes || isFifo(queue) || queue.depth === 0 || age.seconds < attributes.retentionSeconds) return [];
  const reason = `${dlq.name} keeps messages for ${duration(attributes.retentionSeconds)} from their first send, and the oldest in ${queue.name} is ${duration(age.seconds)} old: it would expire on arrival.`;
  return [{ id: 'expires-in-dlq', reason, next: [setRetention(dlq)] }];
}

async function create({ aws, signal }: Context<WritableAws>, dlq: QueueAddress, source: QueueAddress, of: Attributes) {
  const Attributes = {
    MessageRetentionPeriod: String(MOST_RETENTION_SECONDS),
    RedriveAllowPolicy: JSON.stringify({ redrivePermission: 'byQueue', sourceQueueArns: [source.arn] }),
    ...(isFifo(source) && { FifoQueue: 'true' }),
    ...(of.kmsKeyId ? { KmsMasterKeyId: of.kmsKeyId } : { SqsManagedSseEnabled: 'true' }),
  };
  const lost = await lostReply(aws.write('CreateQueue', { QueueName: dlq.name, Attributes }));
  const exists = () =>
    readAttributes(aws, dlq, { signal }).catch((error) =>
      failedAs(error, 'not-found') ? false : Promise.reject(error),
    );
  if (lost && !(await poll(exists, SETTLING_SECONDS, signal).catch(() => false))) throw unconfirmed(lost);
  await rest(CREATION_MS, signal);
}

const detach = (queue: QueueAddress): Step => ({
  text: 'Detach it. The DLQ and its messages stay.',
  aws: ['sqs', 'set-queue-attributes', '--queue-url', queue.url, '--attributes', '{"RedrivePolicy":""}'],
});

function newDlqTerraform(queue: QueueAddress, { kmsKeyId }: Attributes, dlq: QueueAddress, maxReceiveCount: number) {
  const address = `aws_sqs_queue.${label(dlq.name)}`;
  return [
    `import {\n  to = ${address}\n  id = ${JSON.stringify(dlq.url)}\n}`,
    resource('aws_sqs_queue', dlq.name, {
      name: dlq.name,
      fifo_queue: isFifo(dlq) || undefined,
      kms_master_key_id: kmsKeyId,
      message_retention_seconds: MOST_RETENTION_SECONDS,
    }),
    resource('aws_sqs_queue', queue.name, {
      redrive_policy: jsonencode({ deadLetterTargetArn: new Expression(`${address}.arn`), maxReceiveCount }),
    }),
  ].join('\n');
}
