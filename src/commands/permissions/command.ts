import { defineCommand } from '../../cli/define.ts';

export const permissions = defineCommand({
  usage: 'permissions [command...]',
  summary: 'Print the least IAM policy for these commands',
  examples: [
    ['permissions', 'for the commands that only read'],
    ['permissions redrive purge', 'for exactly these'],
  ],
  load: () => import('./run.ts'),
});
