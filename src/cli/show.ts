import type { Invocation } from '../fixes/shell.ts';
import { diagnosisJson } from '../report/json.ts';
import { renderMarkdown } from '../report/markdown.ts';
import type { Report } from '../report/report.ts';
import { renderText } from '../report/text.ts';
import { UserError } from '../text/errors.ts';
import { printableJson } from '../text/printable.ts';
import type { CommonOptions } from './options.ts';
import { screenOf } from './terminal.ts';

export type Format = 'text' | 'json' | 'markdown';

/** The flags that `diagnose` and `demo` share. */
export interface ShowOptions extends CommonOptions {
  format?: Format;
  verbose?: boolean;
  terraform?: boolean;
}

export function formatOf({ json, format }: ShowOptions): Format {
  if (json && format && format !== 'json')
    throw new UserError(`--json and --format ${format} ask for different output.`, 'Give only one.');
  return json ? 'json' : (format ?? 'text');
}

export function render(report: Report, options: ShowOptions, invocation: Invocation): string {
  const format = formatOf(options);
  if (format === 'json') return printableJson(diagnosisJson(report.diagnosis, invocation));
  if (format === 'markdown') return renderMarkdown(report, { ...options, invocation });
  return renderText(report, { ...options, invocation, screen: screenOf(options) });
}
