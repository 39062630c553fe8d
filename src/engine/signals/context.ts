import type { Hour } from './hours.ts';
import type { Minute } from './minutes.ts';
import type { Queue } from './queue.ts';

/** What every signal is computed from. */
export interface Context {
  now: number;
  queue: Queue;
  /** Empty when the metrics are missing, or say nothing of the present. */
  minutes: Minute[];
  hours: Hour[];
  /** How many complete minutes count as "now". */
  recentMinutes: number;
}

/** A critical that rests on a rate needs this many complete minutes. */
export const LEAST_MINUTES = 3;
