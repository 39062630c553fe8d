import { checklistOf, FAILURE_PATHS } from '../../../engine/diagnosis/checklist.ts';
import type { Finding, Status } from '../../../engine/diagnosis/types.ts';
import { printable } from '../../../output/printable.ts';
import { labelled, type Screen, wrap } from '../../../output/screen.ts';
import type { Step } from '../../../steps/step.ts';
import { figureLines } from './numbers.ts';
import {
  arrange,
  closingLines,
  deadlinesOf,
  headingOf,
  pathOf,
  placeOf,
  type Report,
  type ReportOptions,
  sinceOf,
} from './report.ts';
import { formsOf } from './steps.ts';

export interface TextOptions extends ReportOptions {
  screen: Screen;
}

const INDENT = 15;
/** With more, the usual incident would not fit one screen. `--verbose` shows them all. */
const MAX_CONFIRM_STEPS = 2;

/** Inverse video reads on light and dark backgrounds alike, where yellow text does not. */
export function badge(status: Status, { paint }: Screen): string {
  const colour = { ok: paint.green, warning: paint.yellow.bgBlack, critical: paint.red, unknown: paint.magenta }[
    status
  ];
  return colour.inverse.bold(status.toUpperCase());
}

const prose = (text: string, width: number) => wrap(printable(text), width);

function stepLines(steps: readonly Step[], options: TextOptions, stress = (line: string) => line): string[] {
  const { columns } = options.screen;
  const width = columns - INDENT;
  return steps.flatMap((step) => {
    const { shells, hcl = [] } = formsOf(step, width - 2, options);
    const commands = shells.flatMap((lines, index) => [
      ...(index > 0 ? ['or, with no guard:'] : []),
      ...lines.map((line) => `  ${stress(line)}`),
    ]);
    return [...prose(step.text, width), ...commands, ...hcl.map((line) => `  ${line}`)];
  });
}

function findingLines(
  finding: Finding,
  consequences: Finding[],
  number: number,
  now: number,
  options: TextOptions,
): string[] {
  const { screen, verbose } = options;
  const { columns, paint, unicode } = screen;
  const row = (label: string, lines: string[]) => labelled(`   ${label}`, INDENT, lines);
  const say = (text: string | undefined) => (text ? prose(text, columns - INDENT) : []);

  const heading = wrap(headingOf(finding, verbose).join(unicode ? ' · ' : ' | '), columns - 3);
  return [
    ...labelled(String(number), 3, heading).map((line) => paint.bold(line)),
    ...row('Symptom', say(finding.symptom)),
    ...row('Since', say(sinceOf(finding, now))),
    ...row('Root cause', say(finding.rootCause)),
    ...row(
      'Leads to',
      consequences.flatMap(({ rule, symptom }) => say(`${rule}: ${symptom}`)),
    ),
    ...row(
      'Deadline',
      deadlinesOf(finding, consequences)
        .flatMap(say)
        .map((line) => paint.bold(line)),
    ),
    ...row('Confirm', stepLines(finding.confirm.slice(0, verbose ? undefined : MAX_CONFIRM_STEPS), options)),
    ...row('Fix', stepLines(finding.fix, options, paint.bold)),
  ];
}

function checklistLines({ signals, diagnosis }: Report, { columns, paint }: Screen): string[] {
  return [
    paint.bold('Production checklist'),
    ...checklistOf(signals, diagnosis).flatMap(({ mark, text }) =>
      labelled(`  ${mark === 'failed' ? 'FAILED' : mark}`, INDENT, wrap(text, columns - INDENT)),
    ),
    ...labelled('  to test', INDENT, wrap(FAILURE_PATHS.join('; '), columns - INDENT)),
  ];
}

export function renderText(report: Report, options: TextOptions): string {
  const { diagnosis, signals } = report;
  const { screen, verbose } = options;
  const { columns, paint, unicode } = screen;
  const { status, queue, takenAt } = diagnosis;
  const [name, place] = [printable(queue.name), `(${printable(placeOf(signals))})`];
  const fits = status.length + name.length + place.length + 4 <= columns;
  const sections = [
    [
      `${badge(status, screen)}  ${paint.bold(name)}${fits ? '  ' : '\n'}${place}`,
      ...prose(diagnosis.verdict, columns).map((line) => paint.bold(line)),
    ],
    [
      ...figureLines(signals, columns - 2, unicode),
      ...prose(pathOf(signals).join(unicode ? ' → ' : ' -> '), columns - 2),
    ].map((line) => `  ${line}`),
    ...arrange(diagnosis, verbose).causes.map(({ cause, consequences }, index) =>
      findingLines(cause, consequences, index + 1, takenAt, options),
    ),
    closingLines(report, verbose).flatMap((line) =>
      prose(line, columns - 2).map((part, index) => (index > 0 ? `  ${part}` : part)),
    ),
    verbose ? checklistLines(report, screen) : [],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
