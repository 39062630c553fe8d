import { type LocatedQueue, locateQueue, QueueNotFound } from '../aws/locate.ts';
import type { Reference } from '../aws/reference.ts';
import type { Aws } from '../aws/session.ts';
import { dataOf, whyMissing } from '../snapshot/part.ts';
import type { Snapshot } from '../snapshot/schema.ts';
import { UserError } from '../text/errors.ts';
import { list } from '../text/words.ts';
import { readAlarms } from './alarms.ts';
import { attempt } from './attempt.ts';
import { directLookups } from './lookups.ts';
import { collect } from './snapshots.ts';

/** Alarms only lead to advice, and listing thousands takes seconds that someone who was paged does not have. */
const ALARM_PATIENCE_MS = 2000;

/** The queue that was named or, failing that, the one that an alarm of that name watches. */
export async function locateQueueOrAlarm(aws: Aws, reference: Reference): Promise<LocatedQueue> {
  try {
    return await locateQueue(aws, reference);
  } catch (error) {
    if (!(error instanceof QueueNotFound) || (reference.kind === 'queue' && reference.account)) throw error;
    const [alarm] = dataOf(await attempt(readAlarms(aws, { AlarmNames: [reference.name] }))) ?? [];
    const onQueues = alarm?.watches.filter(({ metric }) => /^(Approximate|NumberOf|SentMessageSize)/.test(metric));
    const names = [...new Set(onQueues?.map(({ subject }) => subject))];
    if (names.length > 1) {
      throw new UserError(`The alarm ${reference.name} watches ${list(names)}.`, 'Diagnose one of them by name.');
    }
    if (names[0]) return locateQueue(aws, { kind: 'queue', name: names[0], account: reference.account });
    if (reference.kind === 'queue') throw error;
    throw new UserError(
      `${reference.name} is no queue name, and no alarm of that name on a queue was found in ${aws.region}.`,
      'A queue name has only letters, digits, - and _. Check it, and --region and --profile.',
    );
  }
}

/** One queue's snapshot, within the timeout. It fails only if the queue's own attributes cannot be read. */
export async function snapshotOf(
  aws: Aws,
  queue: LocatedQueue,
  { windowSeconds, allAlarms = false }: { windowSeconds?: number | undefined; allAlarms?: boolean | undefined } = {},
): Promise<Snapshot> {
  const signal = AbortSignal.timeout(Math.ceil(aws.timeoutSeconds * 1000));
  const { alarms } = directLookups(aws, { signal: allAlarms ? signal : AbortSignal.timeout(ALARM_PATIENCE_MS) });
  const lookups = { ...directLookups(aws, { signal }), alarms };
  const [snapshot] = (await collect(aws, [queue], { signal, windowSeconds, lookups })) as [Snapshot];
  const missing = whyMissing(snapshot.queue.attributes);
  if (!missing) return snapshot;
  const hint = missing.cause === 'denied' ? 'Run "sqs-triage permissions" for the policy.' : 'Try again, with --debug.';
  throw new UserError(`Could not read the queue ${queue.name}: ${missing.reason}`, hint);
}
