import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { runCli } from '../support/cli.js';
import { DENIED } from '../support/faults.js';
import { testOn } from '../support/test.js';
import { HEALTHY, publish, send } from './guard/scenes.js';

const SNAPSHOT = fileURLToPath(new URL('../fixtures/snapshot-v1.json', import.meta.url));
const from = (...args) => runCli(['diagnose', '--from', SNAPSHOT, ...args]);

describe.concurrent('offline', () => {
  test('demo says that it is simulated, exits 0, and leaves out the profile and endpoint in use', async () => {
    const env = {
      AWS_PROFILE: 'production',
      AWS_ENDPOINT_URL: 'http://never-called.invalid',
      AWS_ACCESS_KEY_ID: undefined,
    };
    const { code, stdout } = await runCli(['demo'], { env });
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^CRITICAL[\s\S]*is simulated/)]);
    expect(stdout).not.toMatch(/production|never-called/);
  });

  test('a snapshot gives its exit code, and the flags as people type them', async () => {
    const [plain, ignoring] = await Promise.all([
      from('--format', 'Markdown'),
      from('--json', '--ignore', 'Function-Failing, dead-letters-waiting', '--symptom', ' STUCK'),
    ]);
    expect([plain.code, plain.stdout]).toEqual([
      2,
      expect.stringMatching(/^## CRITICAL: orders[\s\S]*From a snapshot/),
    ]);
    expect([ignoring.code, ignoring.json.ignored]).toEqual([0, ['function-failing', 'dead-letters-waiting']]);
  });

  test.for([
    [['diagnose'], 'sqs-triage check --all'],
    [['diagnose', 'refunds', '--from', SNAPSHOT], 'a snapshot of orders, not of refunds'],
    [['diagnose', 'orders', '--ignore', 'dlq-mising'], 'Did you mean dlq-missing?'],
    [['diagnose', 'orders', '--symptom', 'duplicate'], 'Did you mean duplicates?'],
    [['diagnose', 'orders', '--json', '--format', 'markdown'], 'Give only one'],
    [['demo', 'fifo'], 'Did you mean fifo-block?'],
  ])('%j is bad usage', async ([args, hint]) => {
    const { code, stderr } = await runCli(args);
    expect([code, stderr.replace(/\s+/g, ' ')]).toEqual([3, expect.stringContaining(hint)]);
  });

  test('explain takes a pasted line that is not quoted', async () => {
    const { code, json } = await runCli(['explain', 'error', 'AWS.SimpleQueueService.PurgeQueueInProgress', '--json']);
    expect([code, json.awsError.id]).toEqual([0, 'PurgeQueueInProgress']);
  });
});

describe.concurrent('against an emulator', () => {
  const test = testOn('local-aws-sqs');

  test('--since widens the window, and the tags are read', async ({ aws, cli }) => {
    const orders = await aws.createQueue('orders', { tags: { 'sqs-triage:max-age': '5m', owner: 'secret-team' } });
    publish(aws, orders, { ...HEALTHY, age: 600 });
    const { code, stdout } = await cli(['diagnose', 'orders', '--since', '24h']);
    expect([code, stdout]).toEqual([2, expect.stringMatching(/1 d ago +now[\s\S]*too-old/)]);
  });

  test('a snapshot that cannot be saved is an error, after the report', async ({ aws, cli }) => {
    publish(aws, await aws.createQueue('orders'), HEALTHY);
    const { code, stdout, stderr } = await cli(['diagnose', 'orders', '--save', 'no-such-folder/orders.json']);
    expect([code, stdout, stderr]).toEqual([
      3,
      expect.stringMatching(/^OK/),
      expect.stringContaining('Could not save'),
    ]);
  });

  test('--watch reports a change of verdict, outlives a failed look, and exits with the last status', async ({
    aws,
    terminal,
  }) => {
    const orders = await aws.createQueue('orders');
    aws.lambda.addConsumer(orders);
    aws.lambda.mappings[0].State = 'Disabled';
    await send(aws, orders, ['a']);
    publish(aws, orders, { sent: 1, waiting: 1 });
    const { waitFor, type, exited } = terminal(['diagnose', 'orders', '--watch', '--interval', '1s']);
    await waitFor(/CRITICAL +1 +0 +- +no change/);

    const endDenial = aws.intercept('GetQueueAttributes', DENIED);
    await waitFor(/UNKNOWN +Access denied/);
    aws.lambda.mappings[0].State = 'Enabled';
    publish(aws, orders, HEALTHY);
    endDenial();
    await waitFor(/OK +orders[\s\S]*Ctrl-C stops/);
    type('\x03');
    expect((await exited).code).toBe(0);
  });
});
