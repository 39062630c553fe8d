import { beyondChance } from './chance.ts';
import { type Measure, ratio, sum, valuesOf } from './series.ts';

/** A stretch of rows in which one count took a share of another that it did not take before. */
export interface Shift<Row> {
  before: Row[];
  during: Row[];
  /** Empty unless it has clearly ended. */
  after: Row[];
  /** How far the count is from what its earlier share would give, over some of the rows. */
  excessIn(rows: readonly Row[]): number;
}

/** The unbroken stretch with the largest sum, as its first index and the one after its last. */
function heaviestOf(values: number[]): [number, number] {
  let best: [number, number, number] = [0, 0, 0];
  let [start, total] = [0, 0];
  values.forEach((value, index) => {
    if (total <= 0) [start, total] = [index, 0];
    total += value;
    if (total > best[2]) best = [start, index + 1, total];
  });
  return [best[0], best[1]];
}

/** Episodes that came and went are seldom more than a few, and each costs a pass over the rows. */
const MAX_PASSES = 5;

/** The latest rise (1) or fall (-1) of `count` as a share of `base` that is beyond chance. */
export function shiftOf<Row>(
  rows: readonly Row[],
  [count, base]: [Measure<Row>, Measure<Row>],
  direction: 1 | -1,
  passes = MAX_PASSES,
): Shift<Row> | undefined {
  const shareIn = (some: readonly Row[]) => ratio(sum(some, count), sum(some, base));
  const differs = (one: number, other: number) => (direction > 0 ? beyondChance(one, other) : beyondChance(other, one));
  const [overall, bases] = [shareIn(rows), valuesOf(rows, base)];
  const [start, end] = heaviestOf(
    valuesOf(rows, count).map((value, at) => direction * (value - overall * (bases[at] ?? 0))),
  );
  const [before, stretch, tail] = [rows.slice(0, start), rows.slice(start, end), rows.slice(end)];
  const usual = shareIn(before);
  const hasEnded = differs(shareIn(stretch) * sum(tail, base), sum(tail, count));
  const later = hasEnded && passes > 1 ? shiftOf(tail, [count, base], direction, passes - 1) : undefined;
  if (later) return later;
  // A share is known only as well as the smaller side shows it.
  const fewest = Math.min(sum(before, base), sum(stretch, base));
  if (!differs(shareIn(stretch) * fewest, usual * fewest)) return undefined;
  return {
    before,
    during: hasEnded ? stretch : rows.slice(start),
    after: hasEnded ? tail : [],
    excessIn: (some) => Math.max(0, direction * (sum(some, count) - usual * sum(some, base))),
  };
}
