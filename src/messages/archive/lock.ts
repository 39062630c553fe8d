import { hash } from 'node:crypto';
import { once } from 'node:events';
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** Another run's preflight has the lock only for a moment, and must not pass for a restore. */
const PATIENCE_MS = 1000;
const RETRY_MS = 50;
/** The flag of macOS and the BSDs that takes `flock` as a file is opened. Node has no name for it. */
const O_EXLOCK = 0x20;

export type Release = () => Promise<unknown>;

/** Node has no `flock`. A socket's or a pipe's name has one owner too, and is not a file that a crash leaves behind. */
async function takeName(prefix: string, path: string): Promise<Release> {
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(`${prefix}sqs-triage-${hash('sha256', path)}`), 'listening');
  return () => once(server.close(), 'close');
}

async function take(path: string): Promise<Release> {
  if (process.platform === 'linux') return takeName('\0', path);
  if (process.platform === 'win32') return takeName('\\\\.\\pipe\\', path);
  const file = await open(`${path}.lock`, constants.O_CREAT | constants.O_NONBLOCK | O_EXLOCK, 0o600);
  return () => file.close();
}

/**
 * Locks a path, or gives undefined if another process has it. The operating system keeps the lock, so a process that
 * is paused or waiting still has it, and one that is killed does not.
 */
export async function tryLock(path: string): Promise<Release | undefined> {
  for (let waited = 0; ; waited += RETRY_MS) {
    try {
      return await take(path);
    } catch (error) {
      if (!/^(EADDRINUSE|EAGAIN)$/.test((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
    if (waited >= PATIENCE_MS) return undefined;
    await sleep(RETRY_MS);
  }
}
