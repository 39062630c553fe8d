import { between, mean, peak, sum } from '../../engine/stats/series.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { MINUTE } from '../../output/durations.ts';
import { count } from '../../output/words.ts';
import { type Counter, readOwnTraffic } from '../own-traffic.ts';
import { minutesOf } from '../preflight.ts';

/** The fastest that AWS's move task can be asked to go. */
export const MOST_TASK_RATE = 500;
/** Slow enough for one small worker, and still 18,000 an hour. */
const RATE_WITHOUT_HISTORY = 5;
/** Long enough that one burst does not pass for capacity. */
const SUSTAINED_MINUTES = 5;

/** What `--rate` gave. */
export type RateChoice = number | 'max' | undefined;

export const rateFlag = (rate: RateChoice): string[] => (rate ? ['--rate', String(rate)] : []);

export interface Rate {
  /** Infinity for `max`. */
  perSecond: number;
  /** For the plan. */
  note: string;
}

/** Messages a second that the consumer has been seen to handle beyond what arrives now. */
async function spareCapacity(snapshot: Snapshot): Promise<number | undefined> {
  const isOwn = await readOwnTraffic(snapshot.queue);
  const others = (counter: Counter) => minutesOf(snapshot).filter(({ at }) => !isOwn(counter, at));
  const deleting = others('deleted');
  const best = peak(deleting, ({ at }) => sum(between(deleting, at, at + SUSTAINED_MINUTES * MINUTE), 'deleted'));
  if (best === 0) return undefined;
  return (best / SUSTAINED_MINUTES - mean(others('sent').slice(-SUSTAINED_MINUTES), 'sent')) / MINUTE;
}

/** Every message may be bound for the slowest destination, so that one sets the default. */
export async function chooseRate(destinations: Snapshot[], choice: RateChoice): Promise<Rate> {
  if (choice === 'max') return { perSecond: Number.POSITIVE_INFINITY, note: 'It goes as fast as it can.' };
  if (choice) return { perSecond: choice, note: `It goes at up to ${count(choice)} a second.` };
  const spares = await Promise.all(destinations.map(spareCapacity));
  const least = Math.min(...(spares.length > 0 ? spares : [undefined]).map((spare) => spare ?? RATE_WITHOUT_HISTORY));
  const perSecond = Math.max(1, Math.min(MOST_TASK_RATE, Math.floor(least)));
  const basis = spares.includes(least)
    ? 'the spare capacity seen so far'
    : 'as no metrics show what the consumer can take';
  return { perSecond, note: `It goes at ${perSecond} a second, ${basis}. --rate N changes that.` };
}
