// Speed and memory of `purge --archive` and `restore --rate max`, on fauxqs with 20 ms added to each call.
import { rmSync } from 'node:fs';
import { addDeadLetterReads, countsOf, fill } from '../test/messages/queues.js';
import { startAws } from '../test/support/aws.js';
import { BIN, temporaryFolder } from '../test/support/cli.js';
import { besideThis, bodiesOf, LATENCY_MS, measure, verdict } from './support/measure.js';

const KIB = 1024;
const CASES = [
  { messages: 10_000, bytes: KIB, mostMegabytes: 200 },
  { messages: 100_000, bytes: KIB, mostMegabytes: 200 },
  { messages: 300, bytes: KIB * KIB, mostMegabytes: 300 },
  { messages: 300, bytes: KIB * KIB, mostMegabytes: 300, afterSmall: 3000 },
];

for (const { messages: sized, bytes, mostMegabytes, afterSmall = 0 } of CASES) {
  const messages = afterSmall + sized;
  const aws = await startAws({ latencyMs: LATENCY_MS, keepInputs: false });
  const settings = { env: aws.env, home: temporaryFolder() };
  addDeadLetterReads(aws);
  const queue = await aws.createQueue('bench');
  await fill(aws, queue, bodiesOf(afterSmall, KIB));
  await fill(aws, queue, bodiesOf(sized, bytes));

  async function timed(script, args, leaves) {
    const { seconds, megabytes } = await measure(script, args, settings);
    const { waiting, inFlight } = await countsOf(aws, queue);
    if (waiting !== leaves || inFlight > 0) throw new Error(`${args[0]} left ${waiting} and ${inFlight} in flight.`);
    return { perSecond: Math.round(messages / seconds), megabytes };
  }
  const ours = {
    purge: await timed(BIN, ['purge', 'bench', '--archive', 'ours.jsonl', '--confirm', 'bench'], 0),
    restore: await timed(BIN, ['restore', 'ours.jsonl', '--rate', 'max', '--yes'], messages),
  };
  const bare = bytes === KIB && {
    purge: await timed(besideThis('bare.js'), ['drain', queue.url, 'bare.jsonl'], 0),
    restore: await timed(besideThis('bare.js'), ['send', queue.url, 'bare.jsonl'], messages),
  };

  console.log(
    `${sized} messages of ${bytes / KIB} KiB${afterSmall ? ` after ${afterSmall} of 1 KiB` : ''}, from start to exit`,
  );
  for (const [job, { perSecond, megabytes }] of Object.entries(ours)) {
    if (bare) {
      const share = Math.round((100 * perSecond) / bare[job].perSecond);
      const text = `${job}: ${perSecond} a second, ${share}% of a bare script's ${bare[job].perSecond}`;
      verdict(perSecond >= 2000 || share >= 80, `${text} (needs 2000, or 80%)`);
    }
    verdict(megabytes < mostMegabytes, `${job}: ${megabytes} MB at the peak (needs under ${mostMegabytes})`);
  }
  await aws.close();
  rmSync(settings.home, { recursive: true });
}
