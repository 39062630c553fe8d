import { parseArn } from '../../aws/address.ts';
import type { Key } from '../../evidence/key/schema.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import { defineSignal } from './define.ts';

export interface QueueKey extends Key {
  /** The shortest way to name it in a command: its id, or its ARN where it is another account's. */
  id: string;
  /** The services that its policy does not admit. Absent where that could not be read. */
  refuses: string[] | undefined;
}

export const KEY = defineSignal({
  name: 'key',
  about: "the state of the queue's KMS key, and whom its policy admits",
  needs: ['keyState'],
  uses: ['keyPolicy'],
  read({ snapshot, queue }): QueueKey | undefined {
    const key = dataOf(snapshot.key);
    if (!key) return undefined;
    const { account, resource } = parseArn(key.arn);
    const id = account === queue.account ? resource.replace(/^key\//, '') : key.arn;
    return { ...key, id, refuses: dataOf(snapshot.keyRefuses) };
  },
});
