import { type Command, Option } from 'commander';
import { SYMPTOMS } from '../../signals/preferences.ts';
import { DAY, HOUR } from '../../text/durations.ts';
import { durationBetween, filled, oneOf } from '../options.ts';
import type { Format } from '../show.ts';
import { defineCommand } from './define.ts';

const FORMATS: Format[] = ['text', 'json', 'markdown'];

/** A flag that may be repeated, or given several values with commas or spaces between them. */
export const listOf = (typed: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...filled(typed)
    .split(/[\s,]+/)
    .filter(Boolean),
];

export const processingTimeOption = (): Option =>
  new Option('--processing-time <duration>', 'the p99 of a consumer that AWS cannot see').argParser(
    durationBetween(0.001, 14 * DAY),
  );

export const maxAgeOption = (): Option =>
  new Option('--max-age <duration>', 'the longest that a message may wait').argParser(durationBetween(1, 14 * DAY));

function addReportFlags(command: Command): Command {
  return command
    .option('--format <format>', 'text, json or markdown', oneOf(FORMATS))
    .option('--verbose', 'show advice in full, and the production checklist')
    .option('--terraform', 'show fixes as Terraform');
}

export function addDiagnosingCommands(program: Command): void {
  const diagnose = defineCommand(program, {
    usage: 'diagnose [queue]',
    summary: 'Say what is wrong with one queue',
    examples: [
      ['diagnose orders', 'a name, URL, ARN, console link, or the alarm that paged'],
      ['diagnose orders --symptom duplicates', 'start from what people report'],
      ['diagnose orders --watch', 'see whether a fix is working'],
      ['diagnose orders --format markdown --save orders.json', 'for the incident channel, and the ticket'],
    ],
    load: () => import('../diagnose.ts'),
  })
    .option('--symptom <symptom>', `what people report: ${SYMPTOMS.join(', ')}`, oneOf(SYMPTOMS))
    .addOption(processingTimeOption())
    .addOption(maxAgeOption())
    .option('--ignore <rule>', 'set a rule aside; repeat it for more', listOf)
    .option('--since <duration>', 'look further back than 6h', durationBetween(1, 14 * DAY))
    .option('--save <file>', 'also save the snapshot, which holds no message or secret', filled)
    .addOption(
      new Option('--from <file>', 'diagnose a saved snapshot, offline')
        .argParser(filled)
        .conflicts(['save', 'since', 'watch']),
    )
    .option('--watch', 'keep looking, until Ctrl-C')
    .addOption(
      new Option('--interval <duration>', 'between the looks of --watch')
        .argParser(durationBetween(1, HOUR))
        .default(30, '30s'),
    );
  addReportFlags(diagnose);

  const demo = defineCommand(program, {
    usage: 'demo [incident]',
    summary: 'Diagnose a simulated incident, with no AWS account',
    examples: [
      ['demo', 'duplicates, and the names of the other incidents'],
      ['demo fifo-block --verbose', 'one of them, in full'],
    ],
    load: () => import('../demo.ts'),
  });
  addReportFlags(demo);

  defineCommand(program, {
    usage: 'explain [subject...]',
    summary: 'Look up a rule, a topic or an error, offline',
    examples: [
      ['explain', 'the master table'],
      ['explain visibility-too-short', 'a rule'],
      ['explain heartbeat', 'a topic, with code'],
      ["explain 'An error occurred (OverLimit) when calling'", 'a pasted error'],
    ],
    load: () => import('../explain.ts'),
  });
}
