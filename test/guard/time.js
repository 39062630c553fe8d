import { vi } from 'vitest';

/** For `vi.mock('node:timers/promises')`: a sleep that follows vitest's fake clock. */
export const fakeSleep = {
  setTimeout: (ms, value, { signal }) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.onabort = () => reject(signal.reason);
      setTimeout(resolve, ms, value);
    }),
};

/** The end of `work`, however long it sleeps. */
export async function fastForward(work) {
  const [settled] = await Promise.all([Promise.allSettled([work]), vi.advanceTimersByTimeAsync(600_000)]);
  if (settled[0].status === 'rejected') throw settled[0].reason;
  return settled[0].value;
}
