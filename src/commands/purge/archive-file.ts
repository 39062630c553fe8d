import { constants, lstatSync, statSync } from 'node:fs';
import { access, statfs } from 'node:fs/promises';
import { dirname, format, join, parse } from 'node:path';
import type { QueueAddress } from '../../aws/address.ts';
import { seriesReader } from '../../evidence/reading/series.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import type { Context, Result } from '../../guard/action.ts';
import { stateDirectory } from '../../guard/journal.ts';
import { createArchive } from '../../messages/archive/writer.ts';
import type { Sink } from '../../messages/pipeline.ts';
import { HOUR } from '../../output/durations.ts';
import { messageOf, UserError } from '../../output/errors.ts';
import { amount, plural } from '../../output/words.ts';

export function size(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${amount(bytes / 1000 ** power)} ${['bytes', 'KB', 'MB', 'GB', 'TB'][power]}`;
}

export const exists = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

export const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();

/** The path itself if it is free, else with `-2`, `-3` and so on before its extension. */
export function freePath(path: string): string {
  const { dir, name, ext } = parse(path);
  let candidate = path;
  for (let copy = 2; exists(candidate); copy += 1) candidate = format({ dir, name: `${name}-${copy}`, ext });
  return candidate;
}

export async function freeBytesBeside(path: string): Promise<number> {
  try {
    await access(`${dirname(path)}/.`, constants.W_OK);
    exists(path);
    const { bavail, bsize } = await statfs(dirname(path));
    return bavail * bsize;
  } catch (error) {
    throw new UserError(
      `Cannot create ${path}: ${messageOf(error)}.`,
      'Name a file in a folder that you can write to.',
    );
  }
}

/** Dead letters are not counted as sent, so a DLQ's come from the metrics of its sources. */
export async function usualMessageBytes(
  { queue, sources, hours }: Snapshot,
  { aws }: Context,
): Promise<number | undefined> {
  if ('missing' in queue.metrics) return undefined;
  const read = seriesReader(aws, hours, HOUR);
  const catalogue = { bytes: ['SentMessageSize', 'Average'] } as const;
  const parts = await Promise.all(
    [queue, ...sources].map(({ name }) =>
      read({ namespace: 'AWS/SQS', dimensions: { QueueName: name }, catalogue, names: ['bytes'] }),
    ),
  );
  const sizes = parts.flatMap((part) => dataOf(part)?.bytes ?? []).filter((bytes) => bytes !== null);
  return sizes.length > 0 ? sizes.reduce((sum, bytes) => sum + bytes) / sizes.length : undefined;
}

type Describe = (file: { path: string; bytes: number }) => Result;

/**
 * Gives `fill` the sink of a new archive, and closes it however that ends. `fill` gives the way to word its result,
 * since only then is it known where the messages are.
 */
export async function withArchive(
  path: string,
  queue: QueueAddress,
  fill: (sink: Sink) => Promise<Describe>,
): Promise<Result> {
  const archive = await createArchive(path, queue.arn);
  let archived = 0;
  const [filled] = await Promise.allSettled([
    fill(async (message) => {
      await archive.sink(message);
      archived += 1;
    }),
  ]);
  // Its folder may have gone with it, and its name is not taken again, as whatever removed it may do so again.
  const spares = [dirname(path), stateDirectory()].map((folder) => join(folder, `rescued-${Date.now()}.jsonl`));
  const { bytes, disturbed, rescuedTo } = await archive.close(spares);
  const fate = rescuedTo
    ? `All that had been written to it is saved in ${rescuedTo}.`
    : `The ${plural(archived, 'message')} written to it and deleted from ${queue.name} may be lost.`;
  if (filled.status === 'rejected') {
    throw disturbed ? new UserError(`${disturbed.message} ${fate}`, messageOf(filled.reason)) : filled.reason;
  }

  const result = filled.value({ path: rescuedTo ?? path, bytes });
  const remember = { ...result.remember, archive: rescuedTo ?? path, archived };
  if (!disturbed) return { ...result, remember };
  const notes = (result.notes ?? []).filter((note) => note !== disturbed.message);
  return { ...result, outcome: 'partial', notes: [`${disturbed.message} ${fate}`, ...notes], remember };
}
