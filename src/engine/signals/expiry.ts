import { MINUTE } from '../../output/durations.ts';
import { isCurrent } from '../stats/episodes.ts';
import { latestWith, mean, peak } from '../stats/series.ts';
import type { Age } from './age.ts';
import { AGE } from './age.ts';
import { BACKLOG } from './backlog.ts';
import type { Context } from './context.ts';
import { MINUTES } from './context.ts';
import { DEAD_LETTERS } from './dead-letters.ts';
import { defineSignal } from './define.ts';
import { GROUP_BLOCKED, LOOP } from './loops.ts';
import { NEGLECTED, POLLING } from './polling.ts';
import { STALL } from './stalls.ts';

/** When the oldest message will pass the retention period, if nothing changes. */
export interface Expiry {
  at: number;
  /** It is at the retention period already. */
  reached: boolean;
}

/** What keeps the oldest message from being deleted. */
export interface Obstacle {
  /** Nothing will take it: no consumer, a blocked group, a loop. */
  stuck: boolean;
  /** The age metric may leave out a looping message, which is at least as old as its loop. */
  loopingSinceAt: number | undefined;
  growing: boolean;
  /** A scheduled consumer will come for it by then. */
  nextRunAt: number | undefined;
}

function readExpiry({ minutes, queue, now }: Context, age: Age, obstacle: Obstacle): Expiry | undefined {
  if (queue.depth === 0 || minutes.length === 0) return undefined;
  const arrivedAt = Math.min(age.arrivedAt, obstacle.loopingSinceAt ?? Infinity);
  const soonestAt = arrivedAt + queue.retentionSeconds;
  if (age.seconds >= 0.97 * queue.retentionSeconds - MINUTE / 2)
    return { at: soonestAt, reached: age.seconds >= queue.retentionSeconds - 2 * MINUTE };
  // Between one message's expiry and the next, the age dips.
  const lately = peak(minutes.slice(-15), 'ageSeconds');
  if (lately >= 0.97 * queue.retentionSeconds && age.seconds >= 0.75 * queue.retentionSeconds && !age.waitsItsTurn)
    return { at: soonestAt, reached: false };
  if (obstacle.stuck) return { at: Math.max(soonestAt, now), reached: false };
  if (obstacle.nextRunAt !== undefined)
    return obstacle.nextRunAt > soonestAt ? { at: soonestAt, reached: false } : undefined;

  const deletedPerSecond = mean(latestWith(minutes, 10, 'deleted', 5), 'deleted') / MINUTE;
  const nearly = age.seconds >= 0.75 * queue.retentionSeconds && age.climbSeconds >= 10 * MINUTE;
  if (age.slope < 0.02 || age.isUsualPeak || (!nearly && (queue.waiting === 0 || age.seconds < 10 * MINUTE)))
    return undefined;
  const at = now + Math.max(0, soonestAt - now) / age.slope;
  // A backlog that is worked off before its oldest message runs out of time loses nothing.
  const drainsFirst = !obstacle.growing && queue.waiting < deletedPerSecond * (at - now);
  const passedOver =
    nearly && queue.waiting < deletedPerSecond * age.climbSeconds && queue.waiting < deletedPerSecond * 5 * MINUTE;
  return (drainsFirst && !passedOver) || (deletedPerSecond === 0 && !nearly) ? undefined : { at, reached: false };
}

export const EXPIRY = defineSignal({
  name: 'expiry',
  about: 'when the oldest message will pass the retention period',
  needs: [MINUTES, AGE, POLLING, NEGLECTED, BACKLOG, LOOP, GROUP_BLOCKED, STALL],
  uses: [DEAD_LETTERS],
  read(given) {
    const { queue, now, polling, neglected, loop, groupBlocked, stall, deadLetters, isUnknown } = given;
    const noDlq = !deadLetters && !isUnknown(DEAD_LETTERS);
    const neverLeaves = noDlq && (loop !== undefined || groupBlocked || isCurrent(stall));
    const { silence, onSchedule, pauseSeconds = 0 } = polling;
    return readExpiry(given, given.age, {
      stuck: (neglected !== undefined && queue.inFlight === 0) || neverLeaves,
      loopingSinceAt: neverLeaves ? loop?.sinceAt : undefined,
      growing: given.backlog.growth !== undefined,
      nextRunAt: onSchedule ? (silence?.sinceAt ?? now) + pauseSeconds : undefined,
    });
  },
});
