// Runs the night's commands on a simulated clock, and prints what each printed, as JSON.
import { syncBuiltinESMExports } from 'node:module';
import { install } from '@sinonjs/fake-timers';
import { Command } from 'commander';
import { split } from 'shlex';
import { addCommand } from '../../../src/cli/define.ts';
import { addCommonOptions } from '../../../src/cli/options.ts';
import { COMMANDS } from '../../../src/commands/index.ts';
import { catchUp, rollBack, START, timeOf } from './account.js';

const clock = install({
  now: START * 1000,
  toFake: ['Date', 'performance', 'setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'],
});
syncBuiltinESMExports();

const write = process.stdout.write.bind(process.stdout);
const isReadingFiles = () => process.getActiveResourcesInfo().some((kind) => /Req/.test(kind));

/** Time passes only while the command has nothing else to wait for, so the machine's speed changes nothing. */
async function whileTimePasses(work) {
  let ended = false;
  const result = work.finally(() => {
    ended = true;
  });
  while (!ended) {
    await new Promise(setImmediate);
    if (ended || isReadingFiles()) continue;
    clock.next();
    // Node waits at least a millisecond for any timer, and the simulated clock would not.
    clock.tick(1);
  }
  return result;
}

function waitUntil(time) {
  if (timeOf(time) * 1000 < Date.now()) throw new Error(`The last command ran past ${time}.`);
  clock.tick(timeOf(time) * 1000 - Date.now());
  catchUp();
}

const steps = {};

async function run(name, time, typed) {
  waitUntil(time);
  let output = '';
  process.stdout.write = (text) => {
    output += text;
  };
  const program = new Command();
  addCommonOptions(program);
  for (const definition of COMMANDS) addCommand(program, definition);
  await whileTimePasses(program.parseAsync(split(typed), { from: 'user' }));
  steps[name] = { typed, code: process.exitCode, output: output.trimEnd() };
}

await run('page', '03:05', 'diagnose orders');
await run('pause', '03:06', "pause orders --reason 'release 43 throws' --yes");
await run('refused', '03:07', 'resume orders --yes');
waitUntil('03:09');
rollBack();
await run('resume', '03:10', 'resume orders --yes');
await run('canary', '03:18', 'redrive orders-dlq --limit 10 --verify --yes');
await run('rest', '03:25', 'redrive orders-dlq --verify --yes');
await run('peek', '03:40', 'peek orders-dlq');
await run('soak', '03:41', 'check orders --soak 10m');
await run('past', '09:00', 'diagnose orders --at 03:00');
await run('timeline', '09:01', 'timeline orders --since 8h');
// Last, since the timeline would show the archive's path, which differs from run to run.
await run('purge', '09:05', 'purge orders-dlq --archive bad.jsonl --confirm orders-dlq');

write(JSON.stringify(steps), () => process.exit(0));
