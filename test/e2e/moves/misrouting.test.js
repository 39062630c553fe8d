import { join } from 'node:path';
import { describe, vi } from 'vitest';
import { linesOf } from '../../messages/queues.js';
import { testOn } from '../../support/test.js';
import { HEALTHY, publish } from '../guard/scenes.js';
import { argsOf, deadLetters, EVERY, idsOf, numbered, unattended } from './scenes.js';

const test = testOn('stub');
vi.setConfig({ maxConcurrency: 8 });

/** `orders` → `orders-dlq` → `orders-parked`, with 3 receives on the first. */
async function chain(aws, messages, { suffix = '', maxReceives = 3 } = {}) {
  const parked = await aws.createQueue(`orders-parked${suffix}`);
  return { parked, ...(await deadLetters(aws, messages, { suffix, ofDlq: { dlq: parked, maxReceives } })) };
}

describe.concurrent('a DLQ that has a DLQ', () => {
  const LINES = ['redrive orders --limit 1', 'redrive orders --verify', 'purge orders-dlq --archive new.jsonl'];

  test.for(LINES)('is not received from: %s', async (line, { aws, cli, expect }) => {
    await chain(aws, numbered(200));
    const { code, json } = await cli(unattended(line));

    expect([code, idsOf(json), aws.writes]).toEqual([2, ['spends-receives'], []]);
  });

  test('is served once it allows more receives, as the refusal says', async ({ aws, cli, expect }) => {
    const { orders, parked } = await chain(aws, numbered(200));
    const { refusals } = (await cli(unattended(LINES[0]))).json;

    expect((await cli([...argsOf(refusals[0].next[0]), '--yes'])).code).toBe(0);
    expect((await cli(unattended(LINES[0]))).code).toBe(0);
    expect([aws.stub.bodies(orders).length, aws.stub.bodies(parked)]).toEqual([1, []]);
  });

  test('says where they went, when forced', async ({ aws, cli, expect }) => {
    await chain(aws, numbered(200));
    const { code, json } = await cli(unattended(`${LINES[0]} --force spends-receives`));

    expect([code, json.counts.deadLettered, json.notes[0]]).toEqual([1, 200, expect.stringContaining('orders-parked')]);
  });

  test.for(['--limit 9', '--rate max'])(
    'takes back FIFO messages that it has seen: %s',
    async (flags, { aws, cli, expect }) => {
      const { dlq, parked } = await chain(aws, numbered(5), { suffix: '.fifo' });
      aws.stub.hold(dlq, 1);
      expect(aws.stub.bodies(parked)).toHaveLength(5);

      expect((await cli(unattended(`redrive ${parked.name} ${flags}`))).code).toBe(0);
      expect([aws.stub.bodies(dlq), aws.stub.bodies(parked)]).toEqual([numbered(5), []]);
    },
  );
});

describe.concurrent('purge --no-archive on a DLQ', () => {
  const PURGE = unattended('purge orders-dlq --no-archive');

  test('is refused while its metrics show it filling', async ({ aws, cli, expect }) => {
    const { dlq } = await deadLetters(aws, numbered(200));
    publish(aws, dlq, (ago) => ({ waiting: Math.max(0, 200 - 10 * ago) }));
    const { code, json } = await cli(PURGE);

    expect([code, idsOf(json), aws.writes]).toEqual([2, ['sends-arriving'], []]);
  });

  test('is refused while its count rises, with no metrics yet', async ({ aws, cli, expect }) => {
    const { orders, dlq } = await deadLetters(aws, numbered(200));
    aws.intercept('GetQueueAttributes', (_, next) => next().finally(() => aws.stub.put(dlq, ['x'], { from: orders })));

    expect([idsOf((await cli(PURGE)).json), aws.writes]).toEqual([['sends-arriving'], []]);
  });

  test('goes ahead once it has stopped filling', async ({ aws, cli, expect }) => {
    const { dlq } = await deadLetters(aws, numbered(200));
    publish(aws, dlq, (ago) => ({ waiting: Math.max(0, Math.min(200, 300 - 10 * ago)) }));

    expect([(await cli(PURGE)).code, aws.stub.bodies(dlq)]).toEqual([0, []]);
  });
});

describe.concurrent('a DLQ that is filled by sending', () => {
  test.for([
    ['sent-directly', 'orders_error', { attached: true }],
    ['sent-directly', 'failures', { attached: true, metrics: true }],
    ['no-destination', 'orders_error', {}],
  ])('is refused as %s, and asks for --to: %s', async ([id, name, { attached, metrics }], { aws, cli, expect }) => {
    const dlq = await aws.createQueue(name);
    const orders = await aws.createQueue('orders', attached && { dlq });
    aws.stub.put(dlq, numbered(4));
    if (metrics) publish(aws, dlq, (ago) => ({ sent: ago === 30 ? 4 : 0, waiting: ago <= 30 ? 4 : 0 }));
    const { code, json } = await cli(unattended(`redrive ${name} --dry-run`));

    expect([code, idsOf(json)]).toEqual([2, [id]]);
    expect((await cli([...argsOf(json.refusals[0].next[0]), '--yes'])).code).toBe(0);
    expect(aws.stub.bodies(orders)).toEqual(numbered(4));
  });

  test('is not refused for sends that have since been cleared', async ({ aws, cli, expect }) => {
    const { dlq } = await deadLetters(aws, numbered(4));
    publish(aws, dlq, (ago) => ({ sent: ago === 90 ? 9 : 0, waiting: ago <= 30 ? 4 : 0 }));

    expect((await cli(unattended('redrive orders-dlq --dry-run'))).code).toBe(0);
  });
});

describe.concurrent('taking one group off a live FIFO queue', () => {
  test.for([false, true])(
    'needs one --force, and exits 0 (with a DLQ: %s)',
    async (hasDlq, { aws, home, cli, expect }) => {
      const dlq = hasDlq ? await aws.createQueue('orders-dlq.fifo') : undefined;
      const orders = await aws.createQueue('orders.fifo', { dlq, maxReceives: 100 });
      aws.stub.put(
        orders,
        numbered(90).map((body, n) => ({ body, group: `g${n % 3}` })),
      );
      publish(aws, orders, HEALTHY);
      const purge = unattended("purge orders.fifo --archive group.jsonl --where group=='g1'");

      expect(idsOf((await cli(purge)).json)).toEqual(['fifo-consumer']);
      expect((await cli([...purge, '--force', 'fifo-consumer'])).code).toBe(0);
      expect(linesOf(join(home, 'group.jsonl')).map(({ group }) => group)).toEqual(Array(30).fill('g1'));
      expect(aws.stub.messages(orders)).toHaveLength(60);
    },
  );
});

test.concurrent('large messages after small ones are all moved, and once', async ({ aws, cli, expect }) => {
  const bodies = numbered(430, (n) => ({ pad: n < 400 ? '' : 'x'.repeat(1_000_000) }));
  const { orders, dlq } = await deadLetters(aws, bodies);
  const { code } = await cli(unattended(`redrive orders-dlq --where ${EVERY} --rate max`));
  const moved = aws.stub.bodies(orders).map((body) => JSON.parse(body).n);

  expect([code, aws.stub.bodies(dlq).length]).toEqual([0, 0]);
  expect(moved.sort((a, b) => a - b)).toEqual([...bodies.keys()]);
  expect(aws.writes.map(({ operation }) => operation)).toContain('ChangeMessageVisibilityBatch');
});
