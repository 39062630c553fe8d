import type { Key } from '../../evidence/key/schema.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import { defineSignal } from './define.ts';

export interface QueueKey extends Key {
  /** The services that its policy does not admit. Absent where that could not be read. */
  refuses: string[] | undefined;
}

export const KEY = defineSignal({
  name: 'key',
  about: "the state of the queue's KMS key, and whom its policy admits",
  needs: ['keyState'],
  uses: ['keyPolicy'],
  read({ snapshot }): QueueKey | undefined {
    const key = dataOf(snapshot.key);
    return key && { ...key, refuses: dataOf(snapshot.keyRefuses) };
  },
});
