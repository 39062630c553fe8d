// Times a whole diagnosis beside one `aws sqs get-queue-attributes`, on the same loopback server.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { startAws } from '../test/support/aws.js';
import { runCli, runProgram, temporaryFolder } from '../test/support/cli.js';
import { verdict } from './support/measure.js';

const ROUNDS = Number(process.argv[2] ?? 21);
const WARM_UP_ROUNDS = 3;
const TARGET = 0.6;

/** A version manager's shim takes time of its own, which would flatter the comparison. */
function awsExecutable() {
  try {
    return execFileSync('pyenv', ['which', 'aws'], { encoding: 'utf8', stdio: 'pipe' }).trim();
  } catch {
    return 'aws';
  }
}

/** A busy queue with a DLQ, alarms and a Lambda consumer, whose work has outlasted its visibility for 95 minutes. */
async function incident(aws) {
  const dlq = await aws.createQueue('orders-dlq', { MessageRetentionPeriod: 1_209_600 });
  const orders = await aws.createQueue('orders', { dlq, VisibilityTimeout: 30 });
  aws.lambda.addConsumer(orders, { name: 'order-handler:live', timeout: 60 });
  const around =
    (usual, now = usual) =>
    (ago) =>
      Math.round((ago < 95 ? now : usual) * (1 + 0.05 * Math.sin(ago)));
  const quiet = { ApproximateNumberOfMessagesVisible: 0, ApproximateNumberOfMessagesDelayed: 0 };
  aws.cloudwatch.set('orders', {
    ...quiet,
    ApproximateNumberOfMessagesNotVisible: around(8, 41),
    ApproximateAgeOfOldestMessage: around(6, 38),
    NumberOfMessagesSent: around(118),
    NumberOfMessagesReceived: around(118, 129),
    NumberOfMessagesDeleted: around(118, 128),
    NumberOfEmptyReceives: around(12),
  });
  aws.cloudwatch.set('orders-dlq', {
    ...quiet,
    ApproximateNumberOfMessagesNotVisible: 0,
    ApproximateAgeOfOldestMessage: 0,
    NumberOfMessagesSent: 0,
    NumberOfMessagesDeleted: 0,
  });
  aws.cloudwatch.set('order-handler', {
    Invocations: around(118, 129),
    Errors: 0,
    Throttles: 0,
    ConcurrentExecutions: around(9, 44),
    Duration: around(4000, 19_000),
    'Duration:p99': around(6000, 42_000),
    'Duration:Maximum': around(7000, 46_000),
  });
  aws.cloudwatch.addAlarm('orders is old', 'orders');
  aws.cloudwatch.addAlarm('orders-dlq has messages', 'orders-dlq', 'ApproximateNumberOfMessagesVisible');

  // The stub shares the cores with what is being timed, so it works each series out once.
  const replies = new Map();
  aws.intercept('GetMetricData', ({ input }, next) => {
    const key = JSON.stringify(input);
    return replies.get(key) ?? replies.set(key, next()).get(key);
  });
  return orders;
}

const aws = await startAws({ emulator: 'local-aws-sqs' });
const orders = await incident(aws);
const settings = { home: temporaryFolder(), env: { ...aws.env, AWS_DEFAULT_REGION: aws.env.AWS_REGION } };
const executable = awsExecutable();
const getAttributes = ['sqs', 'get-queue-attributes', '--queue-url', orders.url, '--attribute-names', 'All'];
const contenders = [
  {
    name: 'sqs-triage diagnose',
    run: () => runCli(['diagnose', 'orders'], settings),
    worked: ({ stdout }) => stdout.includes('visibility-too-short'),
    times: [],
  },
  {
    name: 'aws sqs get-queue-attributes',
    run: () => runProgram(executable, [...getAttributes, '--endpoint-url', aws.endpoint], settings),
    worked: ({ stdout }) => stdout.includes(orders.arn),
    times: [],
  },
];

try {
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const { name, run, worked, times } of contenders) {
      const started = performance.now();
      const result = await run();
      if (round >= 0) times.push(performance.now() - started);
      if (!worked(result)) throw new Error(`${name} failed:\n${result.stdout}${result.stderr}`);
    }
  }
  const version = (await runProgram(executable, ['--version'], settings)).stdout.split(' ')[0];
  console.log(`Node ${process.version}, ${version}, ${ROUNDS} alternating runs of each`);
} finally {
  await aws.close();
  rmSync(settings.home, { recursive: true });
}

const [ours, theirs] = contenders.map(({ name, times }) => {
  times.sort((a, b) => a - b);
  const median = times[times.length >> 1];
  console.log(
    `${name.padEnd(30)} median ${median.toFixed(0)} ms (${times[0].toFixed(0)} to ${times.at(-1).toFixed(0)})`,
  );
  return median;
});
verdict(
  ours / theirs <= TARGET,
  `a diagnosis takes ${(ours / theirs).toFixed(2)} of that one call, against at most ${TARGET}`,
);
