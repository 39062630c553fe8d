import { defineCommand } from '../../cli/define.ts';
import { filled, listOf } from '../../cli/options.ts';

/** An empty list would allow everything. */
const names = (typed: string, earlier?: string[]) => listOf(filled(typed.replaceAll(',', ' ')), earlier);

export const permissions = defineCommand({
  usage: 'permissions [command...]',
  summary: 'Print the least IAM policy for these commands',
  examples: [
    ['permissions', 'for the commands that only read'],
    ['permissions redrive purge', 'for exactly these'],
    ['permissions pause resume --prefix orders --function orders-handler', "for one team's queues and consumer"],
  ],
  flags(command) {
    command
      .option('--queue <queue>', 'only this queue; name its DLQ too; may be repeated', names)
      .option('--prefix <prefix>', 'only queues whose name starts so; may be repeated', names)
      .option('--function <name>', 'only this function and its mappings; may be repeated', names)
      .option('--log-group <name>', 'only this log group; may be repeated', names);
  },
  load: () => import('./run.ts'),
});
