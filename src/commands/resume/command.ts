import { defineCommand } from '../../cli/define.ts';
import { functionOption } from '../../cli/guard-flags.ts';
import { wholeNumberBetween } from '../../cli/options.ts';

export const resume = defineCommand({
  usage: 'resume <queue>',
  summary: "Restart a queue's Lambda trigger",
  examples: [
    ['resume orders', 'after the rollback'],
    ['resume orders --max-concurrency 5', 'work off the backlog gently'],
  ],
  calls: ['GetEventSourceMapping', 'UpdateEventSourceMapping'],
  consent: 'yes',
  flags: (command) =>
    command
      .addOption(functionOption())
      .option('--max-concurrency <n>', 'the most invocations at a time', wholeNumberBetween(2, 1000)),
  load: () => import('./run.ts'),
});
