import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';

/** Ten messages of 50 KB. Beyond this a reply may run to 10 MiB, and takes several times that to parse. */
const LARGE_BYTES = 512 * 1024;
/** A reply that stalls must not make those behind it time out. */
const MAX_TURN_MS = 1000;

/** Gives a reader of reply bodies, which takes large ones one at a time. The others wait in the network's buffers. */
export function largeRepliesInTurn(): (body: AsyncIterable<Buffer>) => Promise<Buffer> {
  const oneAtATime = pLimit(1);
  const takeTurn = () =>
    new Promise<() => void>((begin) => {
      void oneAtATime(() =>
        Promise.race([new Promise<void>((end) => begin(end)), sleep(MAX_TURN_MS, undefined, { ref: false })]),
      );
    });

  return async (body) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    let endTurn: (() => void) | undefined;
    try {
      for await (const chunk of body) {
        chunks.push(chunk);
        bytes += chunk.length;
        if (bytes > LARGE_BYTES) endTurn ??= await takeTurn();
      }
      return Buffer.concat(chunks);
    } finally {
      endTurn?.();
    }
  };
}
