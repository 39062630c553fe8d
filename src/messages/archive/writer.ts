import { type FileHandle, open, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf, UserError } from '../../output/errors.ts';
import { batched } from '../batched.ts';
import { MIB } from '../message.ts';
import type { Sink } from '../pipeline.ts';
import { archiveLine } from './format.ts';

const MOST_BYTES_A_WRITE = 2 * MIB;

export interface ArchiveWriter {
  /** Confirms a message once its line is flushed to disk. After one failure it confirms no more. */
  sink: Sink;
  /** Gives the file's size. A file with no message in it is removed. */
  close(): Promise<number>;
}

const unwritable = (path: string, error: unknown) =>
  new UserError(`Could not write ${path}: ${messageOf(error)}.`, 'Make room, or name a file on another disk.');

/** Creates the file, for its owner alone. It never opens one that exists. */
export async function createArchive(path: string, queueArn: string): Promise<ArchiveWriter> {
  let file: FileHandle;
  try {
    file = await open(path, 'ax', 0o600);
    await flushDirectory(dirname(path));
  } catch (error) {
    throw unwritable(path, error);
  }
  let flushedBytes = 0;
  let failure: UserError | undefined;

  const limits = { items: Infinity, calls: 1, bytes: { most: MOST_BYTES_A_WRITE, of: (line: string) => line.length } };
  const append = batched(limits, async (lines: string[]) => {
    if (failure) throw failure;
    try {
      const bytes = Buffer.from(lines.join(''));
      await file.appendFile(bytes);
      await file.datasync();
      flushedBytes += bytes.length;
      return new Map();
    } catch (error) {
      // After a failed flush the system may have dropped the data, and a later flush would still succeed.
      failure = unwritable(path, error);
      throw failure;
    }
  });

  return {
    sink: (message) => append(archiveLine(message, queueArn)),
    async close() {
      // Only tidying: what lies past the last flush is still in the queue, and a restore accepts a broken last line.
      if (failure) await file.truncate(flushedBytes).catch(() => {});
      await file.close().catch(() => {});
      if (flushedBytes === 0) await rm(path).catch(() => {});
      return flushedBytes;
    },
  };
}

/** Until its directory is flushed, a new file can vanish in a power cut. Windows has no such call. */
async function flushDirectory(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const directory = await open(path, 'r');
  await directory.sync().finally(() => directory.close());
}
