// Times a whole diagnosis with its trail, at 50 ms a call and under AWS's quotas. Usage: node bench/trail.js [EVENTS]
import { BUILT_CLI, runTool } from '../test/drills/cli.js';
import { simulate } from '../test/drills/simulate.js';
import { serve } from '../test/drills/wire/server.js';

const [events = 1_000_000] = process.argv.slice(2).map(Number);

/** Fills the function's log group up with lines of one kind, evenly over the whole story. */
const flooding = (line) => (story) => {
  const { group } = story.expected.lambda.log;
  const count = events - group.events.length;
  for (let index = 0; index < count; index++) {
    group.add((story.world.duration * index) / count, `@DAY@/[$LATEST]${index % 50}`, line(index));
  }
};

const CASES = [
  ['a deploy that throws', 'deploy-throws'],
  ['an alias that was moved', 'alias-moved'],
  ['a policy that drops a topic', 'policy-drops-topic'],
  ['a crash among 300 ECS services', 'crash-among-300-services'],
  ['no consumer among 300 ECS services', 'none-among-300-services'],
  ['a slow search', 'slow-log-search'],
  [`${events} events, few of them errors`, 'deploy-throws', flooding(() => '@TIME@\t-\tINFO\tworking')],
  [`${events} events, all errors`, 'deploy-throws', flooding((index) => `@TIME@\t${index}\tERROR\tretry ${index}`)],
];

const rows = [];
for (const [label, name, prepare] of CASES) {
  const story = simulate(name, 1);
  prepare?.(story);
  const { env, meter, close } = await serve(story.world, { latencyMs: 50 });
  const startedMs = performance.now();
  const { report } = await runTool(BUILT_CLI, ['diagnose', story.expected.queue.name, '--json'], env);
  const seconds = Number(((performance.now() - startedMs) / 1000).toFixed(2));
  close();
  const [{ errors, changes }] = report.findings;
  rows.push({ label, seconds, throttled: meter.throttled, error: errors?.[0]?.type, change: changes?.[0]?.action });
}
console.table(rows);
