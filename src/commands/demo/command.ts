import { defineCommand } from '../../cli/define.ts';
import { withReportFlags } from '../diagnose/flags.ts';

export const demo = defineCommand({
  usage: 'demo [incident]',
  summary: 'Diagnose a simulated incident, with no AWS account',
  examples: [
    ['demo', 'duplicates, and the names of the other incidents'],
    ['demo fifo-block --verbose', 'one of them, in full'],
  ],
  flags: withReportFlags,
  load: () => import('./run.ts'),
});
