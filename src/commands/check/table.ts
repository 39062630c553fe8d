import { duration } from '../../output/durations.ts';
import { printable } from '../../output/printable.ts';
import { labelled, type Screen, wrap } from '../../output/screen.ts';
import { count } from '../../output/words.ts';
import type { Row } from './outcome.ts';
import type { Place } from './select.ts';

/** One long name must not push the numbers of every other row off the screen. */
const WIDEST_NAME = 40;
const GAP = '  ';

export const placeOf = ({ profile, region }: Partial<Place>): string => [profile, region].filter(Boolean).join(' ');

const COLUMNS: [heading: string, cell: (row: Row) => string, right?: boolean][] = [
  ['status', ({ standing }) => standing.toUpperCase()],
  ['queue', ({ diagnosis }) => diagnosis.queue.name],
  ['where', ({ place }) => placeOf(place)],
  ['waiting', ({ waiting }) => (waiting === undefined ? '-' : count(waiting)), true],
  ['oldest', ({ oldestSeconds }) => (oldestSeconds === undefined ? '-' : duration(oldestSeconds)), true],
];

/** In words, and then as the ids that `explain` and `--ignore` take. */
function causeOf({ cause, diagnosis, dlq, standing, blind = '' }: Row): string {
  if (!cause) return blind;
  const causes = diagnosis.findings.filter(
    (other) => other === cause || (!other.causedBy && (standing === 'advice' || other.severity !== 'advice')),
  );
  const doubt = cause.confidence === 'possible' ? 'perhaps ' : '';
  const depth = cause.subject === dlq?.name && dlq.depth > 0 ? `; ${count(dlq.depth)} in DLQ` : '';
  return `${doubt}${cause.title}${depth} (${causes.map(({ rule }) => rule).join(', ')})`;
}

/** The queues that need attention. On a terminal that is too narrow for them all, each cause goes under its queue. */
export function tableOf(all: Row[], { paint, columns: width }: Screen, piped: boolean): string[] {
  const rows = all.filter(({ standing }) => standing !== 'ok');
  if (rows.length === 0) return [];
  const severalPlaces = new Set(all.map(({ place }) => placeOf(place))).size > 1;
  const columns = COLUMNS.filter(([heading]) => severalPlaces || heading !== 'where').map(([heading, cell, right]) => {
    const cells = [heading, ...rows.map(cell).map(printable)];
    const widest = cells.reduce((most, { length }) => (length > WIDEST_NAME ? most : Math.max(most, length)), 0);
    return cells.map((text) => (right ? text.padStart(widest) : text.padEnd(widest)));
  });
  const entries = ['cause', ...rows.map(causeOf).map(printable)].map((cause, index) => ({
    cells: columns.map((cells) => cells[index]).join(GAP),
    cause,
  }));

  const oneLine = entries.map(({ cells, cause }) => cells + GAP + cause);
  const indent = (columns[0]?.[0]?.length ?? 0) + GAP.length;
  const [heading = '', ...lines] =
    piped || oneLine.every(({ length }) => length <= width)
      ? oneLine
      : entries.flatMap(({ cells, cause }, index) =>
          index === 0 ? cells : [cells, ...labelled('', indent, wrap(cause, width - indent))],
        );
  return [paint.dim(heading), ...lines];
}
