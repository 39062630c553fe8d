import type { Command } from 'commander';
import { defineCommand } from './define.ts';

export function addDiagnosingCommands(program: Command): void {
  defineCommand(program, {
    usage: 'diagnose [queue]',
    summary: 'Say what is wrong with one queue',
    examples: [['diagnose orders', 'a name, URL, ARN, console link, or the alarm that paged']],
    load: () => import('../diagnose.ts'),
  }).option('--save <file>', 'also save the snapshot');
}
