// What someone who set up release 0.1.0, and has changed nothing since, gets from this one.
import { expect, onTestFinished, test } from 'vitest';
import { iamAction, READS } from '../../src/aws/operations.ts';
import { startProxy } from '../support/proxy.js';
import { BUILT_CLI, runTool } from './cli.js';
import { diagnoseDirectly } from './direct.js';
import { casesIn } from './sets.js';
import { simulate } from './simulate.js';
import { serve } from './wire/server.js';

const SEED = 2;
const timeout = 600_000;

/** As its `permissions diagnose` printed them. */
const OLD_POLICY = [
  ...['cloudwatch:DescribeAlarms', 'cloudwatch:GetMetricData', 'lambda:GetFunction', 'lambda:ListEventSourceMappings'],
  ...['sqs:GetQueueAttributes', 'sqs:GetQueueUrl', 'sqs:ListDeadLetterSourceQueues', 'sqs:ListMessageMoveTasks'],
  ...['sqs:ListQueueTags', 'sqs:ListQueues'],
];
const NEWER_READS = Object.keys(READS).filter((operation) => !OLD_POLICY.includes(iamAction(operation)));

test('with its permissions, every story of the playbook keeps its status', { timeout }, async () => {
  for (const name of casesIn(['playbook'])) {
    const story = simulate(name, SEED);
    const statusNow = async () => (await diagnoseDirectly(story)).report.status;
    story.world.denied.clear();
    const status = await statusNow();
    for (const operation of NEWER_READS) story.world.denied.add(operation);
    expect.soft(await statusNow(), name).toBe(status);
  }
});

test.for(['deploy-throws', 'policy-drops-topic', 'service-crash-loop'])(
  'with its three endpoint variables, no call about %s leaves for AWS',
  { timeout },
  async (name) => {
    const { world, expected } = simulate(name, SEED);
    const [server, proxy] = await Promise.all([serve(world), startProxy('refusing')]);
    onTestFinished(server.close);
    onTestFinished(proxy.close);
    const { AWS_ENDPOINT_URL: endpoint, ...env } = server.env;
    for (const service of ['SQS', 'CLOUDWATCH', 'LAMBDA']) env[`AWS_ENDPOINT_URL_${service}`] = endpoint;
    env.HTTPS_PROXY = proxy.address;

    for (const command of [['diagnose', '--log-group', 'any'], ['check'], ['timeline']]) {
      const { report } = await runTool(BUILT_CLI, [...command, expected.queue.name, '--json'], env);
      expect(JSON.stringify(report), command[0]).toContain(
        command[0] === 'check' ? expected.queue.name : 'AWS_ENDPOINT_URL_',
      );
    }
    expect(proxy.seen).toEqual([]);
  },
);
