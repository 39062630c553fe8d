import { parseArn } from '../../aws/address.ts';
import { failedAs } from '../../aws/failure.ts';
import { type LocatedQueue, locateQueue, QueueNotFound } from '../../aws/locate.ts';
import type { Reference } from '../../aws/reference.ts';
import type { Aws, CallOptions } from '../../aws/session.ts';
import { readAlarms } from '../../evidence/alarms/calls.ts';
import { readMappings } from '../../evidence/lambda/calls.ts';
import type { Alarm } from '../../evidence/snapshot/schema.ts';
import { UserError } from '../../output/errors.ts';
import { list } from '../../output/words.ts';

/** The queues that an alarm watches or, if it watches a function, those that feed the function. */
async function queuesBehind(aws: Aws, { watches }: Alarm, options?: CallOptions): Promise<string[]> {
  const onQueues = watches.filter(({ metric }) => /^(Approximate|NumberOf|SentMessageSize)/.test(metric));
  if (onQueues.length > 0) return onQueues.map(({ subject }) => subject);
  const lists = await Promise.all(watches.map(({ subject }) => readMappings(aws, { FunctionName: subject }, options)));
  const sources = lists.flat().map(({ sourceArn }) => parseArn(sourceArn));
  return sources.filter(({ service }) => service === 'sqs').map(({ resource }) => resource);
}

/** The queue that was named or, failing that, the one behind an alarm of that name. */
export async function locateQueueOrAlarm(aws: Aws, reference: Reference, options?: CallOptions): Promise<LocatedQueue> {
  const { kind, name, account } = reference;
  let noQueue: QueueNotFound | undefined;
  try {
    if (kind === 'queue') return await locateQueue(aws, reference, options);
  } catch (error) {
    if (!(error instanceof QueueNotFound) || account) throw error;
    noQueue = error;
  }

  const [alarm] = await readAlarms(aws, { AlarmNames: [name] }, options).catch((error) => {
    if (noQueue || failedAs(error, 'rejected')) return [];
    throw error;
  });
  const [only, ...others] = new Set(alarm && (await queuesBehind(aws, alarm, options)));
  if (!only) {
    throw (
      noQueue ??
      new UserError(
        `${name} is no queue name, and no alarm of that name on a queue was found in ${aws.region}.`,
        'A queue name has only letters, digits, - and _. Check it, --region and --profile.',
      )
    );
  }
  if (others.length > 0) {
    throw new UserError(`The alarm ${name} watches ${list([only, ...others])}.`, 'Diagnose one of them by name.');
  }
  return locateQueue(aws, { kind: 'queue', name: only, account }, options);
}
