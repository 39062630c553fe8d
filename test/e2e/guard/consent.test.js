import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { guardedOutputSchema } from '../../../src/guard/schema.ts';
import { DENIED, STALL } from '../../support/faults.js';
import { testOn } from '../../support/test.js';
import { attributesOf, operations, withDeadLetters } from './scenes.js';

const test = testOn('local-aws-sqs');
const PROMPT = '[y/N]';
const RAISE = ['set-visibility', 'orders', '6m'];

const COMMANDS = {
  'set-visibility orders 6m': (aws) => aws.createQueue('orders'),
  'set-retention orders 14d': (aws) => aws.createQueue('orders'),
  'attach-dlq orders': (aws) => aws.createQueue('orders'),
  'pause orders': async (aws) => aws.lambda.addConsumer(await aws.createQueue('orders')),
  'resume orders': async (aws) => aws.lambda.addConsumer(await aws.createQueue('orders'), { State: 'Disabled' }),
  'redrive orders': withDeadLetters,
  'redrive orders --limit 1': withDeadLetters,
  'redrive orders --cancel': async (aws) => {
    await withDeadLetters(aws);
    aws.intercept('ListMessageMoveTasks', ({ input }) => ({
      Results: input.SourceArn.endsWith('dlq') ? [{ Status: 'RUNNING', TaskHandle: 'h', StartedTimestamp: 1e12 }] : [],
    }));
  },
};

describe.concurrent('without consent, nothing is written', () => {
  test.for(Object.keys(COMMANDS))('%s', async (command, { aws, cli, terminal, expect }) => {
    await COMMANDS[command](aws);
    const args = command.split(' ');

    const dryRun = await cli([...args, '--dry-run', '--yes', '--json']);
    expect([dryRun.code, guardedOutputSchema.parse(dryRun.json).outcome]).toEqual([0, 'planned']);
    expect(dryRun.json.summary).toContain('Write permission was not tested');

    const piped = await cli([...args, '--json'], { input: 'y\n' });
    expect([piped.code, piped.json.refusals[0].id]).toEqual([2, 'no-consent']);

    const asked = terminal(args);
    await asked.waitFor(PROMPT);
    asked.type('n\r');
    expect((await asked.exited).code).toBe(2);

    expect(aws.writes).toEqual([]);
  });

  test.for([
    ['Enter', '\r'],
    ['Ctrl-C', '\x03'],
    ['Ctrl-D', '\x04'],
  ])('%s at the prompt', async ([, keys], { aws, terminal, expect }) => {
    await aws.createQueue('orders');
    const asked = terminal(RAISE);
    await asked.waitFor(PROMPT);
    asked.type(keys);
    expect(await asked.exited).toMatchObject({ code: 2, output: expect.stringContaining('Nothing was changed') });
    expect(aws.writes).toEqual([]);
  });

  test('Ctrl-C during the preflight', async ({ aws, cli, expect }) => {
    await aws.createQueue('orders');
    const interrupt = () => running.child.kill('SIGINT') && STALL;
    aws.intercept('GetMetricData', interrupt, { times: 1 });
    const running = cli([...RAISE, '--yes', '--force', 'metrics-unchecked']);
    expect((await running).code).toBe(2);
    expect(aws.writes).toEqual([]);
  });

  test('a bare --force does not swallow --dry-run', async ({ aws, cli, expect }) => {
    await aws.createQueue('orders');
    const { code, stderr } = await cli([...RAISE, '--yes', '--force', '--dry-run']);
    expect([code, stderr, aws.calls]).toEqual([3, expect.stringMatching(/id\s+of\s+one\s+refusal/), []]);
  });

  test('a near match', async ({ aws, cli, expect }) => {
    await aws.createQueue('Orders');
    expect(await cli([...RAISE, '--yes'])).toMatchObject({ code: 3, stderr: expect.stringContaining('Orders?') });
    expect(aws.writes).toEqual([]);
  });
});

