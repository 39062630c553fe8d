import { MINUTE } from '../../output/durations.ts';
import type { Row } from './outcome.ts';

/** An onset is an estimate, good to a minute or two either way. */
const TOGETHER_SECONDS = 4 * MINUTE;

export interface Onset {
  at: number;
  rows: Row[];
}

export const onsetOf = ({ cause }: Row): number | undefined =>
  cause?.severity === 'advice' ? undefined : cause?.sinceAt;

/** Queues whose trouble began together, which points to one cause outside them. The largest group is first. */
export function sharedOnsets(all: Row[]): Onset[] {
  const onsets: Onset[] = [];
  const dated = all.flatMap((row) => {
    const at = onsetOf(row);
    return at === undefined ? [] : [{ at, row }];
  });
  for (const { at, row } of dated.sort((a, b) => a.at - b.at)) {
    const latest = onsets.at(-1);
    if (latest && at - latest.at <= TOGETHER_SECONDS) latest.rows.push(row);
    else onsets.push({ at, rows: [row] });
  }
  return onsets.filter(({ rows }) => rows.length > 1).sort((a, b) => b.rows.length - a.rows.length);
}
