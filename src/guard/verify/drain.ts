import type { QueueAddress } from '../../aws/address.ts';
import { peak } from '../../engine/stats/series.ts';
import { attempt } from '../../evidence/collect/attempt.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { MINUTE } from '../../output/durations.ts';
import { plural } from '../../output/words.ts';
import type { Context } from '../action.ts';
import { minutesOf, PREFLIGHT_MINUTES } from '../preflight.ts';
import { rest } from '../verify.ts';
import type { Copies } from './copies.ts';
import { type Counts, depthOf, readCounts } from './counts.ts';

const TICK_MS = 1000;
/** Enough to catch a busy queue at its lowest, and few enough to cost nothing over a wait of hours. */
const MAX_READINGS = 120;
/** Only the end of the wait is judged, by when SQS's counts have caught up with the sends. */
const JUDGED_SHARE = 1 / 3;

interface Destination {
  snapshot: Snapshot;
  before: Counts;
}

/** How many of the copies may still be in a destination, and what shows it. */
export interface Pending {
  queue: QueueAddress;
  unproven: number;
  why: string;
}

/** Waits until `seconds` after the last send, and judges by each destination's counts whether its copies have gone. */
export async function watchDrain(context: Context, destinations: Destination[], copies: Copies, seconds: number) {
  const used = destinations
    .filter(({ snapshot }) => copies.sentTo(snapshot.queue.arn) > 0)
    .map((destination) => ({ ...destination, readings: [] as Reading[] }));
  for (let nextReadingAt = 0, done = false; !done && !context.signal.aborted; ) {
    const elapsed = (Date.now() - copies.lastSentAtMs) / 1000;
    done = elapsed >= seconds;
    context.progress('Waiting for failures, in seconds', Math.min(seconds, Math.floor(elapsed)), seconds);
    if (done || elapsed >= nextReadingAt) {
      nextReadingAt = elapsed + seconds / MAX_READINGS;
      await Promise.all(
        used.map(async ({ snapshot, readings }) => {
          const counts = dataOf(await attempt(readCounts(context, snapshot.queue)));
          if (counts) readings.push({ ...counts, judged: elapsed >= seconds * (1 - JUDGED_SHARE) });
        }),
      );
    }
    if (!done) await rest(Math.min(TICK_MS, (seconds - elapsed) * 1000), context.signal);
  }
  return used.map((destination) => judge(destination, copies.sentTo(destination.snapshot.queue.arn), seconds));
}

type Reading = Counts & { judged: boolean };

/** The copies have gone once the queue has been no deeper than its own traffic makes it. */
function judge(
  { snapshot, before, readings }: Destination & { readings: Reading[] },
  sent: number,
  seconds: number,
): Pending {
  const { queue } = snapshot;
  const judged = readings.filter((reading) => reading.judged);
  if (judged.length === 0) return { queue, unproven: sent, why: `The counts of ${queue.name} could not be read.` };
  const lowest = Math.min(...judged.map(depthOf));
  const recent = minutesOf(snapshot).slice(-PREFLIGHT_MINUTES);
  const working = readings.some(({ inFlight }) => inFlight > 0);
  // A backlog that was ahead of the copies is no excuse, unless the consumer has had the time to get through it.
  const workedOff = working ? Math.min(before.waiting, (peak(recent, 'deleted') * seconds) / MINUTE) : 0;
  const usual = (working ? Math.max(before.inFlight, peak(recent, 'inFlight')) : 0) + before.delayed + workedOff;
  const unproven = Math.min(sent, Math.max(0, Math.ceil(lowest - usual)));
  const why =
    !working && lowest >= before.waiting + sent
      ? `Nobody received them: they are still waiting in ${queue.name}.`
      : `${queue.name} still has ${plural(lowest, 'message')} waiting or in flight, which may be these.`;
  return { queue, unproven, why };
}