describe.concurrent('the guard', () => {
  test('goes ahead on a yes, after showing the plan beside JSON', async ({ aws, terminal, expect }) => {
    const orders = await aws.createQueue('orders');
    const asked = terminal([...RAISE, '--json']);
    await asked.waitFor(PROMPT);
    expect(asked.output()).toMatch(/account 000000000000[\s\S]*30s → 6m/);
    asked.type(' Yes \r');
    expect((await asked.exited).code).toBe(0);
    expect((await attributesOf(aws, orders)).VisibilityTimeout).toBe('360');
  });

  test('stops if the setting changed while it asked', async ({ aws, terminal, expect }) => {
    const { url } = await aws.createQueue('orders');
    const asked = terminal(['set-retention', 'orders', '7d']);
    await asked.waitFor(PROMPT);
    await aws.sqs.setQueueAttributes({ QueueUrl: url, Attributes: { MessageRetentionPeriod: '1209600' } });
    asked.type('y\r');
    expect(await asked.exited).toMatchObject({ code: 2, output: expect.stringContaining('changed-since-plan') });
    expect(aws.writes).toEqual([]);
  });

  test('warns at a prompt of a check that was denied', async ({ aws, terminal, expect }) => {
    await aws.createQueue('orders');
    aws.intercept('GetMetricData', DENIED);
    const asked = terminal(RAISE);
    await asked.waitFor(PROMPT);
    expect(asked.output()).toMatch(/Warning[\s\S]*cloudwatch:GetMetricData/);
    asked.type('y\r');
    expect((await asked.exited).code).toBe(0);
  });

  test('lifts only the refusal that is forced', async ({ aws, cli, expect }) => {
    aws.lambda.addConsumer(await aws.createQueue('orders'), { timeout: 20 });
    aws.intercept('GetMetricData', DENIED);
    const lower = ['set-visibility', 'orders', '10', '--yes', '--json', '--force', 'Below-Function-Timeout'];

    expect((await cli(lower)).json.refusals.map(({ id }) => id)).toEqual(['metrics-unchecked']);
    expect(aws.writes).toEqual([]);

    const { code, json } = await cli([...lower, '--force', 'metrics-unchecked']);
    expect([code, json.plan.warnings.map(({ forced }) => forced)]).toEqual([0, [true, true]]);
  });

  test('names the IAM action of a denied write', async ({ aws, cli, expect }) => {
    await aws.createQueue('orders');
    aws.intercept('SetQueueAttributes', DENIED);
    const { code, json } = await cli([...RAISE, '--yes', '--json']);
    expect([code, json.outcome, json.summary]).toEqual([1, 'failed', 'Nothing was changed.']);
    expect(json.error.message).toContain('sqs:SetQueueAttributes');
  });

  test('has the journal entry on disk before the write', async ({ aws, cli, home, expect }) => {
    await aws.createQueue('orders');
    aws.intercept('SetQueueAttributes', () => {
      running.child.kill('SIGKILL');
      return STALL;
    });
    const running = cli([...RAISE, '--yes']);
    await running;
    const { journal, entries } = (await cli(['history', '--json'])).json;
    expect(entries).toMatchObject([{ outcome: 'unfinished', plan: { changes: [{ before: '30s', after: '6m' }] } }]);
    expect(journal.startsWith(home)).toBe(true);
    expect(JSON.parse(readFileSync(journal, 'utf8')).event).toBe('started');
  });

  test('refuses without a journal, unless forced', async ({ aws, cli, expect }) => {
    await aws.createQueue('orders');
    const { journal } = (await cli(['history', '--json'])).json;
    mkdirSync(join(journal, '../..'), { recursive: true });
    writeFileSync(join(journal, '..'), '');
    expect((await cli([...RAISE, '--yes', '--json'])).json.refusals[0].id).toBe('no-journal');
    expect(aws.writes).toEqual([]);
    expect((await cli([...RAISE, '--yes', '--force', 'no-journal'])).code).toBe(0);
  });

  test('exits 1 if its output is lost after a write', async ({ aws, cli, expect }) => {
    await aws.createQueue('orders');
    aws.intercept('SetQueueAttributes', (_, next) => {
      running.child.stdout.destroy();
      return next();
    });
    const running = cli([...RAISE, '--yes']);
    expect((await running).code).toBe(1);
    expect(operations(aws.writes)).toEqual(['SetQueueAttributes']);
  });

  test('exits 1 on a crash after a write', async ({ aws, cli, home, expect }) => {
    await aws.createQueue('orders');
    writeFileSync(join(home, 'crash.cjs'), "process.on('SIGUSR2', () => { throw new Error('boom'); });");
    aws.intercept('SetQueueAttributes', () => {
      running.child.kill('SIGUSR2');
      return STALL;
    });
    const running = cli([...RAISE, '--yes', '--json'], { env: { NODE_OPTIONS: '--require ./crash.cjs' } });
    const { code, json } = await running;
    expect([code, json.outcome, json.error.message]).toEqual([1, 'partial', 'Unexpected failure: boom']);
  });
});
