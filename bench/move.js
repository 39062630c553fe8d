// `redrive` from this machine beside replay-aws-dlq, on fauxqs with 20 ms added to each call. The peer takes 3 minutes,
// and `--alone` leaves it out.
import { execSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { countsOf, createPair, fill } from '../test/messages/queues.js';
import { ACCOUNT, startAws } from '../test/support/aws.js';
import { BIN, runProgram, temporaryFolder } from '../test/support/cli.js';
import { bodiesOf, LATENCY_MS, measure, median, verdict } from './support/measure.js';

const MESSAGES = 2000;
const RUNS = 5;
const MIXED = { small: 3000, large: 300 };
const aws = await startAws({ latencyMs: LATENCY_MS, keepInputs: false });

async function fullDlq(name) {
  const pair = await createPair(aws, '', name);
  await fill(aws, pair.dlq, bodiesOf(MESSAGES, 1024));
  aws.calls.length = 0;
  return pair;
}

/** With --where, and no --limit, it has to find the end of the queue for itself. */
const redriveAll = ({ name }) => ['redrive', name, '--where', 'body.n >= `0`', '--rate', 'max', '--yes'];

const lastDeleteAt = () => aws.calls.findLast(({ operation }) => operation.startsWith('DeleteMessage')).at + LATENCY_MS;

async function ours(run) {
  const { dlq, source } = await fullDlq(`ours-${run}`);
  const { startedAt, seconds } = await measure(BIN, redriveAll(dlq), { env: aws.env });
  if ((await countsOf(aws, source)).waiting !== MESSAGES) throw new Error('The redrive did not move every message.');
  return { seconds, toLast: (lastDeleteAt() - startedAt) / 1000, calls: aws.calls.length / MESSAGES };
}

async function peer() {
  // With the old AWS SDK it is over 100 MB, which is too much for a devDependency.
  const folder = temporaryFolder();
  execSync('npm install --prefix . --ignore-scripts --silent replay-aws-dlq@1.0.1', { cwd: folder });
  const { dlq, source } = await fullDlq('peer');
  // It calls whatever host the URLs name, so they name 127.0.0.1, and are turned back into those that fauxqs knows.
  const urls = [dlq, source].map(({ name }) => `${aws.endpoint}/${ACCOUNT}/${name}`);
  const stopRenaming = aws.intercept('*', ({ input }, next) =>
    next({ ...input, QueueUrl: (input.QueueUrl === urls[0] ? dlq : source).url }),
  );
  const startedAt = Date.now();
  const running = runProgram(process.execPath, [join(folder, 'node_modules/replay-aws-dlq/cli.js'), ...urls], {
    env: aws.env,
  });
  const deletes = () => aws.calls.filter(({ operation }) => operation === 'DeleteMessage').length;
  while (deletes() < MESSAGES && running.child.exitCode === null) await sleep(500);
  running.child.kill();
  const { stderr } = await running;
  stopRenaming();
  rmSync(folder, { recursive: true });
  if (deletes() < MESSAGES) throw new Error(`replay-aws-dlq stopped early:\n${stderr}`);
  return { toLast: (lastDeleteAt() - startedAt) / 1000, calls: aws.calls.length / MESSAGES };
}

/** Every poll that is out when the large ones begin brings 10 MiB. */
async function largeAfterSmall() {
  const { dlq, source } = await createPair(aws, '', 'mixed');
  await fill(aws, dlq, bodiesOf(MIXED.small, 1024));
  await fill(aws, dlq, bodiesOf(MIXED.large, 1024 * 1024));
  const { megabytes } = await measure(BIN, redriveAll(dlq), { env: aws.env });
  if ((await countsOf(aws, source)).waiting !== MIXED.small + MIXED.large) throw new Error('The redrive left some.');
  return megabytes;
}

const theirs = process.argv.includes('--alone') ? undefined : await peer();
const runs = [];
for (let run = 0; run < RUNS; run += 1) runs.push(await ours(run));
const megabytes = await largeAfterSmall();
await aws.close();

const { seconds, toLast, calls } = median(runs);
console.log(`${MESSAGES} messages of 1 KiB`);
console.log(
  `sqs-triage      ${toLast.toFixed(2)} s to its last message, ${seconds.toFixed(2)} s to exit (median of ${RUNS})`,
);
if (theirs) {
  const times = (own) => (theirs.toLast / own).toFixed(0);
  console.log(
    `replay-aws-dlq  ${theirs.toLast.toFixed(1)} s to its last message, ${theirs.calls.toFixed(2)} calls each`,
  );
  verdict(
    theirs.toLast / seconds >= 75,
    `${times(seconds)} times as fast to exit, ${times(toLast)} to the last (needs 75)`,
  );
}
verdict(calls <= 0.4, `${calls.toFixed(2)} calls a message (needs at most 0.4)`);
console.log(`${MIXED.large} messages of 1 MiB after ${MIXED.small} of 1 KiB`);
verdict(megabytes < 300, `${megabytes} MB at the peak (needs under 300)`);
