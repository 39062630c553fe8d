import { readFile, stat, writeFile } from 'node:fs/promises';
import type { core } from 'zod/mini';
import { messageOf, UserError } from '../../output/errors.ts';
import { SNAPSHOT_VERSION, type Snapshot, snapshotSchema } from './schema.ts';

/** Two weeks of a queue with a dozen consumers come to about 20 MB. */
const MOST_BYTES = 64 * 2 ** 20;
const SAVE_AGAIN = 'Take a new one with: sqs-triage diagnose QUEUE --save FILE';

export async function saveSnapshot(path: string, snapshot: Snapshot): Promise<void> {
  await writeFile(path, `${JSON.stringify(snapshot)}\n`, { flag: 'wx' }).catch((error: NodeJS.ErrnoException) => {
    const reason = error.code === 'EEXIST' ? 'it exists, and is never overwritten' : error.message;
    throw new UserError(`Could not save to ${path}: ${reason}.`, 'Give --save another file.');
  });
}

export async function loadSnapshot(path: string): Promise<Snapshot> {
  const unreadable = (error: unknown) => {
    throw new UserError(`Could not read the snapshot: ${messageOf(error)}`, 'Check the path given to --from.');
  };
  const { size } = await stat(path).catch(unreadable);
  if (size > MOST_BYTES) throw new UserError(`${path} is over 64 MB, so it is not a snapshot.`, SAVE_AGAIN);
  return parseSnapshot(new TextDecoder().decode(await readFile(path).catch(unreadable)), path);
}

/** A part that fits neither of its forms is reported as a whole; the fault is in the form that it came nearest to. */
function pathOf([issue]: readonly core.$ZodIssue[]): PropertyKey[] {
  const inForms = issue?.code === 'invalid_union' ? issue.errors.map(pathOf) : [];
  return [...(issue?.path ?? []), ...(inForms.sort((a, b) => b.length - a.length)[0] ?? [])];
}

function parseSnapshot(text: string, path: string): Snapshot {
  let json: { snapshotVersion?: unknown; findings?: unknown } | null;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw new UserError(`${path} is not whole, valid JSON in UTF-8: ${messageOf(error)}`, SAVE_AGAIN);
  }
  if (json?.findings) throw new UserError(`${path} is not a snapshot: it is the output of --json.`, SAVE_AGAIN);
  const version = json?.snapshotVersion;
  if (typeof version !== 'number')
    throw new UserError(`${path} is not a snapshot: it has no snapshotVersion.`, SAVE_AGAIN);
  if (version > SNAPSHOT_VERSION) {
    throw new UserError(
      `${path} is a snapshot of version ${version}, which is newer than this release.`,
      'Upgrade sqs-triage.',
    );
  }
  const { data, error } = snapshotSchema.safeParse(json);
  if (data) return data;
  throw new UserError(
    `The snapshot ${path} is damaged: ${pathOf(error.issues).join('.')} is missing or wrong.`,
    SAVE_AGAIN,
  );
}
