import { type Command, Option } from 'commander';
import { durationBetween, oneOf } from '../../cli/options.ts';
import { DAY } from '../../output/durations.ts';
import type { Format } from './show.ts';

const FORMATS: Format[] = ['text', 'json', 'markdown', 'html'];

export const processingTimeOption = (): Option =>
  new Option('--processing-time <duration>', 'the p99 of a consumer that AWS cannot see').argParser(
    durationBetween(0.001, 14 * DAY),
  );

export const maxAgeOption = (): Option =>
  new Option('--max-age <duration>', 'the longest that a message may wait').argParser(durationBetween(1, 14 * DAY));

export function withReportFlags(command: Command): Command {
  return command
    .option('--format <format>', 'text, json, markdown or html', oneOf(FORMATS))
    .option('--verbose', 'show advice in full, and the production checklist')
    .option('--terraform', 'show fixes as Terraform');
}
