import { MINUTE } from '../../output/durations.ts';
import { between, mean, median, shareOf, sum } from '../stats/series.ts';
import type { Age } from './age.ts';
import { AGE } from './age.ts';
import { MIN_WAITING } from './backlog.ts';
import type { Context } from './context.ts';
import { MINUTES } from './context.ts';
import { defineSignal } from './define.ts';

/** Messages that were received long ago, and have neither been deleted nor come back. */
export interface Hold {
  messages: number;
  sinceAt: number;
}

/** One or two may just be waiting out a retry. */
const MIN_HELD = 3;

function readHold({ minutes, queue }: Context, age: Age): Hold | undefined {
  const farPastUsual = age.usualSeconds !== undefined && age.seconds > 3 * age.usualSeconds + 10 * MINUTE;
  if (!farPastUsual || age.isUsualPeak || !age.isStuck || queue.inFlight === 0) return undefined;
  const since = between(minutes, age.arrivedAt + 2 * MINUTE);
  const latest = since.slice(-15);
  const before = between(minutes, 0, age.arrivedAt - MINUTE).slice(-60);
  const usual = mean(before, 'inFlight');
  const messages = Math.min(median(latest, 'inFlight') - usual, queue.inFlight);
  if (sum(latest, 'repeats') > 0.5 * messages + 0.05 * sum(latest, 'received') + 1) return undefined;

  const pollersIdle = shareOf(latest, ({ emptyReceives }) => emptyReceives > 0) > 0.5;
  // On FIFO one held message is enough to lock its group, and the rest of the group waits behind it.
  const crawling = sum(latest, 'deleted') > 0 && sum(latest, 'deleted') < sum(latest, 'sent') / 3;
  if (
    queue.fifo &&
    pollersIdle &&
    !crawling &&
    !age.waitsItsTurn &&
    (queue.waiting >= MIN_WAITING || messages >= MIN_HELD)
  ) {
    return { messages: Math.max(1, messages), sinceAt: age.arrivedAt };
  }
  // Behind a backlog, the age is that of a message that waits, and more are in flight because every worker is busy.
  const backlogged = median(latest, 'waiting') > Math.max(MIN_HELD, mean(latest, 'deleted'));
  return !backlogged && messages >= Math.max(MIN_HELD, 2 * Math.sqrt(usual), 0.1 * usual)
    ? { messages, sinceAt: age.arrivedAt }
    : undefined;
}

export const HOLD = defineSignal({
  name: 'hold',
  about: 'messages were received long ago, and were neither deleted nor returned',
  needs: [MINUTES, AGE],
  read: (given) => readHold(given, given.age),
});
