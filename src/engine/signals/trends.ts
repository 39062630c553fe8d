import { mean, peak, quantile, ratio, valuesOf } from '../stats/series.ts';
import type { Minute } from './minutes.ts';

/**
 * A balance of exact counters and approximate gauges, such as repeats. Minute by minute it is mostly noise, but the
 * gauges' errors cancel, so its total over any window is uncertain only at the two ends.
 */
export interface Balance {
  of(minute: Minute): number;
  /** The gauge's movement in a minute. A gauge is sampled at no fixed second, so it can be off by that much. */
  movement?(minute: Minute): number;
}

export interface Trend {
  /** The window that showed it. */
  minutes: Minute[];
  total: number;
  perMinute: number;
  /** Absent when it is older than the data. */
  sinceAt: number | undefined;
}

/** Each window is twice the last, so that a strong effect shows soon and a weak one in time. */
const WINDOW_FACTORS = [1, 2, 4, 8, 16, 32];
/** Jitter is judged on at least this many minutes. */
const JITTER_MINUTES = 30;
/** Of this many expected events, chance very seldom leaves out three quarters. */
const TELLING_COUNT = 12;

/** The balance's total over the last `length` minutes, and by how much that may be off. */
export function totalOver(minutes: readonly Minute[], balance: Balance, length: number) {
  const window = minutes.slice(-(length + 3));
  let running = 0;
  const levels = window.map((minute) => {
    running += balance.of(minute);
    return running;
  });
  // The middle of three samples ignores a blip.
  const samples = window.length >= 6 ? 3 : 1;
  const total = quantile(levels.slice(-samples), 0.5) - quantile(levels.slice(0, samples), 0.5);

  // A real effect only ever adds, so the steps backwards measure the noise.
  const backwards = mean(
    minutes.slice(-Math.max(window.length, JITTER_MINUTES)),
    (minute) => Math.min(0, balance.of(minute)) ** 2,
  );
  const gaps = window.flatMap((minute, index) => (index > 0 && minute.afterGap ? [index] : []));
  // Each gap adds two more ends, and those are single samples.
  const jitter = Math.sqrt(2 * backwards * (1 + 2.5 * gaps.length));
  const edges = [
    window.slice(0, samples + 1),
    window.slice(-samples),
    ...gaps.map((index) => window.slice(index - 1, index + 2)),
  ];
  const movement = Math.hypot(
    ...edges.map((edge) => peak(edge, (minute) => Math.abs(balance.movement?.(minute) ?? 0))),
  );
  return {
    total,
    perMinute: ratio(total, window.length - samples),
    uncertainty: Math.max(3 * jitter, 1.5 * jitter + movement),
  };
}

/** Where the balance left its usual level: the start of the stretch that most exceeds a fraction of today's rate. */
export function onsetOf(
  minutes: readonly Minute[],
  of: (minute: Minute) => number,
  perMinute: number,
): number | undefined {
  const values = valuesOf(minutes, of);
  const usual = Math.max(0, Math.min(mean(minutes.slice(0, Math.ceil(minutes.length / 6)), of), perMinute / 3));
  const startAbove = (level: number) => {
    let best = { index: values.length - 1, excess: 0 };
    for (let index = values.length - 1, excess = 0; index >= 0; index -= 1) {
      excess += (values[index] ?? 0) - level;
      if (excess > best.excess) best = { index, excess };
    }
    return best.index;
  };
  const first = startAbove(usual + (perMinute - usual) / 3);
  // An effect that builds up began well before it reached a third of today's rate.
  const early = mean(minutes.slice(first, first + 10), of);
  const start = early > usual && early < perMinute * 0.7 ? startAbove(usual + (early - usual) / 6) : first;
  return start > 3 ? minutes[start]?.at : undefined;
}

interface Demands {
  recentMinutes: number;
  /** The smallest total that matters in a window. */
  least(window: Minute[]): number;
}

/** The most that the balance rose in any stretch of `length` minutes. */
function steepestRise(minutes: readonly Minute[], balance: Balance, length: number): number {
  const values = valuesOf(minutes, balance.of);
  let [rise, steepest] = [0, 0];
  values.forEach((value, index) => {
    rise += value - (values[index - length] ?? 0);
    steepest = Math.max(steepest, rise);
  });
  return steepest;
}

/** A long window must not revive what has ended: one burst, a flood that has dried up, or a rise that has stopped. */
function hasEnded(minutes: readonly Minute[], balance: Balance, length: number, recentMinutes: number): boolean {
  const window = minutes.slice(-length);
  const { total, perMinute } = totalOver(minutes, balance, length);
  if (steepestRise(window.slice(0, -recentMinutes), balance, 5) > 0.8 * total) return true;
  const lately = totalOver(minutes, balance, recentMinutes);
  const before = steepestRise(minutes.slice(-length - recentMinutes, -recentMinutes), balance, recentMinutes);
  if (before > 8 * Math.max(0, lately.total) + 3 * lately.uncertainty + 2 * TELLING_COUNT) return true;
  const telling = Math.ceil(Math.max(TELLING_COUNT, 2.5 * lately.uncertainty) / perMinute);
  const latest = totalOver(minutes, balance, Math.min(Math.max(recentMinutes, telling), Math.ceil(window.length / 2)));
  return latest.perMinute < perMinute / 4;
}

/** The trend, if the balance is rising beyond its noise and has not stopped. */
export function ongoing(
  minutes: readonly Minute[],
  balance: Balance,
  { recentMinutes, least }: Demands,
): Trend | undefined {
  for (const factor of WINDOW_FACTORS) {
    const length = recentMinutes * factor;
    if (factor > 1 && length / 2 >= minutes.length) return undefined;
    const window = minutes.slice(-length);
    const { total, perMinute, uncertainty } = totalOver(minutes, balance, length);
    if (total <= uncertainty || total < least(window)) continue;
    if (factor > 1 && hasEnded(minutes, balance, length, recentMinutes)) continue;
    return { minutes: window, total, perMinute, sinceAt: onsetOf(minutes, balance.of, perMinute) };
  }
  return undefined;
}
