/** Every rule looks at every queue every few minutes, so a one-in-twenty fluke would page all day. */
const STANDARD_DEVIATIONS = 3;

/** How far a count of random events can stray from its mean. Such a count's variance is the count itself. */
export const scatterOf = (count: number): number => STANDARD_DEVIATIONS * Math.sqrt(Math.max(0, count));

/**
 * Whether the first count exceeds the second by more than chance explains. Give totals over the same length of time,
 * never rates or shares; either may be an expected count. It takes ten events to beat none.
 */
export const beyondChance = (more: number, fewer: number): boolean => more - fewer > scatterOf(more + fewer);
