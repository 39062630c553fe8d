import { type Command, Option } from 'commander';
import { durationBetween, filled, wholeNumberBetween } from '../options.ts';
import { defineCommand } from './define.ts';
import { rateOption, withGuardFlags } from './guard-flags.ts';
import { addMessageCommands, whereOption } from './messages.ts';

export function addGuardedCommands(program: Command): void {
  addRedriveCommand(program);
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
  const which = ['--function <name[:alias]>', 'which trigger, where there are several', filled] as const;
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

function addRedriveCommand(program: Command): void {
  const moving = ['to', 'rate', 'where', 'limit'];
  withGuardFlags(
    defineCommand(program, {
      usage: 'redrive <queue>',
      summary: 'Move dead letters back; takes the DLQ or its source',
      examples: [
        ['redrive orders-dlq', 'all of them, at a rate that the consumer can take'],
        ['redrive orders-dlq --limit 1', 'try one first'],
        [`redrive orders-dlq --where "body.type == 'refund'"`, 'only some; peek prints such expressions'],
        ['redrive orders-dlq --cancel', 'stop a redrive that is running'],
      ],
      load: () => import('../redrive.ts'),
    })
      .option('--to <queue>', 'the destination; by default, where each came from', filled)
      .addOption(rateOption())
      .addOption(whereOption())
      .option('--limit <n>', 'at most this many messages', wholeNumberBetween(1, 1_000_000_000))
      .option('--no-wait', "start AWS's task and return, with the breaker off")
      .addOption(new Option('--status', 'show the latest task').conflicts([...moving, 'cancel']))
      .addOption(new Option('--cancel', 'stop the running task').conflicts(moving)),
  );
}

function addSettingCommands(program: Command): void {
  withGuardFlags(
    defineCommand(program, {
      usage: 'set-visibility <queue> <duration|auto...>',
      summary: 'Change the visibility timeout',
      examples: [
        ['set-visibility orders 6m', 'give slow work time to finish'],
        ['set-visibility orders auto', 'take the value that diagnose proposes; never lowers'],
      ],
      load: () => import('../set-visibility.ts'),
    }).option(
      '--processing-time <duration>',
      'the p99 of a consumer that AWS cannot see',
      durationBetween(0.001, 43_200),
    ),
  );
  withGuardFlags(
    defineCommand(program, {
      usage: 'attach-dlq <queue>',
      summary: 'Give messages that keep failing somewhere to go',
      examples: [
        ['attach-dlq orders', 'create orders-dlq, kept 14 days, and attach it'],
        ['attach-dlq orders --dlq failures --max-receives 10', 'attach one that exists'],
      ],
      load: () => import('../attach-dlq.ts'),
    })
      .option('--dlq <queue>', 'an existing queue to attach', filled)
      .option('--max-receives <n>', 'deliveries before a message moves (default: 5)', wholeNumberBetween(1, 1000)),
  );
  withGuardFlags(
    defineCommand(program, {
      usage: 'set-retention <queue> <duration...>',
      summary: 'Keep messages for longer',
      examples: [['set-retention orders 14d', 'buy time before messages expire']],
      load: () => import('../set-retention.ts'),
    }),
  );
}
