import { HOUR, MINUTE } from '../../output/durations.ts';
import { beyondChance } from '../stats/chance.ts';
import { between, peak, sum } from '../stats/series.ts';
import { COUNTERS, type Counts, HOURS } from './context.ts';
import { defineSignal } from './define.ts';
import type { Queue } from './queue.ts';

/** Failures come in episodes, and the messages of each one were deleted in the end. A DLQ would take good messages. */
export interface Recurring {
  /** Those that have cleared. */
  episodes: number;
  longestSeconds: number;
}

interface Tally {
  startAt: number;
  seconds: number;
  received: number;
  deleted: number;
  /** Sent since it began and not yet deleted, now and at the most. */
  owed: number;
  peakOwed: number;
}

/** Ordinary retries stay well below this share of deliveries. */
const MIN_FAILED_SHARE = 0.25;
/** Other messages are in flight when an episode ends, so the count that is owed never comes back exactly to zero. */
const MAX_OWED_SHARE = 0.1;
/** Two in a few hours are a pattern. Two in a week can be two outages that someone fixed. */
const MIN_EPISODES = { byMinute: 2, byHour: 3 };
/** Twice the work takes twice as long, and so makes four times the failed deliveries. */
const MAX_GROWTH = 2;

const failedIn = ({ received, deleted }: Pick<Counts, 'received' | 'deleted'>) => received - deleted;
const isFailing = (row: Counts) => failedIn(row) > MIN_FAILED_SHARE * row.received;

/** An episode lasts until deletes have caught up with sends, so one that lost messages to a DLQ never ends. */
function tally(rows: readonly Counts[], stepSeconds: number, { delaySeconds }: Queue) {
  const cleared: Tally[] = [];
  let open: Tally | undefined;
  rows.forEach((row, index) => {
    if (!open && isFailing(row)) {
      const delayed = rows.slice(Math.max(0, index - Math.round(delaySeconds / stepSeconds)), index);
      const owed = sum(delayed, ({ sent, deleted }) => sent - deleted);
      open = { startAt: row.at, seconds: 0, received: 0, deleted: 0, owed, peakOwed: 0 };
    }
    if (!open) return;
    open.received += row.received;
    open.deleted += row.deleted;
    open.owed += row.sent - row.deleted;
    open.peakOwed = Math.max(open.peakOwed, open.owed);
    open.seconds = row.at - open.startAt;
    if (isFailing(row) || open.owed > MAX_OWED_SHARE * open.peakOwed) return;
    if (beyondChance(open.received, open.deleted)) cleared.push(open);
    open = undefined;
  });
  return { cleared, open };
}

function readRecurring(
  rows: readonly Counts[],
  stepSeconds: number,
  minEpisodes: number,
  queue: Queue,
  counters: Counts[],
) {
  const { cleared, open } = tally(rows, stepSeconds, queue);
  if (cleared.length < minEpisodes) return undefined;
  const longestSeconds = peak(cleared, 'seconds');
  const current = [open, tally(between(counters, cleared.at(-1)?.startAt ?? 0), MINUTE, queue).open];
  const isLikeThem = (episode: Tally | undefined) =>
    !episode ||
    (episode.seconds <= MAX_GROWTH * longestSeconds && failedIn(episode) <= MAX_GROWTH ** 2 * peak(cleared, failedIn));
  return current.every(isLikeThem) && { episodes: cleared.length, longestSeconds };
}

export const RECURRING = defineSignal({
  name: 'recurring',
  about: 'failures come in episodes that have always cleared, and none now outlasts them',
  needs: [COUNTERS],
  uses: [HOURS, 'history.received', 'history.deleted'],
  read: ({ counters, hours = [], queue }): Recurring | undefined =>
    (readRecurring(counters, MINUTE, MIN_EPISODES.byMinute, queue, counters) ??
      readRecurring(hours, HOUR, MIN_EPISODES.byHour, queue, counters)) ||
    undefined,
});
