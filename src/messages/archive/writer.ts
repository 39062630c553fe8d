import { type FileHandle, open, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf, UserError } from '../../output/errors.ts';
import { batched } from '../batched.ts';
import { MIB } from '../message.ts';
import type { Sink } from '../pipeline.ts';
import { archiveLine } from './format.ts';

const MAX_BYTES_A_WRITE = 2 * MIB;

interface ClosedArchive {
  bytes: number;
  /** Set when the path no longer holds what was written. */
  disturbed?: UserError;
  /** Where what was written has been saved again, if it could be. */
  rescuedTo?: string | undefined;
}

export interface ArchiveWriter {
  /** Confirms a message once its line is flushed to a file that still has its name. After one failure it confirms no more. */
  sink: Sink;
  /** A file with no message in it is removed. One that has lost its name is copied to the first of `spares` that works. */
  close(spares: string[]): Promise<ClosedArchive>;
}

const unwritable = (path: string, error: unknown) =>
  new UserError(`Could not write ${path}: ${messageOf(error)}.`, 'Make room, or name a file on another disk.');

/** Creates the file, for its owner alone. It never opens one that exists. */
export async function createArchive(path: string, queueArn: string): Promise<ArchiveWriter> {
  const file = await createFile(path).catch((error) => Promise.reject(unwritable(path, error)));
  let flushedBytes = 0;
  let failure: UserError | undefined;
  let disturbed: UserError | undefined;
  let overwritten = false;

  /** Writes to an open file succeed just as well after it has been removed, and go nowhere. */
  async function assertInPlace(bytes: number | undefined): Promise<void> {
    const [ours, named] = await Promise.all([
      file.stat({ bigint: true }),
      stat(path, { bigint: true }).catch(() => {}),
    ]);
    overwritten ||= bytes !== undefined && Number(ours.size) !== bytes;
    const hasItsName = named?.ino === ours.ino && named.dev === ours.dev;
    if (hasItsName && !overwritten) return;
    const what = hasItsName ? 'written to by another program' : named ? 'replaced' : 'removed or renamed';
    disturbed ??= new UserError(`${path} was ${what} during the purge.`);
    throw disturbed;
  }

  const limits = { items: Infinity, calls: 1, bytes: { max: MAX_BYTES_A_WRITE, of: (line: string) => line.length } };
  const append = batched(limits, async (lines: string[]) => {
    if (failure) throw failure;
    try {
      const bytes = Buffer.from(lines.join(''));
      await assertInPlace(flushedBytes);
      await file.appendFile(bytes);
      await file.datasync();
      await assertInPlace(flushedBytes + bytes.length);
      flushedBytes += bytes.length;
      return new Map();
    } catch (error) {
      // After a failed flush the system may have dropped the data, and a later flush would still succeed.
      failure = disturbed ?? unwritable(path, error);
      throw failure;
    }
  });

  return {
    sink: (message) => append(archiveLine(message, queueArn)),
    async close(spares) {
      await assertInPlace(failure ? undefined : flushedBytes).catch(() => {});
      try {
        if (disturbed && flushedBytes > 0) {
          const rescuedTo = overwritten ? undefined : await rescue(file, flushedBytes, spares);
          return { bytes: flushedBytes, disturbed, rescuedTo };
        }
        // Only tidying: what lies past the last flush is still in the queue.
        if (failure && !disturbed) await file.truncate(flushedBytes).catch(() => {});
      } finally {
        await file.close().catch(() => {});
      }
      if (flushedBytes === 0 && !disturbed) await rm(path).catch(() => {});
      return { bytes: flushedBytes };
    },
  };
}

/** The open file may be the last copy of messages that have been deleted from their queue. */
async function rescue(file: FileHandle, bytes: number, spares: string[]): Promise<string | undefined> {
  for (const spare of spares) {
    const copy = await createFile(spare).catch(() => {});
    if (!copy) continue;
    try {
      for await (const chunk of file.createReadStream({ start: 0, end: bytes - 1, autoClose: false })) {
        await copy.appendFile(chunk);
      }
      await copy.datasync();
      return spare;
    } catch {
      await rm(spare).catch(() => {});
    } finally {
      await copy.close().catch(() => {});
    }
  }
  return undefined;
}

async function createFile(path: string): Promise<FileHandle> {
  const file = await open(path, 'ax+', 0o600);
  await flushDirectory(dirname(path));
  return file;
}

/** Until its directory is flushed, a new file can vanish in a power cut. Windows has no such call. */
async function flushDirectory(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const directory = await open(path, 'r');
  await directory.sync().finally(() => directory.close());
}
