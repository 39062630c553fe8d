import { join, resolve } from 'node:path';
import { parseArn, type QueueAddress } from '../../aws/address.ts';
import type { WritableAws } from '../../aws/session.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { type Context, type Proposal, type Refusal, type Result, refuse } from '../../guard/action.ts';
import { attributesOf } from '../../guard/preflight.ts';
import { readActivity } from '../../guard/scans/activity.ts';
import { releaseRefusals, selectionRefusals, whereRefusals } from '../../guard/scans/refusals.ts';
import { haltOn, runScan, secondsFor, whereFlag } from '../../guard/scans/run.ts';
import { createArchive } from '../../messages/archive/writer.ts';
import { MOST_SEND_BYTES } from '../../messages/message.ts';
import type { Where } from '../../messages/where.ts';
import { queueArgument } from '../../output/shell.ts';
import { count, plural } from '../../output/words.ts';
import type { Step } from '../../steps/step.ts';
import { exists, freeBytesBeside, freePath, isFolder, size, usualMessageBytes } from './archive-file.ts';
import { purgeRefusals } from './plan.ts';

/** What a line holds beside the body: the ids, the ARN and the system attributes. */
const LINE_OVERHEAD_BYTES = 400;

export interface ArchiveRequest {
  file: string;
  where: Where | undefined;
}

const archiveStep = (text: string, queue: QueueAddress, path: string, where: Where | undefined): Step => ({
  text,
  command: ['purge', queueArgument(queue), '--archive', freePath(path), ...whereFlag(where)],
});

/** For `purge` with neither flag. */
export function askForChoice({ queue }: Snapshot, where: Where | undefined): Proposal {
  const keep = archiveStep('Keep a copy on this machine:', queue, `${queue.name}.jsonl`.replace(/^-+/, ''), where);
  const destroy = { text: 'Or destroy them for good:', command: ['purge', queueArgument(queue), '--no-archive'] };
  return refuse(
    { action: 'purge', summary: `Remove messages from ${queue.name}.`, queue, messages: attributesOf(queue).waiting },
    {
      id: 'archive-choice',
      reason: 'Say what becomes of the messages. There is no default: a copy puts payloads on this machine.',
      next: where ? [keep] : [keep, destroy],
    },
  );
}

/** `purge --archive`: each message is flushed to the file, and only then deleted. */
export async function proposeArchive(snapshot: Snapshot, context: Context, request: ArchiveRequest): Promise<Proposal> {
  const { queue } = snapshot;
  const { where } = request;
  const path = resolve(request.file);
  const { waiting, inFlight, delayed, redrive, maxMessageBytes = MOST_SEND_BYTES } = attributesOf(queue);
  const [activity, usualBytes, freeBytes] = await Promise.all([
    readActivity(snapshot),
    usualMessageBytes(snapshot, context),
    freeBytesBeside(path),
  ]);
  const bytes = waiting * ((usualBytes ?? maxMessageBytes) + LINE_OVERHEAD_BYTES);
  const estimate = usualBytes
    ? `${where ? 'up to ' : ''}about ${size(bytes)}`
    : `about ${size(waiting * (1000 + LINE_OVERHEAD_BYTES))} if messages are 1 KB each, and at most ${size(bytes)}`;

  const refusals: Refusal[] = [
    ...purgeRefusals(snapshot, activity),
    ...(where ? [...whereRefusals(where), ...releaseRefusals(snapshot, activity), ...selectionRefusals(snapshot)] : []),
  ];
  if (exists(path)) {
    const next = [
      archiveStep('Use a new name:', queue, isFolder(path) ? join(path, `${queue.name}.jsonl`) : path, where),
    ];
    refusals.unshift({ id: 'file-exists', kind: 'final', reason: `${path} exists, and is never overwritten.`, next });
  }
  if (usualBytes && !where && bytes > freeBytes) {
    const reason = `The archive would be about ${size(bytes)}, and its disk has ${size(freeBytes)} free.`;
    refusals.push({ id: 'disk-space', reason, next: [{ text: 'Name a file on another disk.' }] });
  }
  const dlqName = redrive && parseArn(redrive.dlqArn).resource;
  return {
    plan: {
      action: 'purge',
      summary: `Copy ${where ? `the messages of ${queue.name} where ${where.text}` : `the messages of ${queue.name}`} to a file, then delete them.`,
      queue,
      messages: waiting,
      seconds: secondsFor(waiting, queue),
      notes: [
        `The archive is ${path}, ${estimate}.`,
        'It will be the only copy. It is not encrypted, and only you can read it.',
        `Messages in flight (${count(inFlight)}), delayed (${count(delayed)}) or sent from now on stay in the queue.`,
        ...(where ? ['Those that do not match are hidden until the end, then released.'] : []),
        ...(dlqName ? [`A message that has used up its receives goes to ${dlqName} instead.`] : []),
      ],
      undo: { text: 'Send them back, with new ids:', command: ['restore', path] },
    },
    refusals,
    consent: 'name',
    apply: (applying) => drain(applying, snapshot, path, where),
  };
}

async function drain(
  context: Context<WritableAws>,
  snapshot: Snapshot,
  path: string,
  where: Where | undefined,
): Promise<Result> {
  const { queue } = snapshot;
  const archive = await createArchive(path, queue.arn);
  let bytes = 0;
  const scan = await runScan(context, snapshot, {
    doing: 'Archiving',
    sink: archive.sink,
    deletes: true,
    where,
    halt: haltOn(context.signal),
    countsOf: ({ seen, copied, finished }) => ({ scanned: seen, archived: copied, deleted: finished }),
  }).finally(async () => {
    bytes = await archive.close();
  });

  const { copied, finished, seen } = scan;
  const deleted = finished === copied ? 'them' : count(finished);
  const done =
    copied > 0
      ? `Archived ${plural(copied, 'message')} to ${path} (${size(bytes)}), and deleted ${deleted} from ${queue.name}.`
      : `Nothing was archived or deleted${where ? `, of ${plural(seen, 'message')} looked at` : ''}, so there is no file.`;
  return scan.result(done, {
    again: archiveStep(`The rest are still in ${queue.name}. To go on:`, queue, path, where),
    notes: where && copied > 0 ? [`The other ${count(seen - copied)} that were looked at stay.`] : [],
    next: copied > 0 ? [{ text: 'To send them back:', command: ['restore', path] }] : [],
  });
}
