import { resume } from '../fixes/lambda.ts';
import type { Step } from '../fixes/step.ts';
import { isFifo } from '../snapshot/address.ts';
import { dataOf } from '../snapshot/part.ts';
import type { Snapshot } from '../snapshot/schema.ts';
import { clockTime } from '../text/durations.ts';
import type { Refusal } from './action.ts';
import { attributesOf, cannotRun, lambdaUnchecked, metricsUnchecked, watchStep } from './preflight.ts';
import { chooseRate, type RateChoice } from './rate.ts';

/** How messages that are sent back will be received: the part of a plan that a redrive and a restore share. */
export interface Arrival {
  /** Infinity for `--rate max`. */
  perSecond: number;
  /** Undefined for `--rate max`. */
  seconds: number | undefined;
  refusals: Refusal[];
  notes: string[];
}

/** The preflight of sending about `messages` to these queues, each given as a fresh snapshot. */
export function planArrival(destinations: Snapshot[], messages: number, rate: RateChoice): Arrival {
  const { perSecond, note } = chooseRate(destinations, rate);
  const order = destinations.some(({ queue }) => isFifo(queue)) ? ' They arrive after newer ones of their group.' : '';
  return {
    perSecond,
    seconds: rate === 'max' ? undefined : messages / perSecond,
    refusals: destinations.flatMap((snapshot) => {
      const consumers = dataOf(snapshot.consumers) ?? [];
      const disabled = consumers.length > 0 && consumers.every(({ state }) => state === 'Disabled');
      const next = consumers.map((consumer) => resume(snapshot.queue, consumer, consumers.length > 1));
      return [
        ...(disabled ? [{ id: 'consumer-disabled', reason: `${snapshot.queue.name} is paused.`, next }] : []),
        ...consumers.flatMap(cannotRun),
        ...lambdaUnchecked(snapshot),
        ...metricsUnchecked(snapshot),
      ];
    }),
    notes: [note, `These messages may already have had their effect, and come back with new ids.${order}`],
  };
}

/** How every redrive and restore ends: a message that fails again shows only later, often after the job. */
export function afterArrival(destinations: Snapshot[], startedAt: number): { notes: string[]; next: Step[] } {
  const delays = destinations.flatMap(({ queue }) => {
    const { redrive, visibilitySeconds } = attributesOf(queue);
    return redrive ? [redrive.maxReceives * visibilitySeconds] : [];
  });
  const backAt = startedAt + Math.min(...delays);
  return {
    notes: delays.length > 0 ? [`Failures would be back in the DLQ from ${clockTime(backAt, Date.now() / 1000)}.`] : [],
    next: destinations.slice(0, 3).map(({ queue }) => watchStep(queue)),
  };
}
