import { describe, expect } from 'vitest';
import { runCli } from '../support/cli.js';
import { testOn } from '../support/test.js';
import { HEALTHY, publish, withDeadLetters } from './guard/scenes.js';

const test = testOn('local-aws-sqs');

/** Runs of each command that between them make every call it can. One that starts with `+` only sets the scene. */
const RUNS = {
  diagnose: ['diagnose orders', 'diagnose ordres'],
  check: ['check orders', 'check --all'],
  explain: ['explain'],
  demo: ['demo'],
  permissions: [],
  history: ['history'],
  pause: ['pause orders --yes'],
  resume: ['+pause orders --yes', 'resume orders --yes'],
  'set-visibility': ['set-visibility orders 6m --yes'],
  'set-retention': ['set-retention orders 14d --yes'],
  'attach-dlq': ['attach-dlq plain --yes'],
  peek: ['peek orders-dlq --yes'],
  purge: [
    "purge orders-dlq --archive a.jsonl --where body=='m1' --confirm orders-dlq",
    'purge orders-dlq --no-archive --confirm orders-dlq',
  ],
  restore: ['+purge orders-dlq --archive a.jsonl --confirm orders-dlq', 'restore a.jsonl --to orders --rate max --yes'],
  redrive: [
    "redrive orders-dlq --where body=='m1' --yes",
    'redrive orders-dlq --rate 1 --no-wait --yes',
    'redrive orders-dlq --cancel --yes',
  ],
};

const help = (await runCli(['--help'])).stdout;
const commands = help.split('Commands:')[1].match(/(?<=^ {2})(?!help)[a-z-]+/gm);
const actionsOf = ({ json }) => json.Statement.flatMap(({ Action }) => Action);

describe.concurrent('permissions', () => {
  test.for(commands)('for %s are those of the calls that it makes', async (command, { aws, cli }) => {
    const { orders, dlq } = await withDeadLetters(
      aws,
      Array.from({ length: 30 }, (_, index) => `m${index}`),
    );
    const plain = await aws.createQueue('plain');
    for (const queue of [orders, plain]) {
      aws.lambda.addConsumer(queue, { name: queue === orders ? 'handler' : 'other' });
      publish(aws, queue, HEALTHY);
    }
    aws.cloudwatch.set('other', { Invocations: HEALTHY.invocations, Errors: 0 });
    if (command === 'purge' || command === 'peek') aws.lambda.addConsumer(dlq, { name: 'idle', State: 'Disabled' });

    const used = new Set();
    const transcript = [];
    for (const line of RUNS[command]) {
      const { stdout, stderr } = await cli(line.replace('+', '').split(' '));
      transcript.push(stdout, stderr);
      const calls = aws.calls.splice(0);
      if (line.startsWith('+')) continue;
      for (const { service, operation } of calls) used.add(`${service}:${operation.replace(/Batch$/, '')}`);
    }
    // Any command lists queues to suggest a name, as the mistyped run of `diagnose` shows.
    if (used.has('sqs:GetQueueUrl') && command !== 'diagnose') used.add('sqs:ListQueues');

    expect(actionsOf(await cli(['permissions', command])), transcript.join('\n')).toEqual([...used].sort());
  });

  test('by default allow only reads', async ({ cli }) => {
    const actions = actionsOf(await cli(['permissions']));
    expect(actions).toContain('cloudwatch:GetMetricData');
    expect(actions.filter((action) => !/:(Get|List|Describe)/.test(action))).toEqual([]);
  });

  test('for several commands are joined, with the KMS actions beside the policy', async ({ cli }) => {
    const result = await cli(['permissions', 'Pause,', 'restore']);
    expect(actionsOf(result)).toEqual(expect.arrayContaining(['lambda:UpdateEventSourceMapping', 'sqs:SendMessage']));
    expect(result.stderr).toContain('kms:Decrypt and kms:GenerateDataKey');
  });

  test('for a mistyped command are not guessed', async ({ cli }) => {
    expect(await cli(['permissions', 'redrve'])).toMatchObject({
      code: 3,
      stdout: '',
      stderr: expect.stringContaining('Did you mean redrive?'),
    });
  });
});
