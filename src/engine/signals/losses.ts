import { MINUTE } from '../../output/durations.ts';
import { between, median, peak, ratio, sum } from '../stats/series.ts';
import type { Context } from './context.ts';
import { MINUTES } from './context.ts';
import type { DeadLetters } from './dead-letters.ts';
import { DEAD_LETTERS } from './dead-letters.ts';
import { defineSignal } from './define.ts';
import { mostDeadLettered } from './dlq-inflow.ts';
import type { Minute } from './minutes.ts';
import { tasksSince } from './redrives.ts';
import { totalOver } from './trends.ts';

/** A fall of the backlog that deletes and dead letters do not explain. */
export interface Drop {
  at: number;
  messages: number;
  /** The oldest message had just reached the retention period. */
  expired: boolean;
  /** The oldest message was past the retention period, so that must have been lowered. */
  outlivedRetention: boolean;
}

const MIN_DROP = 5;
/** Five standard deviations, in terms of the median step. */
const JITTER_FACTOR = 7.5;
/** Minutes on each side of a fall, so that the ledger is taken between two still ones. */
const MARGIN = 3;

/** What the ledger cannot place between the first and last of these minutes, and by how much that may be off. */
function leakAcross(window: Minute[], fall: Minute, fastestDeletes: number) {
  const [first = fall, ...rest] = window;
  const last = rest.at(-1) ?? fall;
  const leak = first.depth - last.depth + sum(rest, ({ sent, deduplicated, deleted }) => sent - deduplicated - deleted);
  // A gauge is sampled at no fixed second, so it is off by as much as the backlog moved in that minute.
  const movement = sum([first, last], (edge) =>
    edge === fall ? edge.deleted + edge.sent : Math.abs(edge.sent - edge.deleted),
  );
  const missingMinutes = last.index - first.index - rest.length;
  // Across a gap, only a consumer that was already working flat out shows how much it can have deleted meanwhile.
  const knownPace = window.some(({ at, deleted, waiting }) => at < fall.at && deleted > 0 && waiting > deleted);
  const unseenDeletes = missingMinutes > 0 && !knownPace ? Infinity : 1.5 * missingMinutes * fastestDeletes;
  return {
    leak: leak - unseenDeletes,
    uncertainty: 2 * movement + 2 * Math.sqrt(peak(window, 'depth')) + 0.01 * sum(window, 'sent'),
  };
}

function readDrop({ minutes, queue, now }: Context, deadLetters: DeadLetters | undefined): Drop | undefined {
  const isDlq = deadLetters?.dlq.arn === queue.arn;
  const fastestDeletes = peak(minutes, 'deleted');
  for (let index = minutes.length - 1; index > 0; index -= 1) {
    const [before, fall] = [minutes[index - 1], minutes[index]];
    if (!before || !fall || before.depth - fall.depth < Math.max(MIN_DROP, 0.1 * before.depth)) continue;
    const window = minutes.slice(Math.max(0, index - MARGIN), index + MARGIN + 1);
    const { leak, uncertainty } = leakAcross(window, fall, fastestDeletes);
    const jitter = median(minutes.slice(Math.max(0, index - 30), index + 30), ({ undeleted }) => Math.abs(undeleted));
    const least = Math.max(MIN_DROP, uncertainty + JITTER_FACTOR * jitter, 0.3 * (before.depth - fall.depth));
    if (leak < least) continue;

    const [fromAt, untilAt] = [(window[0]?.at ?? 0) - MINUTE, (window.at(-1)?.at ?? 0) + 3 * MINUTE];
    const tasks = isDlq ? tasksSince(deadLetters.moveTasks, fromAt - 5 * MINUTE, now) : [];
    if (tasks.some(({ startedAt }) => startedAt < untilAt)) continue;
    const intoDlq = isDlq || !deadLetters ? 0 : sum(between(minutes, fromAt, untilAt), deadLetters.inflow.of);
    const messages = leak - 1.1 * Math.max(intoDlq, mostDeadLettered(queue, minutes, fromAt, untilAt));
    if (messages < least) continue;

    const overdueSeconds =
      peak(minutes.slice(Math.max(0, index - 2), index + 1), 'ageSeconds') - queue.retentionSeconds;
    const expired = overdueSeconds <= 3 * MINUTE && overdueSeconds >= before.at - fall.at - 2 * MINUTE;
    return { at: fall.at, messages, expired, outlivedRetention: overdueSeconds > 3 * MINUTE };
  }
  return undefined;
}

/** Messages that left with no trace while the oldest was at the retention period. */
export function expiredSoFar({ minutes, queue }: Context): {
  messages: number;
  perMinute: number;
  sinceAt: number | undefined;
} {
  const expiring = between(
    minutes,
    minutes.find(({ ageSeconds }) => ageSeconds >= 0.97 * queue.retentionSeconds - MINUTE)?.at ?? Infinity,
  );
  const { total, uncertainty } = totalOver(expiring, { of: ({ undeleted }) => undeleted }, expiring.length);
  const messages = total > uncertainty ? total : 0;
  return {
    messages,
    perMinute: ratio(messages, expiring.length),
    sinceAt: expiring.length < minutes.length ? expiring[0]?.at : undefined,
  };
}

export const DROP = defineSignal({
  name: 'drop',
  about: 'the backlog fell by more than deletes and dead letters explain',
  needs: [MINUTES, DEAD_LETTERS, 'dlq.waiting'],
  uses: ['moveTasks'],
  // A redrive empties a DLQ just as a purge does.
  read: (given) =>
    given.deadLetters?.dlq.arn === given.queue.arn && given.isUnknown('moveTasks')
      ? undefined
      : readDrop(given, given.deadLetters),
});
