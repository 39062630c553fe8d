import { type Command, InvalidArgumentError, Option } from 'commander';
import { wholeNumberBetween } from '../options.ts';
import { defineCommand } from './define.ts';
import { rateOption, withGuardFlags } from './guard-flags.ts';

/** Commander would keep only the last of several, and so select more than was meant. */
export const whereOption = (): Option =>
  new Option('--where <expr>', 'only messages for which this JMESPath is true').argParser((typed, earlier) => {
    if (earlier === undefined) return typed;
    throw new InvalidArgumentError('Give it once, and join conditions with &&.');
  });

function fileName(typed: string): string {
  if (typed.trim() !== '' && !typed.startsWith('-')) return typed;
  throw new InvalidArgumentError('It needs the name of a new file, such as orders.jsonl.');
}

/** As a negation of `--archive`, it would win by coming last, and destroy messages that were meant to be kept. */
const noArchiveOption = (): Option =>
  Object.assign(new Option('--no-archive', "AWS's instant purge, with no copy"), { negate: false }).conflicts([
    'archive',
    'where',
  ]);

export function addMessageCommands(program: Command): void {
  const peek = defineCommand(program, {
    usage: 'peek <queue>',
    summary: 'Sample messages and group them by what they share',
    examples: [
      ['peek orders-dlq', 'what kinds of message failed'],
      [`peek orders-dlq --where "body.sku == 'A1'" --bodies`, 'preview a selection, and read some of it'],
    ],
    load: () => import('../peek.ts'),
  })
    .option('--limit <n>', 'how many to sample (default: 1000; 10 with --bodies)', wholeNumberBetween(1, 100_000))
    .addOption(whereOption())
    .option('--bodies', 'also print each whole message');
  withGuardFlags(peek);

  const purge = defineCommand(program, {
    usage: 'purge <queue>',
    summary: 'Empty a queue, with or without a copy',
    examples: [
      ['purge orders-dlq --archive dead.jsonl', 'copy each message to a file, then delete it'],
      [`purge orders-dlq --archive junk.jsonl --where "body.test == 'yes'"`, 'only some'],
      ['purge orders-dlq --no-archive', 'destroy them all at once'],
    ],
    load: () => import('../purge.ts'),
  })
    .option('--archive <file>', 'copy the messages to this new file first', fileName)
    .addOption(noArchiveOption())
    .addOption(whereOption());
  withGuardFlags(purge, 'name');

  const restore = defineCommand(program, {
    usage: 'restore <archive>',
    summary: "Send an archive's messages back",
    examples: [
      ['restore dead.jsonl', 'to the queue that they came from; run it again to go on after a stop'],
      ['restore dead.jsonl --to orders --rate 50', 'to another queue, gently'],
    ],
    load: () => import('../restore.ts'),
  })
    .option('--to <queue>', 'where to send them; by default where they came from')
    .addOption(rateOption());
  withGuardFlags(restore);
}
