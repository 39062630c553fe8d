import { defineCommand } from '../../cli/define.ts';
import { REFUSALS } from './refusals.ts';

export const setRetention = defineCommand({
  usage: 'set-retention <queue> <duration...>',
  summary: 'Keep messages for longer',
  examples: [['set-retention orders 14d', 'buy time before messages expire']],
  calls: ['SetQueueAttributes'],
  consent: 'yes',
  refusals: REFUSALS,
  load: () => import('./run.ts'),
});
