import { defineCommand } from '../../cli/define.ts';
import { rateOption } from '../../cli/guard-flags.ts';
import { DESTINATION_REFUSALS, UNCHECKED } from '../../guard/refusals/shared.ts';
import { REFUSALS } from './refusals.ts';

export const restore = defineCommand({
  usage: 'restore <archive>',
  summary: "Send an archive's messages back",
  examples: [
    ['restore dead.jsonl', 'to the queue that they came from; run it again to go on after a stop'],
    ['restore dead.jsonl --to orders --rate 50', 'to another queue, gently'],
  ],
  calls: ['SendMessageBatch'],
  consent: 'yes',
  refusals: { ...REFUSALS, ...DESTINATION_REFUSALS, ...UNCHECKED },
  flags: (command) =>
    command.option('--to <queue>', 'where to send them; by default where they came from').addOption(rateOption()),
  load: () => import('./run.ts'),
});
