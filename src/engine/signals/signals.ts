import { dataOf } from '../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { MINUTE } from '../../output/durations.ts';
import { isCurrent } from '../stats/episodes.ts';
import { between, mean } from '../stats/series.ts';
import { readAge } from './age.ts';
import { readBacklog } from './backlog.ts';
import { readConsumer } from './consumers.ts';
import { type Context, LEAST_MINUTES } from './context.ts';
import { readDeadLetters } from './dead-letters.ts';
import { readProcessingSeconds, readRepeats } from './deliveries.ts';
import { readDoubleDeletes } from './double-deletes.ts';
import { readExpiry } from './expiry.ts';
import { readHold } from './holds.ts';
import { readHours } from './hours.ts';
import { readErrors } from './invocations.ts';
import { isGroupBlocked, readLoop } from './loops.ts';
import { readDrop } from './losses.ts';
import { readMinutes } from './minutes.ts';
import { neglect, readPolling } from './polling.ts';
import { type Preferences, RECENT_MINUTES, withTags } from './preferences.ts';
import { readQueue } from './queue.ts';
import { readBounce } from './redrives.ts';
import { readRole } from './roles.ts';
import { readStall } from './stalls.ts';
import { readThrottling } from './throttles.ts';

/** Metrics lag by a few minutes. Older ones than this say nothing of the present. */
const STALE_SECONDS = 15 * MINUTE;

function contextOf(snapshot: Snapshot, recentMinutes: number): Context | undefined {
  const queue = readQueue(snapshot.queue);
  if (!queue) return undefined;
  const now = snapshot.takenAt;
  const all = readMinutes(dataOf(snapshot.queue.metrics) ?? {}, snapshot.minutes);
  const current = all.length >= LEAST_MINUTES && between(all, now - STALE_SECONDS, now).length > 0;
  const minutes = current ? between(all, 0, now) : [];
  const hours = readHours(dataOf(snapshot.history), snapshot.hours, queue.createdAt ?? 0, minutes.at(-1)?.at ?? now);
  return { now, queue, minutes, hours, recentMinutes };
}

function signalsOf(snapshot: Snapshot, context: Context, given: Preferences) {
  const { queue, minutes, recentMinutes, now } = context;
  const role = readRole(snapshot, context);
  const consumers = dataOf(snapshot.consumers)?.map((record) => readConsumer(record, context)) ?? [];
  const enabledConsumers = consumers.filter(({ enabled }) => enabled);
  // A DLQ that Lambda consumes is a work queue as well, and its own DLQ is the one that matters.
  const isDlq = role !== 'work' && !(enabledConsumers.length > 0 && queue.redrive);
  const deadLetters = readDeadLetters(snapshot, context, isDlq);
  const changes = [
    { what: 'the queue', at: queue.modifiedAt === queue.createdAt ? undefined : queue.modifiedAt },
    ...consumers.flatMap(({ name, modifiedAt, function: lambda }) => [
      { what: `the trigger of ${name}`, at: modifiedAt },
      { what: name, at: lambda?.modifiedAt },
    ]),
  ].flatMap(({ what, at }) => (at === undefined ? [] : [{ what, at }]));

  const polling = readPolling(context);
  const neglected = role === 'work' || enabledConsumers.length > 0 ? neglect(context, polling) : undefined;
  const age = readAge(context);
  const backlog = readBacklog(context, age, polling.pauseSeconds);
  const repeats = readRepeats(context);
  const stall = readStall(context, consumers);
  const loop = readLoop(context, repeats, age, consumers);
  const groupBlocked = isGroupBlocked(context, repeats, age);
  const hold = readHold(context, age);
  const neverLeaves = !deadLetters && (loop !== undefined || groupBlocked || isCurrent(stall));
  const { silence, onSchedule, pauseSeconds = 0 } = polling;
  const recent = minutes.slice(-recentMinutes);

  return {
    ...context,
    ...withTags(given, dataOf(snapshot.queue.tags)),
    snapshot,
    role,
    /** It is there to hold dead letters: no consumer, no DLQ and old messages are its job. */
    isParked: role !== 'work' && enabledConsumers.length === 0,
    /** Means over the recent minutes, each a minute. */
    flows: {
      sent: mean(recent, 'sent'),
      received: mean(recent, 'received'),
      deleted: mean(recent, 'deleted'),
      emptyReceives: mean(recent, 'emptyReceives'),
    },
    changes,
    consumers,
    enabledConsumers,
    alarms: dataOf(snapshot.alarms),
    polling,
    neglected,
    age,
    backlog,
    hold,
    repeats,
    stall,
    loop,
    groupBlocked,
    /** The mean time in flight, while that can be trusted. */
    processingSeconds: readProcessingSeconds(context),
    errors: readErrors(consumers, context),
    throttling: readThrottling(consumers, context, deadLetters),
    deadLetters,
    bounce: readBounce(deadLetters, now),
    doubleDeletes: readDoubleDeletes(context, role, deadLetters),
    drop: readDrop(context, deadLetters),
    expiry: readExpiry(context, age, {
      stuck: (neglected !== undefined && queue.inFlight === 0) || neverLeaves,
      loopingSinceAt: neverLeaves ? loop?.sinceAt : undefined,
      growing: backlog.growth !== undefined,
      nextRunAt: onSchedule ? (silence?.sinceAt ?? now) + pauseSeconds : undefined,
    }),
  };
}

/** What is happening to a queue, computed once for all rules. A signal is absent where its data is. */
export type Signals = ReturnType<typeof signalsOf>;

/** Absent when the queue's own attributes could not be read. */
export function readSignals(snapshot: Snapshot, preferences: Preferences = {}): Signals | undefined {
  const context = contextOf(snapshot, preferences.recentMinutes ?? RECENT_MINUTES);
  return context && signalsOf(snapshot, context, preferences);
}
