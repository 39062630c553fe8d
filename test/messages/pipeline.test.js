import { setTimeout as sleep } from 'node:timers/promises';
import { describe, test, vi } from 'vitest';
import { scanQueue } from '../../src/messages/queue/scan.ts';
import { queueSink } from '../../src/messages/queue/sink.ts';
import { failure, message, modelSqs, seeded } from './model.js';

// These wait on timers, and use almost no CPU.
vi.setConfig({ maxConcurrency: 30 });

const numbered = (length, groups = 1) =>
  Array.from({ length }, (_, at) => ({ body: String(at), group: `g${at % groups}` }));
const sinkTo = (sqs, queue) => queueSink(sqs.aws, queue, { deduplicationId: ({ id }) => id, onLostReply() {} });
const callsOf = (sqs, name) => sqs.calls.filter(({ operation }) => operation === name);

function move(sqs, suffix, messages, job) {
  const [from, to] = [sqs.queue(`from${suffix}`, messages), sqs.queue(`to${suffix}`)];
  const halt = new AbortController();
  const usual = { queue: from, expected: messages.length, deletes: true, holdSeconds: 60, toleratedRejections: 9 };
  return { from, to, halt, ended: scanQueue(sqs.aws, { ...usual, halt, sink: sinkTo(sqs, to), ...job }) };
}

/** Turns down the entries that `which` picks, and carries out the rest. */
async function failEntries(input, carryOut, which, SenderFault) {
  const Failed = input.Entries.filter(which).map(({ Id }) => ({ Id, SenderFault, Code: 'Nope' }));
  const Entries = input.Entries.filter(({ Id }) => !Failed.some((failed) => failed.Id === Id));
  return { ...(await carryOut({ ...input, Entries })), Failed };
}

describe.concurrent('a move', () => {
  test.for([1, 2, 3, 4, 5, 6])(
    'keeps FIFO order, with no gap or repeat, under faults (seed %i)',
    async (seed, { expect }) => {
      const random = seeded(seed);
      const sqs = modelSqs(async (_, input, carryOut) => {
        const dice = random();
        if (dice < 0.04) throw failure('throttled');
        if (dice < 0.12 && input.Entries) return failEntries(input, carryOut, () => random() < 0.5, false);
        const reply = await carryOut();
        if (dice > 0.96) throw failure('unreachable');
        return reply;
      });
      const messages = numbered(60, seed);
      const { from, to, ended } = move(sqs, '.fifo', messages);

      expect(await ended).toMatchObject({ copied: 60, finished: 60 });
      expect(sqs.bodies(from)).toEqual([]);
      const byGroup = (all) => all.map(({ group, body }) => [group, body]).sort(([a], [b]) => a.localeCompare(b));
      expect(byGroup(sqs.entries(to))).toEqual(byGroup(messages));
    },
  );

  test('stops a FIFO group at a rejected message, and goes on with the others', async ({ expect }) => {
    const sqs = modelSqs((operation, input, carryOut) =>
      operation === 'SendMessageBatch' ? failEntries(input, carryOut, (e) => e.MessageBody === '4', true) : carryOut(),
    );
    const { from, to, ended } = move(sqs, '.fifo', numbered(10, 2));

    expect(await ended).toMatchObject({ copied: 7, rejected: 1, blocked: 2 });
    expect(sqs.bodies(from)).toEqual(['4', '6', '8']);
    expect(sqs.bodies(to).sort()).toEqual(['0', '1', '2', '3', '5', '7', '9']);
    expect(sqs.hidden(from)).toBe(0);
  });

  test('stops a FIFO group at a message that stays, and counts what is behind it', async ({ expect }) => {
    const sqs = modelSqs();
    const { to, ended } = move(sqs, '.fifo', numbered(40), { select: ({ body }) => body !== '3' });

    expect(await ended).toMatchObject({ copied: 3, blocked: 6, held: 7 });
    expect(sqs.bodies(to)).toEqual(['0', '1', '2']);
  });

  test('does not delete a message that the answer leaves out', async ({ expect }) => {
    const sqs = modelSqs((operation, _, carryOut) => (operation === 'SendMessageBatch' ? {} : carryOut()));
    sqs.aws.timeoutSeconds = 0.1;
    const { from, halt, ended } = move(sqs, '', numbered(5));

    expect(await ended).toMatchObject({ copied: 0 });
    expect(halt.signal.reason.message).toMatch(/left a message out/);
    expect(sqs.bodies(from)).toHaveLength(5);
  });

  test('copies only a few when it may not delete', async ({ expect }) => {
    const sqs = modelSqs((operation, _, carryOut) =>
      operation === 'DeleteMessageBatch' ? Promise.reject(failure('denied')) : carryOut(),
    );

    expect(await move(sqs, '', numbered(500)).ended).toMatchObject({ copied: 10, finished: 0, hidden: 0 });
  });

  test('receives no more than its limit', async ({ expect }) => {
    const sqs = modelSqs();
    const { from, ended } = move(sqs, '', numbered(100), { limit: 37 });

    expect(await ended).toMatchObject({ finished: 37, reachedLimit: true });
    expect(sqs.entries(from).map(({ receives }) => receives)).toEqual(Array(63).fill(0));
  });

  test('keeps to its rate, and does not receive far ahead of it', async ({ expect }) => {
    const sqs = modelSqs();
    const startedAt = Date.now();
    const { from, to, halt, ended } = move(sqs, '', numbered(500), { perSecond: 10 });
    while (sqs.bodies(to).length < 10) await sleep(20);
    halt.abort();
    const { copied } = await ended;

    expect(copied).toBeLessThanOrEqual((Date.now() - startedAt) / 100 + 2);
    expect(sqs.entries(from).filter(({ receives }) => receives > 0).length).toBeLessThanOrEqual(20);
    expect(sqs.hidden(from)).toBe(0);
  });
});

