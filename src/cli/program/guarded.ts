import type { Command } from 'commander';
import { wholeNumberBetween } from '../options.ts';
import { defineCommand } from './define.ts';
import { withGuardFlags } from './guard-flags.ts';
import { addMessageCommands } from './messages.ts';

const trimmed = (typed: string) => typed.trim();

export function addGuardedCommands(program: Command): void {
  addTriggerCommands(program);
  addSettingCommands(program);
  addMessageCommands(program);
  defineCommand(program, {
    usage: 'history [queue]',
    summary: 'List what was changed from this machine',
    examples: [
      ['history', 'each change, with the command that reverses it'],
      ['history orders --limit 100', 'one queue, further back'],
    ],
    load: () => import('../history.ts'),
  }).option('--limit <n>', 'how many of the latest to show', wholeNumberBetween(1, 1_000_000), 20);
}

function addTriggerCommands(program: Command): void {
  const which = ['--function <name[:alias]>', 'which trigger, where there are several', trimmed] as const;
  withGuardFlags(
    defineCommand(program, {
      usage: 'pause <queue>',
      summary: "Stop a queue's Lambda trigger; messages wait",
      examples: [['pause orders', 'stop a bad deploy from filling the DLQ']],
      load: () => import('../pause.ts'),
    }).option(...which),
  );
  withGuardFlags(
    defineCommand(program, {
      usage: 'resume <queue>',
      summary: "Restart a queue's Lambda trigger",
      examples: [
        ['resume orders', 'after the rollback'],
        ['resume orders --max-concurrency 5', 'work off the backlog gently'],
      ],
      load: () => import('../resume.ts'),
    })
      .option(...which)
      .option('--max-concurrency <n>', 'the most invocations at a time', wholeNumberBetween(2, 1000)),
  );
}

function addSettingCommands(program: Command): void {
  withGuardFlags(
    defineCommand(program, {
      usage: 'set-retention <queue> <duration...>',
      summary: 'Keep messages for longer',
      examples: [['set-retention orders 14d', 'buy time before messages expire']],
      load: () => import('../set-retention.ts'),
    }),
  );
}
