import { checklistOf, FAILURE_PATHS } from '../../../engine/diagnosis/checklist.ts';
import type { Finding } from '../../../engine/diagnosis/types.ts';
import { isoTime } from '../../../output/durations.ts';
import { fenced, plainMarkdown } from '../../../output/markdown.ts';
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

const WIDTH = 100;

function stepBlocks(title: string, steps: readonly Step[], options: ReportOptions): string[] {
  const items = steps.map((step, index) => {
    const { shells, hcl } = formsOf(step, WIDTH, options);
    const code = [...shells.map((lines) => fenced('sh', lines)), ...(hcl ? [fenced('hcl', hcl)] : [])];
    return [`${index + 1}. ${plainMarkdown(step.text)}`, ...code.map((block) => block.replace(/^/gm, '   '))].join(
      '\n',
    );
  });
  return items.length > 0 ? [`**${title}**`, items.join('\n')] : [];
}

function findingBlocks(finding: Finding, consequences: Finding[], now: number, options: ReportOptions): string[] {
  const facts = [
    ['Symptom', finding.symptom],
    ['Since', sinceOf(finding, now)],
    ['Root cause', finding.rootCause],
    ...consequences.map(({ rule, symptom }) => ['Leads to', `${rule}: ${symptom}`]),
    ...deadlinesOf(finding, consequences).map((text) => ['Deadline', text]),
  ];
  return [
    `### ${headingOf(finding, options.verbose).join(' · ')}`,
    facts.flatMap(([label, text]) => (text ? [`- **${label}:** ${plainMarkdown(text)}`] : [])).join('\n'),
    ...stepBlocks('Confirm', finding.confirm, options),
    ...stepBlocks('Fix', finding.fix, options),
  ];
}

export function renderMarkdown(report: Report, options: ReportOptions): string {
  const { diagnosis, signals } = report;
  const { status, queue, verdict, takenAt } = diagnosis;
  const checklist = () => [
    '### Production checklist',
    checklistOf(signals, diagnosis)
      .map(({ mark, text }) => `- **${mark}:** ${text}`)
      .join('\n'),
    `Failure paths to test: ${FAILURE_PATHS.join('; ')}.`,
  ];
  const blocks = [
    `## ${status.toUpperCase()}: ${plainMarkdown(queue.name)}`,
    `**${plainMarkdown(verdict)}**`,
    `As of ${isoTime(takenAt)} (${plainMarkdown(placeOf(signals))}): ${plainMarkdown(pathOf(signals).join(' → '))}`,
    fenced('text', figureLines(signals, WIDTH, true)),
    ...arrange(diagnosis, options.verbose).causes.flatMap(({ cause, consequences }) =>
      findingBlocks(cause, consequences, takenAt, options),
    ),
    closingLines(report, options.verbose)
      .map((line) => `- ${plainMarkdown(line)}`)
      .join('\n'),
    ...(options.verbose ? checklist() : []),
  ];
  return blocks.filter(Boolean).join('\n\n');
}
