import type { Command } from 'commander';
import { addCheckCommand } from './checking.ts';
import { defineCommand } from './define.ts';
import { addDiagnosingCommands } from './diagnosing.ts';

export function addReadingCommands(program: Command): void {
  addDiagnosingCommands(program);
  addCheckCommand(program);
  defineCommand(program, {
    usage: 'permissions [command...]',
    summary: 'Print the least IAM policy for these commands',
    examples: [
      ['permissions', 'for the commands that only read'],
      ['permissions redrive purge', 'for exactly these'],
    ],
    load: () => import('../permissions.ts'),
  });
}
