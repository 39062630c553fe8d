import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import { messageOf, UserError } from '../../output/errors.ts';

/** After a crash, what was sent since the last record is sent again. */
const SAVE_EVERY_MS = 100;

const progressSchema = z.object({
  progressVersion: z.literal(1),
  /** Part of every deduplication id: the same while a restore is resumed, and new when it is done again. */
  runId: z.string(),
  /** How many messages, from the first and with no gap, the destination has acknowledged. */
  confirmed: z.int().check(z.minimum(0)),
  savedAt: z.iso.datetime(),
  /** The process that is sending them; absent once it has stopped by itself. */
  pid: z.optional(z.int().check(z.minimum(1))),
});

export type Progress = z.infer<typeof progressSchema>;

const sha256 = (...parts: string[]) => createHash('sha256').update(parts.join('\n')).digest('hex');

export const progressPath = (stateDirectory: string, contentHash: string, destinationArn: string): string =>
  join(stateDirectory, 'restores', `${sha256(contentHash, destinationArn)}.json`);

export const deduplicationIdFor = (runId: string, messageId: string): string => sha256(runId, messageId);

export const newRun = () => ({ runId: randomUUID(), confirmed: 0 });

/** Undefined when this archive has never been restored to this queue from here. */
export async function loadProgress(path: string): Promise<Progress | undefined> {
  try {
    return progressSchema.parse(JSON.parse(await readFile(path, 'utf8')));
  } catch (error) {
    if (/^ENO(ENT|TDIR)$/.test((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw new UserError(
      `The record of an earlier restore, ${path}, cannot be read.`,
      'Remove it to send the whole archive again, or upgrade sqs-triage if a later release wrote it.',
    );
  }
}

/** The slowest rate confirms a message each second, and each is recorded. */
const LONGEST_SILENCE_MS = 2000;

/** A process id may be a dead run's or have been reused, so the record must be seen to move too. */
export async function isUnderWay(path: string, { pid, savedAt }: Progress): Promise<boolean> {
  try {
    if (!pid || !process.kill(pid, 0)) return false;
  } catch {
    return false;
  }
  await sleep(LONGEST_SILENCE_MS);
  return (await loadProgress(path))?.savedAt !== savedAt;
}

/** Keeps a record up to date while `confirmed()` grows. The function that it gives ends that, and says what is saved. */
export async function keepProgress(
  path: string,
  runId: string,
  confirmed: () => number,
  onFailure: (error: unknown) => void,
): Promise<() => Promise<number>> {
  let saved = confirmed();
  let saving: Promise<void> | undefined;
  async function save(pid?: number) {
    const now = confirmed();
    await saveProgress(path, runId, now, pid);
    saved = now;
  }
  await save(process.pid);
  const timer = setInterval(() => {
    if (saving || saved === confirmed()) return;
    saving = save(process.pid)
      .catch(onFailure)
      .finally(() => (saving = undefined));
  }, SAVE_EVERY_MS);
  return async () => {
    clearInterval(timer);
    await saving;
    await save().catch(onFailure);
    return saved;
  };
}

/** A crash leaves the old record or the new one, never a part of either. */
export async function saveProgress(path: string, runId: string, confirmed: number, pid?: number): Promise<void> {
  const progress: Progress = { progressVersion: 1, runId, confirmed, savedAt: new Date().toISOString(), pid };
  const draft = `${path}.${process.pid}`;
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(draft, `${JSON.stringify(progress)}\n`, { mode: 0o600, flush: true });
    await rename(draft, path);
  } catch (error) {
    throw new UserError(
      `Could not record the restore's progress: ${messageOf(error)}.`,
      'Make room, or set XDG_STATE_HOME to a folder that can be written.',
    );
  }
}
