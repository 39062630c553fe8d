import { type Invocation, ourWords, queueArgument, shellLines } from '../fixes/shell.ts';
import { type Screen, wrap } from '../report/screen.ts';
import { badge } from '../report/text.ts';
import { duration, typedDuration } from '../text/durations.ts';
import { printable } from '../text/printable.ts';
import { count, list, plural } from '../text/words.ts';
import type { Wishes } from './assess.ts';
import type { Cost } from './cost.ts';
import { groupBy } from './group.ts';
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

/** The rule's id is the cause in the fewest words, and what `explain` and `--ignore` take. */
function causeOf({ cause, diagnosis, dlq, standing, blind = '' }: Row, withTitle: boolean): string {
  if (!cause) return blind;
  const others = diagnosis.findings.filter(
    (other) => other !== cause && !other.causedBy && (standing === 'advice' || other.severity !== 'advice'),
  );
  const where = cause.subject === dlq?.name && dlq.held > 0 ? ` (${count(dlq.held)} in DLQ)` : '';
  const first = `${cause.confidence === 'possible' ? 'perhaps ' : ''}${cause.rule}${withTitle ? `: ${cause.title}` : ''}${where}`;
  return [first, ...others.map(({ rule }) => rule)].join('; ');
}

function headlineOf({ cause, standing, diagnosis, blind }: Row): string {
  const sentence = !cause ? blind : standing === 'advice' ? `${cause.effect}: ${cause.title}.` : diagnosis.verdict;
  return `${diagnosis.queue.name}: ${sentence}`;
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
  const cause = worst && worst.standing !== 'ok' ? headlineOf(worst) : problem && saying(problem);
  return printable([...counts, ...(cause ? [cause] : [])].join(' ')).replaceAll('|', '/');
}

function tableOf(rows: Row[], showPlace: boolean, { paint, columns: width }: Screen): string[] {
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
      const widest = cells.reduce((most, { length }) => (length > WIDEST_NAME ? most : Math.max(most, length)), 0);
      return cells.map((text) => (right ? text.padStart(widest) : text.padEnd(widest)));
    });
  const linesOf = (withTitles: boolean) =>
    ['cause', ...rows.map((row) => causeOf(row, withTitles))].map((cause, index) =>
      [...padded.map((cells) => cells[index]), printable(cause)].join('  '),
    );
  const fits = linesOf(true).every((line, index) => line.length <= width || !rows[index - 1]?.cause);
  return linesOf(fits).map((line, index) => (index === 0 ? paint.dim(line) : line));
}

/** Counts the queues that each sentence is true of, and names a few. */
function tallied(label: string, rows: Row[], sentencesOf: (row: Row) => string[]): string[] {
  const items = [...groupBy(rows, sentencesOf)].map(([sentence, all]) => {
    const names =
      all.length > MOST_NAMES ? plural(all.length, 'queue') : list(all.map(({ diagnosis }) => diagnosis.queue.name));
    return `${sentence} on ${names}`;
  });
  return items.length > 0 ? [`${label}: ${items.join('; ')}.`] : [];
}

function remarksOf({ rows, problems, note }: Outcome): string[] {
  const below = ({ standing, diagnosis: { status, findings } }: Row) =>
    status === 'warning' && standing !== 'warning' ? [findings[0]?.rule ?? ''] : [];
  const unchecked = ({ diagnosis, standing }: Row) =>
    standing === 'unknown'
      ? []
      : diagnosis.unchecked.map(({ reason }) => reason).filter((reason) => !reason.includes(SKIPPED.reason));
  const inSummary = rows.every(({ standing }) => standing === 'ok');
  const hints = rows.flatMap(({ diagnosis: { queue, notes } }) => notes.map((text) => `${queue.name}: ${text}`));
  return [
    ...problems.flatMap((problem) => [saying(problem), ...(problem.hint?.split('\n') ?? [])]).slice(inSummary ? 1 : 0),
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

function money(dollars: number): string {
  const decimals = dollars >= 0.01 ? 2 : -Math.floor(Math.log10(dollars));
  return `$${dollars >= 10 ? count(dollars) : dollars.toFixed(decimals)}`;
}

function costLine({ dollars, metrics, dollarsAMonth }: Cost): string {
  const monthly = dollarsAMonth ? `, or ${money(dollarsAMonth)} a month if run every 5 minutes` : '';
  return `Cost: about ${money(dollars)} (${plural(metrics, 'metric')})${monthly}.`;
}

export function renderCheck(outcome: Outcome, cost: Cost, options: TextOptions): string {
  const { screen } = options;
  const { rows, status } = outcome;
  const attention = rows.filter(({ standing }) => standing !== 'ok');
  const showPlace = new Set(rows.map(({ place }) => placeOf(place))).size > 1;
  const sections = [
    [`${badge(status, screen)}: ${summaryOf(outcome)}`],
    attention.length > 0 ? tableOf(attention, showPlace, screen) : [],
    nextStep(rows, options),
    [...remarksOf(outcome), ...(cost.dollars > 0 ? [costLine(cost)] : [])].flatMap((text) =>
      wrap(printable(text), screen.columns),
    ),
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
