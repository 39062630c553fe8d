import { split } from 'shlex';
import { describe } from 'vitest';
import { attachDlq } from '../../../src/steps/dlq.ts';
import { testOn } from '../../support/test.js';
import { attributesOf, deploy, FAILING, HEALTHY, minutesAgo, publish, withDeadLetters } from './scenes.js';

const test = testOn('stub');
const yes = (line) => [...split(line), '--yes', '--json'];
const idsOf = ({ json }) => json.refusals.map(({ id }) => id);

describe.concurrent('attach-dlq', () => {
  /** Each hour, ten minutes in which nothing succeeds, and then one that catches up. */
  function hourlyOutage(ago) {
    const minute = 59 - (ago % 60);
    if (minute >= 10 && minute < 20)
      return { sent: 10, received: 20 * (minute - 9), inFlight: 10 * (minute - 9), empty: 9 };
    return { sent: 10, received: minute === 20 ? 110 : 10, deleted: minute === 20 ? 110 : 10, empty: 9 };
  }

  test('is refused where failures have always cleared, and offers receives that outlast them', async ({
    aws,
    cli,
    expect,
  }) => {
    const orders = await aws.createQueue('orders', { VisibilityTimeout: 30 });
    publish(aws, orders, hourlyOutage);
    const refused = await cli(yes('attach-dlq orders'));

    expect([refused.code, idsOf(refused), aws.writes]).toEqual([2, ['failures-clear'], []]);
    expect((await cli([...split(refused.json.refusals[0].next[1].command).slice(1), '--yes'])).code).toBe(0);
    expect(JSON.parse((await attributesOf(aws, orders)).RedrivePolicy).maxReceiveCount * 30).toBeGreaterThan(1200);
  });

  test.for([
    ['orders', { KmsMasterKeyId: 'alias/orders' }],
    ['orders.fifo', {}],
  ])('makes for %s the queue that its printed forms do', async ([name, attributes], { aws, cli, expect }) => {
    const orders = await aws.createQueue(name, attributes);
    const { json } = await cli(yes(`attach-dlq ${name}`));
    const step = attachDlq({ ...orders, kmsKeyId: attributes.KmsMasterKeyId });
    const [created, attached] = aws.writes.map(({ input }) => input.Attributes);

    expect([created, attached]).toEqual([step.aws, step.awsThen].map((words) => JSON.parse(words.at(-1))));
    expect(created).toMatchObject({ ...attributes, RedriveAllowPolicy: expect.stringContaining(orders.arn) });
    expect(json.plan.terraform).toContain(step.terraform);
    expect(step.terraform).toMatch(attributes.KmsMasterKeyId ? /alias\/orders.*byQueue/s : /sse_enabled.*byQueue/s);
  });
});

describe.concurrent('set-visibility on a durable function', () => {
  async function durable(aws, ExecutionTimeout) {
    const orders = await aws.createQueue('orders', { VisibilityTimeout: 60 });
    aws.lambda.addConsumer(orders, { timeout: 10, configuration: { DurableConfig: { ExecutionTimeout } } });
    return orders;
  }

  test('goes by the whole execution, not by one step', async ({ aws, cli, expect }) => {
    const orders = await durable(aws, 600);
    const short = await cli(yes('set-visibility orders 2m'));
    await cli(yes('set-visibility orders auto'));

    expect(short.json.refusals).toMatchObject([
      { id: 'below-function-timeout', reason: expect.stringContaining('durable') },
    ]);
    expect((await attributesOf(aws, orders)).VisibilityTimeout).toBe('3600');
  });

  test("takes SQS's longest where the execution may outlast it, and says so", async ({ aws, cli, expect }) => {
    await durable(aws, 86_400);
    const { code, json } = await cli(yes('set-visibility orders auto'));

    expect([code, json.plan.changes[0].after]).toEqual([0, '12h']);
    expect(json.plan.notes.join()).toContain('longer than SQS allows');
  });
});

test.concurrent('a pause does not advise keeping it in Terraform', async ({ aws, cli, expect }) => {
  aws.lambda.addConsumer(await aws.createQueue('orders'));

  expect(await cli(['pause', 'orders', '--yes'])).toMatchObject({
    code: 0,
    stdout: expect.not.stringContaining('Terraform'),
  });
});

test.concurrent.for([
  [10, 0, []],
  [11, 0, ['consumer-failing']],
  [10, 30, ['consumer-failing']],
])(
  '%i messages, %i min after a deploy, into a failing function meet %j',
  async ([limit, ago, ids], { aws, cli, expect }) => {
    const { orders } = await withDeadLetters(aws, Array(20).fill('m'));
    aws.lambda.addConsumer(orders);
    publish(aws, orders, (at) => (at < 20 ? FAILING : HEALTHY));
    deploy(aws, minutesAgo(ago));

    expect(idsOf(await cli(yes(`redrive orders --limit ${limit} --dry-run`)))).toEqual(ids);
  },
);
