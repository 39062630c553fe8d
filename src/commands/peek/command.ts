import { defineCommand } from '../../cli/define.ts';
import { whereOption } from '../../cli/guard-flags.ts';
import { wholeNumberBetween } from '../../cli/options.ts';

export const peek = defineCommand({
  usage: 'peek <queue>',
  summary: 'Sample messages and group them by what they share',
  examples: [
    ['peek orders-dlq', 'what kinds of message failed'],
    [`peek orders-dlq --where "body.sku == 'A1'" --bodies`, 'preview a selection, and read some of it'],
  ],
  calls: ['ReceiveMessage', 'ChangeMessageVisibilityBatch'],
  consent: 'yes',
  flags: (command) =>
    command
      .option('--limit <n>', 'how many to sample (default: 1000; 10 with --bodies)', wholeNumberBetween(1, 100_000))
      .addOption(whereOption())
      .option('--bodies', 'also print each whole message'),
  load: () => import('./run.ts'),
});
