import { clockTime, duration } from '../../output/durations.ts';
import { printable } from '../../output/printable.ts';
import { labelled, type Screen, wrap } from '../../output/screen.ts';
import { count } from '../../output/words.ts';
import { onsetOf } from './onsets.ts';
import type { Row } from './outcome.ts';
import type { Place } from './select.ts';

/** One long name must not push the numbers of every other row off the screen. */
const WIDEST_NAME = 40;
const GAP = '  ';

export const placeOf = ({ profile, region }: Partial<Place>): string => [profile, region].filter(Boolean).join(' ');

function sinceOf(row: Row): string {
  const at = onsetOf(row);
  return at === undefined ? '-' : clockTime(at, row.diagnosis.takenAt);
}

const COLUMNS: [heading: string, cell: (row: Row) => string, right?: boolean][] = [
  ['status', ({ standing }) => standing.toUpperCase()],
  ['queue', ({ diagnosis }) => diagnosis.queue.name],
  ['where', ({ place }) => placeOf(place)],
  ['waiting', ({ waiting }) => (waiting === undefined ? '-' : count(waiting)), true],
  ['oldest', ({ oldestSeconds }) => (oldestSeconds === undefined ? '-' : duration(oldestSeconds)), true],
  ['in DLQ', ({ deadLetters }) => (deadLetters === undefined ? '-' : count(deadLetters)), true],
  ['since', sinceOf],
  ['cause', causeOf],
];

/** In words, and then as the ids that `explain` and `--ignore` take. */
function causeOf({ cause, diagnosis, standing, blind = '' }: Row): string {
  if (!cause) return blind;
  const causes = diagnosis.findings.filter(
    (other) => other === cause || (!other.causedBy && (standing === 'advice' || other.severity !== 'advice')),
  );
  const doubt = cause.confidence === 'possible' ? 'perhaps ' : '';
  return `${doubt}${cause.title} (${causes.map(({ rule }) => rule).join(', ')})`;
}

/** The queues that need attention, as columns whose first cell is the heading. The last is the cause. */
export function columnsOf(all: Row[]): { cells: string[]; right: boolean }[] {
  const rows = all.filter(({ standing }) => standing !== 'ok');
  const severalPlaces = new Set(all.map(({ place }) => placeOf(place))).size > 1;
  return COLUMNS.filter(([heading]) => severalPlaces || heading !== 'where').map(([heading, cell, right = false]) => ({
    cells: [heading, ...rows.map(cell).map(printable)],
    right,
  }));
}

/** On a terminal that is too narrow for all the columns, each cause goes under its queue. */
export function tableOf(all: Row[], { paint, columns: width }: Screen, piped: boolean): string[] {
  const plain = columnsOf(all);
  const causes = plain.pop()?.cells ?? [];
  if (causes.length <= 1) return [];
  const columns = plain.map(({ cells, right }) => {
    const widest = cells.reduce((most, { length }) => (length > WIDEST_NAME ? most : Math.max(most, length)), 0);
    return cells.map((text) => (right ? text.padStart(widest) : text.padEnd(widest)));
  });
  const entries = causes.map((cause, index) => ({ cells: columns.map((cells) => cells[index]).join(GAP), cause }));
  const oneLine = entries.map(({ cells, cause }) => cells + GAP + cause);
  const indent = (columns[0]?.[0]?.length ?? 0) + GAP.length;
  const [heading = '', ...lines] =
    piped || oneLine.every(({ length }) => length <= width)
      ? oneLine
      : entries.flatMap(({ cells, cause }, index) =>
          index === 0 ? cells.trimEnd() : [cells.trimEnd(), ...labelled('', indent, wrap(cause, width - indent))],
        );
  return [paint.dim(heading), ...lines];
}
