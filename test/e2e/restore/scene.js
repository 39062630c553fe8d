import { join } from 'node:path';
import { addDeadLetterReads, bodiesIn, writeArchive } from '../../messages/queues.js';

export const numbered = (length) => Array.from({ length }, (_, n) => JSON.stringify({ n }));

export const stateOf = (home, ...names) => join(home, 'state', 'sqs-triage', ...names);

/** An empty queue, and `all.jsonl` with messages for it. */
export async function archiveFor(aws, home, length, name = 'orders') {
  addDeadLetterReads(aws);
  const queue = await aws.createQueue(name);
  const bodies = numbered(length);
  const group = name.endsWith('.fifo') ? 'only' : undefined;
  const path = join(home, 'all.jsonl');
  writeArchive(
    path,
    queue,
    bodies.map((body) => ({ body, group })),
  );
  return { queue, path, bodies: bodies.toSorted(), arrived: async () => (await bodiesIn(aws, queue)).sort() };
}

export const restore = (file, ...flags) => ['restore', file, '--rate', 'max', '--yes', '--json', ...flags];

/** Calls `act` just after the nth call of an operation has been carried out, and before its reply. */
export function afterCall(aws, operation, nth, act) {
  let calls = 0;
  return aws.intercept(operation, async (_, next) => {
    const reply = await next();
    if (++calls === nth) await act();
    return reply;
  });
}
