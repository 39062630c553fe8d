import { defineCommand } from '../../cli/define.ts';
import { wholeNumberBetween } from '../../cli/options.ts';

export const history = defineCommand({
  usage: 'history [queue]',
  summary: 'List what was changed from this machine',
  examples: [
    ['history', 'each change, with the command that reverses it'],
    ['history orders --limit 100', 'one queue, further back'],
  ],
  flags: (command) =>
    command.option('--limit <n>', 'how many of the latest to show', wholeNumberBetween(1, 1_000_000), 20),
  load: () => import('./run.ts'),
});
