import { dataOf } from '../snapshot/part.ts';
import type { Snapshot } from '../snapshot/schema.ts';
import { MINUTE } from '../text/durations.ts';
import { count } from '../text/words.ts';
import { total } from './deliveries.ts';

/** The fastest that AWS's move task can be asked to go. */
export const MOST_TASK_RATE = 500;
/** Slow enough for one small worker, and still 18,000 an hour. */
const RATE_WITHOUT_HISTORY = 5;
/** Long enough that one burst does not pass for capacity. */
const SUSTAINED_MINUTES = 5;

/** What `--rate` gave. */
export type RateChoice = number | 'max' | undefined;

export interface Rate {
  /** Infinity for `max`. */
  perSecond: number;
  /** For the plan. */
  note: string;
}

/** Messages a second that the consumer has been seen to handle beyond what arrives now. */
function spareCapacity({ queue }: Snapshot): number | undefined {
  const { deleted = [], sent = [] } = dataOf(queue.metrics) ?? {};
  const best = deleted.reduce<number>(
    (most, _, end) => Math.max(most, total(deleted, end - SUSTAINED_MINUTES, end)),
    0,
  );
  if (best === 0) return undefined;
  const complete = sent
    .slice(0, -1)
    .slice(-2 * SUSTAINED_MINUTES)
    .filter((value) => value !== null);
  const arriving = total(complete, 0, complete.length) / Math.max(1, complete.length);
  return (best / SUSTAINED_MINUTES - arriving) / MINUTE;
}

/** Every message may be bound for the slowest destination, so that one sets the default. */
export function chooseRate(destinations: Snapshot[], choice: RateChoice): Rate {
  if (choice === 'max') return { perSecond: Number.POSITIVE_INFINITY, note: 'It goes as fast as it can.' };
  if (choice) return { perSecond: choice, note: `It goes at up to ${count(choice)} a second.` };
  const spares = destinations.map(spareCapacity);
  const least = Math.min(...(spares.length > 0 ? spares : [undefined]).map((spare) => spare ?? RATE_WITHOUT_HISTORY));
  const perSecond = Math.max(1, Math.min(MOST_TASK_RATE, Math.floor(least)));
  const basis = spares.includes(least)
    ? 'the spare capacity seen so far'
    : 'as no metrics show what the consumer can take';
  return { perSecond, note: `It goes at ${perSecond} a second, ${basis}. --rate N changes that.` };
}
