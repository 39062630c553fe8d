import { join } from 'node:path';
import { describe } from 'vitest';
import { addDeadLetterReads, bodiesIn, countsOf, createPair, fill, linesOf } from '../../messages/queues.js';
import { BIN, runProgram } from '../../support/cli.js';
import { testOn } from '../../support/test.js';

const test = testOn('fauxqs');

const order = (n, fields) => JSON.stringify({ id: n, sku: `S${n % 7}`, qty: 1 + (n % 3), currency: 'USD', ...fields });
const viaSns = (Message) => JSON.stringify({ Type: 'Notification', TopicArn: 'arn:aws:sns:eu-west-1:1:t', Message });
const KINDS = [
  Array.from({ length: 120 }, (_, n) => order(n, { sku: null })),
  Array.from({ length: 50 }, (_, n) => viaSns(order(n, { qty: undefined }))),
  Array.from({ length: 30 }, (_, n) => order(n, { currency: 'XXX' })),
];

describe.concurrent('peek', () => {
  test.skipIf(process.platform === 'win32').for(['', '.fifo'])(
    'names three kinds in orders-dlq%s, and each printed command moves exactly one',
    async (suffix, { aws, home, cli, expect }) => {
      const { dlq, source } = await createPair(aws, suffix);
      const entries = KINDS.flat().map((MessageBody, n) => ({
        MessageBody,
        ...(suffix && { MessageGroupId: `g${n}` }),
      }));
      await fill(aws, dlq, entries);
      const { code, stdout } = await cli(['peek', dlq.name]);

      expect(code).toBe(0);
      expect(stdout).toMatch(/^KIND 1 +120 of 200 have `sku: null`/);
      expect(stdout).toMatch(/50 of 200 have no `qty`, all from SNS[\s\S]*30 of 200 have the same `currency`/);
      expect(stdout.includes('The first expires in 4 d')).toBe(!suffix);
      expect(aws.writes.filter(({ operation }) => /Delete/.test(operation))).toEqual([]);
      const commands = stdout.match(/sqs-triage redrive (.*\\\n)*.*/g);
      expect(commands).toHaveLength(3);
      let left = 200;
      for (const at of [1, 0, 2]) {
        expect(await countsOf(aws, dlq)).toEqual({ waiting: left, inFlight: 0 });
        const line = `${commands[at].replace('sqs-triage', '"$0" "$1"')} --rate max --yes`;
        expect((await runProgram('sh', ['-c', line, process.execPath, BIN], { home, env: aws.env })).code).toBe(0);
        expect((await bodiesIn(aws, source)).sort()).toEqual(KINDS[at].toSorted());
        left -= KINDS[at].length;
      }
    },
  );

  test('previews a selection, and prints bodies only when asked, as text', async ({ aws, cli, expect }) => {
    const { dlq } = await createPair(aws);
    await fill(aws, dlq, ['{"n":1,"note":"dear\u009b2J reader"}', '{"n":2,"note":"other"}']);
    const args = ['peek', dlq.name, '--where', 'body.n == `1`', '--limit', '1'];

    expect((await cli([...args, '--json'])).stdout).not.toContain('reader');
    const { stdout } = await cli([...args, '--bodies']);
    expect(stdout).toContain('dear\\u009b2J reader');
    expect(stdout).not.toContain('other"');
  });
});

test.concurrent('purge --where takes what matches, once the name is typed', async ({ aws, home, terminal, expect }) => {
  const { dlq } = await createPair(aws);
  await fill(aws, dlq, ['{"n":1}', '{"n":9}', '{}', 'text']);
  const prompt = terminal(['purge', dlq.name, '--archive', 'a.jsonl', '--where', 'body.n < `5`']);
  await prompt.waitFor('type orders-dlq');
  prompt.type('orders-dlq\r');

  expect(await prompt.exited).toMatchObject({ code: 0, output: expect.stringMatching(/only\s+copy/) });
  expect(linesOf(join(home, 'a.jsonl')).map(({ body }) => body)).toEqual(['{"n":1}']);
  expect((await bodiesIn(aws, dlq)).sort()).toEqual(['text', '{"n":9}', '{}']);
});

describe.concurrent('redrive from this machine', () => {
  const FAST = ['--rate', 'max', '--yes', '--json'];

  /** A DLQ of two sources, in which each body names its own. fauxqs leaves out the attribute that says so. */
  async function shared(aws) {
    const dlq = await aws.createQueue('dead');
    const [a, b] = await Promise.all(['a', 'b'].map((name) => aws.createQueue(name, { dlq })));
    addDeadLetterReads(aws, { dead: [a, b] });
    aws.intercept('ReceiveMessage', async (_, next) => {
      const reply = await next();
      for (const { Body, Attributes } of reply.Messages ?? [])
        Attributes.DeadLetterQueueSourceArn = { a, b }[Body]?.arn;
      return reply;
    });
    await fill(aws, dlq, ['a', 'b', 'a', 'stray', 'b']);
    return async () => Promise.all([a, b, dlq].map(async (queue) => (await bodiesIn(aws, queue)).sort()));
  }

  test("takes only one source's messages from a shared DLQ", async ({ aws, cli, expect }) => {
    const contents = await shared(aws);

    expect((await cli(['redrive', 'a', ...FAST])).json).toMatchObject({ outcome: 'done', counts: { moved: 2 } });
    expect(await contents()).toEqual([['a', 'a'], [], ['b', 'b', 'stray']]);
  });

  test('returns each message to its own source, and guesses for none', async ({ aws, cli, expect }) => {
    const contents = await shared(aws);
    const { json } = await cli(['redrive', 'dead', '--limit', '99', '--force', 'shared-dlq', ...FAST]);

    expect(json.notes.join(' ')).toMatch(/1 message did not come from a (and|or) b/);
    expect(await contents()).toEqual([['a', 'a'], ['b', 'b'], ['stray']]);
  });

  test('serves a DLQ that no queue feeds, up to a limit', async ({ aws, cli, expect }) => {
    addDeadLetterReads(aws);
    const [dlq, to] = await Promise.all([aws.createQueue('sns-dlq'), aws.createQueue('orders')]);
    await fill(aws, dlq, Array(30).fill(viaSns('hello')));

    expect((await cli(['redrive', dlq.name, '--to', to.name, '--limit', '12', ...FAST])).code).toBe(0);
    expect(await countsOf(aws, dlq)).toEqual({ waiting: 18, inFlight: 0 });
    expect((await cli(['redrive', dlq.name, '--to', to.name, ...FAST])).code).toBe(0);
    expect(await bodiesIn(aws, to)).toEqual(Array(30).fill(viaSns('hello')));
  });

  test('says how many FIFO messages are behind one that stays', async ({ aws, cli, expect }) => {
    const { dlq, source } = await createPair(aws, '.fifo');
    await fill(aws, dlq, ['1', '2', '0', '3', '4']);
    const { code, json } = await cli(['redrive', dlq.name, '--where', 'body > `0`', ...FAST]);

    expect({ code, ...json.counts }).toMatchObject({ code: 1, moved: 2, unreachable: 2 });
    expect(await bodiesIn(aws, source)).toEqual(['1', '2']);
    expect(await bodiesIn(aws, dlq)).toEqual(['0', '3', '4']);
  });
});
