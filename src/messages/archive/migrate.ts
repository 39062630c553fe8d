import { createHash, hash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { bytesOf } from '../message.ts';
import { keyOf } from './keys.ts';
import { loadProgress, type Progress, ProgressWriter, unreadableProgress } from './progress.ts';
import { readArchive } from './reader.ts';
import type { Survey } from './survey.ts';

/** Version 1 kept one file for each archive and destination, named by a hash of both. */
const version1Schema = z.object({
  progressVersion: z.literal(1),
  /** How many messages of distinct ids, from the first and with no gap, the destination has acknowledged. */
  confirmed: z.int().check(z.minimum(0)),
  savedAt: z.iso.datetime(),
});

/** By file name. A file that cannot be read may be another archive's, so it is no error until it is needed. */
async function readVersion1(folder: string, migrated: Set<string>) {
  const names = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith('.json') && !migrated.has(name));
  const records = new Map<string, z.infer<typeof version1Schema> | undefined>();
  for (const name of names) {
    const record = readFile(join(folder, name), 'utf8').then((text) => version1Schema.parse(JSON.parse(text)));
    records.set(name, await record.catch(() => undefined));
  }
  return records;
}

/** The keys in version 1's order, and the names that it gave to the whole archive and to its first `lengths` messages. */
async function asVersion1Saw(path: string, destinationArn: string, lengths: Set<number | undefined>) {
  const content = createHash('sha256');
  const name = () => `${hash('sha256', `${content.copy().digest('hex')}\n${destinationArn}`)}.json`;
  const keyById = new Map<string, string>();
  const names = new Set<string>();
  for await (const message of readArchive(path)) {
    const { id, group, attributes, body } = message;
    const shortId = keyOf({ id, body: '' });
    if (keyById.has(shortId)) continue;
    keyById.set(shortId, keyOf(message));
    content.update(JSON.stringify([id, group, Object.entries(attributes).sort(), bytesOf(message)])).update(body);
    if (lengths.has(keyById.size)) names.add(name());
  }
  return { keys: [...keyById.values()], names: names.add(name()) };
}

/**
 * Copies into the queue's progress file what version 1 recorded of this archive, or of a file that was its first lines.
 * Only the archive can say which messages those were. Undefined if another run came in between.
 */
export async function withVersion1(
  progress: Progress,
  path: string,
  survey: Survey,
  destinationArn: string,
): Promise<Progress | undefined> {
  const records = await readVersion1(dirname(path), progress.migrated);
  if (records.size === 0) return progress;
  const lengths = new Set([...records.values()].map((record) => record?.confirmed));
  const { keys, names } = await asVersion1Saw(survey.path, destinationArn, lengths);
  const found = [...records].filter(([name]) => names.has(name));
  if (found.length === 0) return progress;

  const writer = await ProgressWriter.open(path, progress);
  if (!writer) return undefined;
  try {
    for (const [file, record] of found) {
      if (!record) throw unreadableProgress(join(dirname(path), file));
      await writer.addKeys('sent', keys.slice(0, record.confirmed), record.savedAt);
      await writer.add({ event: 'migrated', file });
    }
  } finally {
    await writer.close();
  }
  return loadProgress(path, survey.keys);
}