describe.concurrent('a scan', () => {
  test('believes neither a count of zero nor the first empty polls', async ({ expect }) => {
    let empties = 2;
    const sqs = modelSqs((operation, _, carryOut) =>
      operation === 'ReceiveMessage' && empties-- > 0 ? {} : carryOut(),
    );

    expect(await move(sqs, '', numbered(25), { expected: 0 }).ended).toMatchObject({ finished: 25 });
  });

  test('ends while new messages keep coming, and leaves them', async ({ expect }) => {
    const sqs = modelSqs();
    const { from, to, ended } = move(sqs, '', numbered(20));
    const producer = setInterval(() => sqs.add(from.url, { body: 'new', sentAt: Date.now() + 1 }), 20);
    const { newer } = await ended.finally(() => clearInterval(producer));

    expect(newer).toBeGreaterThan(0);
    expect(sqs.bodies(to)).toHaveLength(20);
    expect(new Set(sqs.bodies(from))).toEqual(new Set(['new']));
    expect(sqs.hidden(from)).toBe(0);
  });

  test('copies a message once although it is delivered twice', async ({ expect }) => {
    const sqs = modelSqs(async (_operation, _input, carryOut) => {
      const reply = await carryOut();
      return reply.Messages ? { Messages: [...reply.Messages, ...reply.Messages] } : reply;
    });
    const { to, ended } = move(sqs, '', numbered(4));
    await ended;

    expect(sqs.bodies(to)).toEqual(['0', '1', '2', '3']);
  });

  const slowSelection = { holdSeconds: 4, perSecond: 1, select: ({ body }) => Number(body) >= 5 };

  test('renews the holds that it outlasts', async ({ expect }) => {
    const sqs = modelSqs();
    const { from, ended } = move(sqs, '', numbered(11), slowSelection);

    expect(await ended).toMatchObject({ seen: 11, finished: 6 });
    expect(sqs.entries(from).map(({ receives }) => receives)).toEqual([1, 1, 1, 1, 1]);
  });

  test('stops when a hold cannot be renewed', async ({ expect }) => {
    const sqs = modelSqs((operation, _, carryOut) =>
      operation === 'ChangeMessageVisibilityBatch' ? Promise.reject(failure('denied')) : carryOut(),
    );
    const { halt, ended } = move(sqs, '', numbered(30), slowSelection);

    expect((await ended).copied).toBeLessThan(25);
    expect(halt.signal.reason.message).toMatch(/about to run out.*denied/);
  });

  test('does not call a message hidden that expired while it was held', async ({ expect }) => {
    const Message = 'Reason: Message does not exist or is not available for visibility timeout change.';
    const sqs = modelSqs((operation, { Entries }, carryOut) =>
      operation === 'ChangeMessageVisibilityBatch'
        ? { Failed: Entries.map(({ Id }) => ({ Id, SenderFault: true, Code: 'InvalidParameterValue', Message })) }
        : carryOut(),
    );

    expect(await move(sqs, '', numbered(1), { select: () => false }).ended).toMatchObject({ seen: 1, hidden: 0 });
  });

  test('fetches only a few large messages ahead of a sink that is stuck', async ({ expect }) => {
    const sqs = modelSqs();
    const body = 'x'.repeat(2 ** 20);
    const stuck = sleep(500).then(() => Promise.reject(failure('denied')));
    const { from, ended } = move(sqs, '', Array(200).fill({ body }), { sink: () => stuck });
    await ended;

    expect(sqs.entries(from).filter(({ receives }) => receives > 0).length).toBeLessThanOrEqual(20);
  });
});

test('a batch of sends stays within 1 MiB, attributes included', async ({ expect }) => {
  const sqs = modelSqs();
  const attributes = { blob: { type: 'Binary', value: Buffer.alloc(150_000).toString('base64') } };
  const sink = sinkTo(sqs, sqs.queue('to'));
  await Promise.all(Array.from({ length: 7 }, () => sink(message('é'.repeat(75_000), { attributes }))));

  expect(callsOf(sqs, 'SendMessageBatch').map(({ input }) => input.Entries.length)).toEqual([3, 3, 1]);
});
