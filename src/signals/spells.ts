import { MINUTE } from '../text/durations.ts';
import { peak } from './series.ts';

/** A stretch of trouble. */
export interface Spell<Row> {
  minutes: Row[];
  /** Absent when it is older than the data. */
  sinceAt: number | undefined;
  untilAt: number;
  /** `easing`: the latest minutes are clean, but too few to call it over. */
  state: 'ongoing' | 'easing' | 'over';
}

/** This many active minutes in a row that do not make it worse end a spell. */
const PATIENCE = 10;
const EASING_MINUTES = 3;

/**
 * The stretches in which trouble outweighs its absence, oldest first. `weigh` is positive for a bad minute,
 * negative for a clean one, and zero for one in which nothing happened.
 */
export function spellsOf<Row extends { at: number }>(
  rows: readonly Row[],
  weigh: (row: Row) => number,
  recentMinutes: number,
): Spell<Row>[] {
  const bounds: { first: number; last: number }[] = [];
  let open: { bound: (typeof bounds)[number]; weight: number; most: number; waited: number } | undefined;
  rows.forEach((row, index) => {
    const weight = weigh(row);
    if (weight === 0) return;
    if (!open && weight > 0) {
      open = { bound: { first: index, last: index }, weight: 0, most: 0, waited: 0 };
      bounds.push(open.bound);
    }
    if (!open) return;
    open.weight += weight;
    open.waited = weight > 0 ? 0 : open.waited + 1;
    if (weight > 0 && open.weight >= open.most / 2) open.bound.last = index;
    open.most = Math.max(open.most, open.weight);
    if (open.weight <= 0 || open.waited >= PATIENCE) open = undefined;
  });

  return bounds.map(({ first, last }) => {
    const minutes = rows.slice(first, last + 1);
    const bad = minutes.filter((row) => weigh(row) > 0);
    const cycleSeconds = peak(
      bad.map(({ at }, index) => at - (bad[index - 1]?.at ?? at)),
      (gap) => gap,
    );
    const lastAt = rows[last]?.at ?? 0;
    const after = rows.slice(last + 1);
    const clean = after.filter((row) => weigh(row) < 0).length;
    const quietSeconds = (after.at(-1)?.at ?? lastAt) - lastAt;
    // Trouble that comes once in a while is not over until it has skipped a turn or two.
    const over =
      clean >= recentMinutes || quietSeconds >= Math.max(recentMinutes * MINUTE, (clean > 0 ? 1.5 : 3) * cycleSeconds);
    const easing = clean >= EASING_MINUTES && quietSeconds > 1.5 * cycleSeconds;
    return {
      minutes,
      sinceAt: rows.slice(0, first).some((row) => weigh(row) < 0) || first > 30 ? rows[first]?.at : undefined,
      untilAt: lastAt + MINUTE,
      state: over ? 'over' : easing ? 'easing' : 'ongoing',
    };
  });
}

export const isCurrent = (spell: Spell<unknown> | undefined): boolean => spell !== undefined && spell.state !== 'over';
