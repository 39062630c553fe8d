import { describe, vi } from 'vitest';
import { testOn } from '../../support/test.js';
import { argsOf, deadLetters, idsOf, justBefore, numbered, unattended } from './scenes.js';

const test = testOn('stub');
// Each waits five seconds for failures to come back.
vi.setConfig({ maxConcurrency: 10 });

const QUICK = { VisibilityTimeout: 1, maxReceives: 2 };
const VERIFY = 'redrive orders-dlq --verify --rate max';
const CANARY = `${VERIFY} --limit 10`;
const unless =
  (...poison) =>
  (body) =>
    !poison.includes(JSON.parse(body).n);
const stepFor = ({ next }, name) => argsOf(next.find(({ command }) => command?.includes(` ${name} `)));

describe.concurrent('redrive --verify', () => {
  test('exits 0 when all succeeded, at the time that the plan gave', async ({ aws, cli, expect }) => {
    const { orders } = await deadLetters(aws, numbered(40), QUICK);
    aws.stub.consume(orders);
    const { code, json } = await cli(unattended(VERIFY));

    expect([code, json.counts]).toMatchObject([0, { moved: 40, succeeded: 40, returned: 0 }]);
    expect(json.plan.notes.join(' ')).toMatch(/waits 5 s, until about \d\d:\d\d/);
    const lastSendAt = aws.calls.findLast(({ operation }) => operation === 'SendMessageBatch').at;
    expect(aws.calls.at(-1).at - lastSendAt).toBeGreaterThanOrEqual(5000);
  });

  test.for([1, 15])('exits 1 when %i came back, with the peek that shows them', async (bad, { aws, cli, expect }) => {
    const { orders } = await deadLetters(aws, numbered(40), QUICK);
    aws.stub.consume(orders, (body) => JSON.parse(body).n >= bad);
    const { code, json } = await cli(unattended(VERIFY));

    expect([code, json.counts]).toMatchObject([1, { succeeded: 40 - bad, returned: bad }]);
    expect(json.next.filter(({ command }) => command.includes(' redrive '))).toEqual([]);
    expect((await cli([...stepFor(json, 'peek'), '--json'])).json.counts.sampled).toBe(bad);
    const { plan } = (await cli(unattended('redrive orders-dlq --dry-run'))).json;
    expect(plan.notes.at(-1)).toContain(`${bad} of these failed again`);
  });

  test('exits 1 when nobody polls', async ({ aws, cli, expect }) => {
    await deadLetters(aws, numbered(12), QUICK);
    const { code, json } = await cli(unattended(VERIFY));

    expect([code, json.counts]).toMatchObject([1, { succeeded: 0, unproven: 12 }]);
    expect(json.notes[0]).toContain('Nobody received them');
  });

  test.for([
    { lagMs: 4500, polls: false },
    { lagMs: 9000, polls: false },
    { lagMs: 9000, polls: true },
  ])('is not misled by counts that lag: %o', async ({ lagMs, polls }, { aws, cli, expect }) => {
    const { orders } = await deadLetters(aws, numbered(30), QUICK);
    aws.stub.lagCounts(lagMs);
    if (polls) aws.stub.consume(orders);
    const { code, json } = await cli(unattended(CANARY));

    expect([code, json.counts.succeeded]).toEqual(polls ? [0, 10] : [1, 0]);
    expect(json.notes[0].includes('Nobody received them')).toBe(!polls);
  });

  test('exits 1 while the consumer still holds some', async ({ aws, cli, expect }) => {
    const { orders } = await deadLetters(aws, numbered(8), QUICK);
    justBefore(aws, 'DeleteMessageBatch', () => {
      aws.stub.hold(orders, 2);
      aws.stub.consume(orders);
    });

    expect(await cli(unattended(VERIFY))).toMatchObject({ code: 1, json: { counts: { succeeded: 6, unproven: 2 } } });
  });

  test('says at Ctrl-C that nothing is proven, and when to look', async ({ aws, terminal, expect }) => {
    await deadLetters(aws, numbered(3));
    const running = terminal([...VERIFY.split(' '), '--yes']);
    await running.waitFor(/Waiting for failures.*\d+ of 110/);
    running.type('\x03');
    const { code, output } = await running.exited;

    expect(code).toBe(1);
    expect(output).toMatch(/Moved 3 messages.*nothing is proven.*From \d\d:\d\d UTC.*sqs-triage peek/s);
  });

  test.for([
    [[], 0],
    [[4, 5], 1],
  ])(
    'counts only its own (%j) in a DLQ that other traffic is filling',
    async ([poison, code], { aws, cli, expect }) => {
      const { orders, dlq } = await deadLetters(aws, numbered(20), QUICK);
      aws.stub.consume(orders, unless(-1, ...poison));
      let producer;
      justBefore(aws, 'SendMessageBatch', () => {
        producer = setInterval(() => aws.stub.put(orders, ['{"n":-1}'], { ageSeconds: 0 }), 300);
      });
      const result = await cli(unattended(VERIFY)).finally(() => clearInterval(producer));

      expect(result).toMatchObject({ code, json: { counts: { moved: 20, returned: poison.length } } });
      expect(aws.stub.messages(dlq).length).toBeGreaterThan(10);
    },
  );

  test('knows a failure that a framework sent back under a new id', async ({ aws, cli, expect }) => {
    const [errors, orders] = [await aws.createQueue('orders_error'), await aws.createQueue('orders', QUICK)];
    aws.stub.put(errors, numbered(6));
    aws.stub.consume(orders, (body) => unless(2)(body) || aws.stub.put(errors, [body], { ageSeconds: 0 }));
    const { code, json } = await cli(unattended('redrive orders_error --to orders --verify --rate max'));

    expect([code, json.counts]).toMatchObject([1, { succeeded: 5, returned: 1 }]);
  });

  test('is refused when something consumes the DLQ', async ({ aws, cli, expect }) => {
    const { dlq } = await deadLetters(aws, numbered(3));
    aws.lambda.addConsumer(dlq);

    expect(idsOf((await cli(unattended(VERIFY))).json)).toEqual(['cannot-verify']);
  });
});

describe.concurrent('a canary', () => {
  test.for([
    [[], 0],
    [[3], 1],
  ])('gives its ids, and offers the untried rest (poison: %j)', async ([poison, code], { aws, cli, expect }) => {
    const { orders, dlq } = await deadLetters(aws, numbered(30), QUICK);
    aws.stub.consume(orders, unless(...poison));
    const canary = await cli(unattended(CANARY));

    expect([canary.code, canary.json.details.ids.length]).toEqual([code, 10]);
    const returnedIds = aws.stub
      .messages(dlq)
      .slice(20)
      .map(({ id }) => id);
    expect(canary.json.details.returnedIds).toEqual(returnedIds);
    const rest = await cli([...stepFor(canary.json, 'redrive'), '--yes', '--json']);
    expect([rest.code, rest.json.counts.moved]).toEqual([0, 20]);
    expect(aws.stub.messages(dlq).map(({ id }) => id)).toEqual(returnedIds);
  });

  test('does not pass when its failures are out of sight in a FIFO DLQ', async ({ aws, cli, expect }) => {
    const { orders } = await deadLetters(aws, numbered(40), { ...QUICK, suffix: '.fifo' });
    aws.stub.consume(orders, () => false);
    const { code, json } = await cli(unattended(CANARY.replace('orders-dlq', 'orders-dlq.fifo')));

    expect([code, json.counts]).toMatchObject([1, { succeeded: 0, unproven: 10 }]);
    expect(json.next.filter(({ command }) => command.includes(' redrive '))).toEqual([]);
  });
});
