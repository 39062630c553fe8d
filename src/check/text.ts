import { type Invocation, ourWords, queueArgument, shellLines } from '../fixes/shell.ts';
import { type Screen, wrap } from '../report/screen.ts';
import { badge } from '../report/text.ts';
import { duration, typedDuration } from '../text/durations.ts';
import { printable } from '../text/printable.ts';
import { count, list, plural } from '../text/words.ts';
import type { Wishes } from './assess.ts';
import type { Cost } from './cost.ts';
import { type Outcome, type Row, STANDINGS } from './outcome.ts';
import { SKIPPED } from './screen.ts';
import type { Problem } from './select.ts';

export interface TextOptions {
  screen: Screen;
  invocation: Invocation;
  wishes: Wishes;
}

/** One long name must not push every cause off the screen. */
const WIDEST_NAME = 40;
const MOST_NAMES = 3;
const MOST_NOTES = 10;

const placeOf = ({ profile, region }: Pick<Problem, 'profile' | 'region'>) =>
  [profile, region].filter(Boolean).join(' ');

const saying = (problem: Problem) => [placeOf(problem), problem.message].filter(Boolean).join(': ');

function causeOf({ cause, diagnosis, dlq, standing, unmeasured }: Row): string {
  if (!cause) return unmeasured ? `no metrics: ${unmeasured}` : diagnosis.verdict;
  if (standing === 'advice') return diagnosis.findings.map(({ rule }) => rule).join(', ');
  const where = cause.subject === dlq?.name && dlq.held > 0 ? ` (${count(dlq.held)} in its DLQ)` : '';
  return `${cause.confidence === 'possible' ? 'perhaps ' : ''}${cause.title}${where}`;
}

/** All that a monitor shows: the counts, and the worst of it. Nagios would read a `|` as the start of its data. */
export function summaryOf({ rows, problems }: Outcome): string {
  const tally = STANDINGS.flatMap((standing) => {
    const many = rows.filter((row) => row.standing === standing).length;
    return many > 0 ? [`${count(many)} ${standing}`] : [];
  });
  const [worst] = rows;
  const [problem] = problems;
  const counts = rows.length > 1 || worst?.standing === 'ok' ? [`${tally.join(', ')}.`] : [];
  const cause =
    worst && worst.standing !== 'ok' ? `${worst.diagnosis.queue.name}: ${causeOf(worst)}` : problem && saying(problem);
  return printable([...counts, ...(cause ? [cause] : [])].join(' ')).replaceAll('|', '/');
}

function tableOf(rows: Row[], showPlace: boolean, { paint }: Screen): string[] {
  const columns: [heading: string, cell: (row: Row) => string, right?: boolean][] = [
    ['status', ({ standing }) => standing.toUpperCase()],
    ['queue', ({ diagnosis }) => printable(diagnosis.queue.name)],
    ['where', ({ place }) => printable(placeOf(place))],
    ['waiting', ({ waiting }) => (waiting === undefined ? '-' : count(waiting)), true],
    ['oldest', ({ oldestSeconds }) => (oldestSeconds === undefined ? '-' : duration(oldestSeconds)), true],
  ];
  const padded = columns
    .filter(([heading]) => showPlace || heading !== 'where')
    .map(([heading, cell, right]) => {
      const cells = [heading, ...rows.map(cell)];
      const width = cells.reduce((most, { length }) => (length > WIDEST_NAME ? most : Math.max(most, length)), 0);
      return cells.map((text) => (right ? text.padStart(width) : text.padEnd(width)));
    });
  return ['cause', ...rows.map(causeOf)].map((cause, index) => {
    const line = [...padded.map((cells) => cells[index]), printable(cause)].join('  ');
    return index === 0 ? paint.dim(line) : rows[index - 1]?.standing === 'critical' ? paint.bold(line) : line;
  });
}

/** Counts the queues that each sentence is true of, and names a few. */
function tallied(label: string, rows: Row[], sentencesOf: (row: Row) => string[]): string[] {
  const names = new Map<string, string[]>();
  for (const row of rows) {
    const { name } = row.diagnosis.queue;
    for (const sentence of new Set(sentencesOf(row))) if (!names.get(sentence)?.push(name)) names.set(sentence, [name]);
  }
  const items = [...names].map(
    ([sentence, all]) => `${sentence} on ${all.length > MOST_NAMES ? plural(all.length, 'queue') : list(all)}`,
  );
  return items.length > 0 ? [`${label}: ${items.join('; ')}.`] : [];
}

function remarksOf({ rows, problems, note }: Outcome): string[] {
  const below = ({ standing, diagnosis: { status, findings } }: Row) =>
    status === 'warning' && standing !== 'warning' ? [findings[0]?.rule ?? ''] : [];
  const unchecked = ({ diagnosis, standing }: Row) =>
    standing === 'unknown'
      ? []
      : diagnosis.unchecked.map(({ reason }) => reason).filter((reason) => !reason.includes(SKIPPED.reason));
  const hints = rows.flatMap(({ diagnosis: { queue, notes } }) => notes.map((text) => `${queue.name}: ${text}`));
  return [
    ...problems.flatMap((problem) => [saying(problem), ...(problem.hint?.split('\n') ?? [])]),
    ...(note ? [note] : []),
    ...hints.slice(0, MOST_NOTES),
    ...tallied('From before the soak', rows, ({ earlier = [] }) => earlier),
    ...tallied('Below --fail-on', rows, below),
    ...tallied('Ignored', rows, ({ diagnosis }) => diagnosis.ignored),
    ...tallied('Not checked', rows, unchecked),
  ];
}

function nextStep([worst]: Row[], { screen, invocation, wishes }: TextOptions): string[] {
  if (!worst?.diagnosis.queue.arn || worst.standing === 'ok') return [];
  const stated = (flag: string, seconds?: number) => (seconds ? [flag, typedDuration(Math.ceil(seconds))] : []);
  const flags = [
    ...(worst.standing === 'advice' ? ['--verbose'] : []),
    ...stated('--max-age', wishes.maxAgeSeconds),
    ...stated('--processing-time', wishes.processingSeconds),
  ];
  const { queue } = worst.diagnosis;
  // By name alone, another account's queue would be looked for in the caller's.
  const words = ourWords(['diagnose', worst.foreign ? queue.arn : queueArgument(queue), ...flags], {
    ...invocation,
    ...worst.place,
  });
  return ['Next:', ...shellLines(words, screen.columns - 2).map((line) => `  ${screen.paint.bold(line)}`)];
}

const money = (dollars: number) =>
  `$${
    dollars >= 10
      ? count(dollars)
      : dollars >= 0.1
        ? dollars.toFixed(2)
        : Number(dollars.toPrecision(2))
            .toFixed(7)
            .replace(/\.?0+$/, '')
  }`;

const costLine = ({ dollars, metrics, dollarsAMonth }: Cost) =>
  `Cost: about ${money(dollars)} (${plural(metrics, 'metric')}), or ${money(dollarsAMonth)} a month if run every 5 minutes.`;

export function renderCheck(outcome: Outcome, cost: Cost, options: TextOptions): string {
  const { screen } = options;
  const { rows, status } = outcome;
  const attention = rows.filter(({ standing }) => standing !== 'ok');
  const showPlace = new Set(rows.map(({ place }) => placeOf(place))).size > 1;
  const sections = [
    [`${badge(status, screen)}: ${summaryOf(outcome)}`],
    attention.length > 0 ? tableOf(attention, showPlace, screen) : [],
    nextStep(rows, options),
    [...remarksOf(outcome), costLine(cost)].flatMap((text) => wrap(printable(text), screen.columns)),
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
