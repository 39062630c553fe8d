import { HOUR, MINUTE } from '../../output/durations.ts';
import { between, latestWith, mean, partsOf, ratio, shareOf, sum } from '../stats/series.ts';
import type { Age } from './age.ts';
import { AGE } from './age.ts';
import { type Context, HOURS, MIN_MINUTES, MINUTES } from './context.ts';
import { defineSignal } from './define.ts';
import { type Hour, onsetByHour } from './hours.ts';
import type { Minute } from './minutes.ts';
import { POLLING } from './polling.ts';
import { type Balance, onsetOf, totalOver } from './trends.ts';

/** Arrivals have outrun deletes for a quarter of an hour or more. */
export interface Growth {
  sinceAt: number | undefined;
  perMinute: number;
  sentPerMinute: number;
  deletedPerMinute: number;
  /** The rate of sends before it began, where the data goes back that far. */
  usualSentPerMinute: number | undefined;
}

export interface Backlog {
  growth: Growth | undefined;
  /** At the present net rate; absent unless the backlog is falling. */
  drainSeconds: number | undefined;
}

const GROWTH_WINDOWS = [15, 30, 60, 120, 240];
/** A smaller backlog is within the jitter of the count. */
export const MIN_WAITING = 10;
const WAITING_BALANCE: Balance = { of: ({ waitingGrowth }) => waitingGrowth };

const arrivals = ({ sent, deduplicated }: Minute | Hour) => Math.max(0, sent - deduplicated);

const shortfall = (row: Minute | Hour) => arrivals(row) - row.deleted;

/** The shortest recent window in which deletes clearly outran arrivals. A scheduled consumer is judged by whole cycles. */
function drainingWindow({ minutes }: Context, pauseSeconds: number): Minute[] | undefined {
  return [MIN_MINUTES, 10, 30, 60]
    .map((length) => minutes.slice(-Math.max(length, Math.ceil((1.2 * pauseSeconds) / MINUTE))))
    .find((window) => {
      // Sends come at random, so a surplus within their scatter is no trend.
      const scatter = Math.sqrt(sum(window, 'sent') + sum(window, 'deleted'));
      return sum(window, 'deleted') - sum(window, arrivals) > 2.5 * scatter && sum(window, 'depthGrowth') < 0;
    });
}

function grewThroughout(minutes: Minute[], length: number): boolean {
  const window = minutes.slice(-length);
  const { total, uncertainty } = totalOver(minutes, WAITING_BALANCE, length);
  if (total <= Math.max(uncertainty, 2 * Math.sqrt(sum(window, 'sent')))) return false;
  // A bulk load arrives in a few minutes. A shortfall adds to the backlog all along.
  const parts = partsOf(window, length > 15 ? 6 : 3);
  const outran = (part: Minute[]) => sum(part, 'waitingGrowth') > total / parts.length / 5;
  return shareOf(parts, outran) >= (length > 15 ? 0.65 : 1);
}

function readGrowth(context: Context, age: Age): Growth | undefined {
  const { minutes, hours = [], queue } = context;
  const latest = latestWith(minutes, 10, 'deleted', 5);
  const deletedNow = mean(latest, 'deleted');
  // Under a minute of work is no backlog, whatever its size.
  if (queue.waiting < MIN_WAITING || queue.waiting < deletedNow || deletedNow === 0 || age.isUsualPeak)
    return undefined;

  const length = GROWTH_WINDOWS.find((length) => length <= minutes.length && grewThroughout(minutes, length));
  // Once messages expire as fast as the surplus arrives, the backlog stops growing and is no better.
  const overflowing =
    age.seconds >= 0.95 * queue.retentionSeconds &&
    mean(minutes.slice(-60), arrivals) > 1.1 * mean(minutes.slice(-60), 'deleted');
  if (length === undefined && !overflowing) return undefined;

  const window = minutes.slice(-(length ?? 60));
  const perMinute = Math.max(0, mean(window, 'waitingGrowth'));

  const sinceAt =
    (overflowing ? undefined : onsetOf(minutes, WAITING_BALANCE.of, perMinute)) ??
    onsetByHour(hours, shortfall, 60 * mean(window, shortfall));
  const before = between(minutes, 0, sinceAt ?? 0).slice(-60);
  const hourBefore = between(hours, 0, (sinceAt ?? 0) - HOUR).at(-1);
  return {
    sinceAt,
    perMinute,
    sentPerMinute: mean(window, arrivals),
    deletedPerMinute: mean(window, 'deleted') || deletedNow,
    usualSentPerMinute: before.length > 0 ? mean(before, arrivals) : hourBefore && arrivals(hourBefore) / 60,
  };
}

function readBacklog(context: Context, age: Age, pauseSeconds = 0): Backlog {
  const draining = drainingWindow(context, pauseSeconds) ?? [];
  const net = mean(draining, 'deleted') - mean(draining, arrivals);
  // Traffic ebbs and flows by a tenth or so, which does not end a shortfall of hours.
  const growth = net > 0.1 * mean(draining, arrivals) ? undefined : readGrowth(context, age);
  const drains = !growth && net > 0 && context.queue.waiting > 0;
  return { growth, drainSeconds: drains ? (context.queue.waiting / net) * MINUTE : undefined };
}

/** How many times today's capacity would keep up, and clear the backlog within an hour. */
export const capacityFactor = (growth: Growth, waiting: number): number =>
  Math.max(1.1, ratio(growth.sentPerMinute + waiting / 60, growth.deletedPerMinute));

export const BACKLOG = defineSignal({
  name: 'backlog',
  about: 'whether the backlog grows or drains',
  needs: [MINUTES, AGE, POLLING],
  uses: [HOURS],
  read: (given) => readBacklog(given, given.age, given.polling.pauseSeconds),
});
