import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { messageOf, UserError } from '../../output/errors.ts';
import { readSnapshot, SAVE_AGAIN } from './read.ts';
import type { Snapshot } from './schema.ts';

/** Two weeks of a queue with a dozen consumers come to about 20 MB. */
const MAX_BYTES = 64 * 2 ** 20;
/** A snapshot is numbers in a few thousand lists and objects. Each of those takes far more memory than its two bytes. */
const MAX_CONTAINERS = 200_000;

export async function saveSnapshot(path: string, snapshot: Snapshot): Promise<void> {
  await writeFile(path, `${JSON.stringify(snapshot)}\n`, { flag: 'wx' }).catch((error: NodeJS.ErrnoException) => {
    const reason = error.code === 'EEXIST' ? 'it exists, and is never overwritten' : error.message;
    throw new UserError(`Could not save to ${path}: ${reason}.`, 'Give --save another file.');
  });
}

function hasTooManyContainers(bytes: Buffer): boolean {
  let count = 0;
  for (const bracket of '[{') {
    for (let at = bytes.indexOf(bracket); at >= 0 && count <= MAX_CONTAINERS; at = bytes.indexOf(bracket, at + 1))
      count += 1;
  }
  return count > MAX_CONTAINERS;
}

export async function loadSnapshot(path: string): Promise<Snapshot> {
  // A pipe has no size to ask for, so one byte past the limit is read.
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES })).catch((error) => {
    throw new UserError(`Could not read the snapshot: ${messageOf(error)}`, 'Check the path given to --from.');
  });
  if (bytes.length > MAX_BYTES) throw new UserError(`${path} is over 64 MB, so it is not a snapshot.`, SAVE_AGAIN);
  if (hasTooManyContainers(bytes)) {
    throw new UserError(`${path} has over 200,000 lists and objects, so it is not a snapshot.`, SAVE_AGAIN);
  }
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new UserError(`${path} is not whole, valid JSON in UTF-8: ${messageOf(error)}`, SAVE_AGAIN);
  }
  return readSnapshot(json, path);
}
