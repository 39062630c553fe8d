import { isFifo, type QueueAddress } from '../../aws/address.ts';
import type { WritableAws } from '../../aws/session.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import type { Context, Proposal, Result } from '../../guard/action.ts';
import { redriveStep } from '../../guard/move-task.ts';
import { attributesOf } from '../../guard/preflight.ts';
import { readActivity } from '../../guard/scans/activity.ts';
import {
  consumersUnchecked,
  releaseRefusals,
  selectionRefusals,
  taskRefusals,
  whereRefusals,
} from '../../guard/scans/refusals.ts';
import { runScan, secondsFor, whereFlag } from '../../guard/scans/run.ts';
import { startSending } from '../../guard/scans/sending.ts';
import { planArrival } from '../../guard/sending/destination.ts';
import { type RateChoice, rateFlag } from '../../guard/sending/rate.ts';
import type { Message } from '../../messages/message.ts';
import type { Where } from '../../messages/where.ts';
import { queueArgument } from '../../output/shell.ts';
import { count, list, plural } from '../../output/words.ts';

/** More than other scans use. Only a high rate needs them all, and it trades memory for speed. */
const MOST_POLLS = 16;

export interface ClientMove {
  /** A snapshot of the queue that the messages leave. */
  dlq: Snapshot;
  /** A snapshot of each queue that they may go to. The caller has checked that none is the DLQ, or of another type. */
  destinations: Snapshot[];
  /** The one destination was named with `--to`. Otherwise each message returns to the queue that it came from. */
  named: boolean;
  /** Takes only the dead letters of this queue. */
  source?: QueueAddress | undefined;
  /** From `parseWhere`. */
  where?: Where | undefined;
  limit?: number | undefined;
  rate: RateChoice;
}

/** A redrive that this machine carries out, for what AWS's task cannot do: send, confirm, then delete. */
export async function proposeClientMove(move: ClientMove): Promise<Proposal> {
  const { dlq, destinations, source, where, limit = Infinity } = move;
  const { queue } = dlq;
  const { waiting } = attributesOf(queue);
  const messages = Math.min(waiting, limit);
  const arrival = await planArrival(destinations, messages, move.rate);
  const selects = Boolean(where) || (Boolean(source) && isShared(dlq));
  const which = `${limit < Infinity ? `up to ${count(limit)} of ` : ''}the messages of ${queue.name}`;
  const conditions = [
    ...(source && isShared(dlq) ? [`that came from ${source.name}`] : []),
    ...(where ? [`where ${where.text}`] : []),
  ];
  const releases = selects || isFifo(queue) ? releaseRefusals(dlq, await readActivity(dlq)) : [];
  const refusals = [
    ...whereRefusals(where),
    ...taskRefusals(dlq),
    ...releases.filter(({ id }) => selects || id !== 'spends-receives'),
    ...(isFifo(queue) ? consumersUnchecked(dlq) : []),
    ...(selects ? selectionRefusals(dlq) : []),
    ...arrival.refusals,
  ];
  return {
    plan: {
      action: 'redrive',
      summary: `Move ${[which, ...conditions].join(' ')} to ${namesOf(destinations)}.`,
      queue,
      messages,
      seconds: Math.max(arrival.seconds ?? 0, secondsFor(messages, queue)),
      notes: [
        'They pass through this machine, and each is deleted only once its copy is confirmed. Ctrl-C stops it.',
        ...(selects ? ['That size is the most it can be. The others are hidden until the end, then released.'] : []),
        ...(selects && isFifo(queue) ? ['A FIFO group stops at its first message that stays.'] : []),
        ...arrival.notes,
      ],
    },
    refusals,
    consent: 'yes',
    apply: (context) => carryOut(context, move, arrival.perSecond, selects),
  };
}

/** The flags that keep a suggested redrive as narrow and as gentle as the one that was typed. */
export const moveFlags = ({ where, limit, rate }: Pick<ClientMove, 'where' | 'limit' | 'rate'>): string[] => [
  ...whereFlag(where),
  ...(limit ? ['--limit', String(limit)] : []),
  ...rateFlag(rate),
];

const namesOf = (destinations: Snapshot[]) => list(destinations.map(({ queue }) => queue.name));

/** A DLQ whose sources cannot be listed may have any number. */
const isShared = ({ queue }: Snapshot) => (dataOf(queue.sourceNames)?.length ?? Infinity) > 1;

/** The ARN of the queue that a message goes to, if it goes anywhere. */
function destinationOf({ dlq, destinations, named, source }: ClientMove, { system }: Message): string | undefined {
  const [first] = destinations;
  // A message that was sent straight to the DLQ has no source. With only one to choose from, that is no guess.
  const origin = system.DeadLetterQueueSourceArn ?? (isShared(dlq) ? undefined : (source ?? first?.queue)?.arn);
  if (source && origin !== source.arn) return undefined;
  return named ? first?.queue.arn : origin;
}

async function carryOut(
  context: Context<WritableAws>,
  move: ClientMove,
  perSecond: number,
  selects: boolean,
): Promise<Result> {
  const { dlq, destinations, named, source, where, limit, rate } = move;
  // AWS's own task does the same: a retry is dropped, and messages with equal bodies are not.
  const { sinks, halt, end } = startSending(context, destinations, ({ id }) => id);
  const sinkFor = (message: Message) => sinks.get(destinationOf(move, message) ?? '');
  let homeless = 0;
  const scan = await runScan(context, dlq, {
    doing: 'Moving',
    sink: (message) => sinkFor(message)?.(message) ?? Promise.reject(new Error('A message has no destination.')),
    deletes: true,
    selects,
    where,
    eligible(message) {
      const eligible = sinkFor(message) !== undefined;
      if (!eligible && !(source && message.system.DeadLetterQueueSourceArn)) homeless += 1;
      return eligible;
    },
    limit,
    perSecond,
    mostPolls: MOST_POLLS,
    halt,
    countsOf: ({ seen, copied, finished }) => ({ scanned: seen, moved: copied, deleted: finished }),
  }).catch((error) => {
    end(0);
    throw error;
  });

  const { name } = dlq.queue;
  const { notes, next } = end(scan.copied);
  const flags = [
    ...(named ? destinations.flatMap(({ queue }) => ['--to', queueArgument(queue)]) : []),
    ...moveFlags({ where, rate, limit: limit && limit - scan.copied }),
  ];
  const again = redriveStep(`The rest are still in ${name}. To go on:`, source ?? dlq.queue, ...flags);
  const others = selects ? ` The other ${count(scan.seen - scan.copied)} that were looked at stay.` : '';
  const stray = `${plural(homeless, 'message')} did not come from ${source?.name ?? namesOf(destinations)}, as far as SQS says, and stayed. "redrive ${name} --to QUEUE" moves any message.`;
  return scan.result(`Moved ${plural(scan.copied, 'message')} from ${name} to ${namesOf(destinations)}.${others}`, {
    again: scan.copied === limit ? undefined : again,
    notes: [...(homeless > 0 ? [stray] : []), ...notes],
    next,
  });
}
