import { isFifo } from '../../aws/address.ts';
import type { Signals } from '../../engine/signals/signals.ts';
import { between } from '../../engine/stats/series.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { clockTime, duration, HOUR, MINUTE } from '../../output/durations.ts';
import { perMinute } from '../../output/words.ts';
import { resume } from '../../steps/lambda.ts';
import { diagnoseQueue } from '../../steps/messages.ts';
import { MOST_RETENTION_SECONDS, setRetention } from '../../steps/queue.ts';
import type { Step } from '../../steps/step.ts';
import type { Refusal } from '../action.ts';
import { lastFailingAt } from '../deliveries.ts';
import { noMetricsNotes, refusalFor, signalsNow, troubleIn } from '../health.ts';
import {
  attributesOf,
  cannotRun,
  firstOfEach,
  lambdaUnchecked,
  metricsUnchecked,
  PREFLIGHT_MINUTES,
  runningConsumers,
  watchStep,
} from '../preflight.ts';
import { chooseRate, type RateChoice } from './rate.ts';

/** The findings that stand in the way of more messages, by the refusal that each leads to. */
const RULES_BY_REFUSAL = {
  'consumer-failing': [
    'function-failing',
    'function-timing-out',
    'received-not-deleted',
    'whole-batch-retry',
    'recursion-stopped',
    'redrive-bouncing',
    'fifo-group-blocked',
  ],
  'consumer-throttled': ['function-throttled'],
  'consumer-gone': ['no-consumer', 'mapping-not-polling'],
  'filter-discarding': ['filter-discarding'],
  'cannot-drain': ['retention-expiry', 'in-flight-limit'],
};
/** Trouble that most messages get through, and that is still worth knowing before sending more. */
const NOTED_RULES = ['poison-messages', 'poison-loop', 'visibility-too-short', 'under-capacity', 'concurrency-capped'];
/** Polling for less than either of these was someone looking, or an archive being made. */
const CONSUMER_MINUTES = 30;
const CONSUMER_HOURS = 12;
const MOST_WATCHED = 3;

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
export async function planArrival(destinations: Snapshot[], messages: number, rate: RateChoice): Promise<Arrival> {
  const { perSecond, note } = await chooseRate(destinations, rate);
  const order = destinations.some(({ queue }) => isFifo(queue)) ? ' They arrive after newer ones of their group.' : '';
  const verdicts = destinations.map((snapshot) => judge(snapshot, messages, perSecond));
  return {
    perSecond,
    seconds: rate === 'max' ? undefined : messages / perSecond,
    refusals: verdicts.flatMap(({ refusals }) => refusals),
    notes: [
      note,
      `These messages may already have had their effect, and come back with new ids.${order}`,
      ...verdicts.flatMap(({ notes }) => notes),
    ],
  };
}

function judge(snapshot: Snapshot, messages: number, perSecond: number) {
  const signals = signalsNow(snapshot);
  // The findings on a DLQ are about its sources, and having no consumer is its job.
  const parked = signals.isParked && !signals.queue.redrive;
  const trouble = parked ? [] : troubleIn(signals);
  const among = (rules: string[]) => trouble.filter(({ rule }) => rules.includes(rule));
  const running = runningConsumers(snapshot);
  const found = [
    ...running.flatMap(cannotRun),
    ...Object.entries(RULES_BY_REFUSAL).flatMap(([id, rules]) => refusalFor(id, snapshot, among(rules))),
    ...(parked ? [] : [...nobodyPolls(signals), ...tooSlow(signals, messages, perSecond)]),
    ...lambdaUnchecked(snapshot),
    ...metricsUnchecked(snapshot),
  ];
  const refusals = firstOfEach(found);
  const failedAt = running
    .map((consumer) => ({ consumer, at: lastFailingAt(snapshot, consumer, snapshot.takenAt) ?? 0 }))
    .find(({ consumer, at }) => at > (dataOf(consumer.function)?.modifiedAt ?? 0))?.at;
  const { name } = snapshot.queue;
  const notes = [
    ...(parked ? [] : noMetricsNotes(snapshot)),
    ...(running.some(({ filtered }) => filtered)
      ? [`A trigger of ${name} has a filter, and deletes every message that does not match it.`]
      : []),
    ...among(NOTED_RULES).map(({ symptom }) => `${name}: ${symptom}`),
    ...(signals.polling?.silence && !refusals.length ? [`Nobody polls ${name} just now: they will wait there.`] : []),
    ...(failedAt && !refusals.length
      ? [
          `The last deliveries from ${name}, at ${clockTime(failedAt, snapshot.takenAt)}, failed. Try one message first.`,
        ]
      : []),
  ];
  return { refusals, notes };
}

const polled = <Row extends { polls: number }>(rows: Row[]) => rows.filter(({ polls }) => polls > 0);

/** SQS stops publishing for a queue that has been idle for six hours, so only the hours show who used to poll it. */
function endOfSteadyPolling(hours: NonNullable<Signals['hours']>, now: number): number | undefined {
  const endAt = (polled(hours).at(-1)?.at ?? now) + HOUR;
  const steady = between(polled(hours), endAt - CONSUMER_HOURS * HOUR).length >= CONSUMER_HOURS;
  return steady && endAt < now - HOUR ? endAt : undefined;
}

/** An empty queue has no finding for this, since no harm is done until messages are sent to it. */
function nobodyPolls(signals: Signals): Refusal[] {
  const { queue, lambdas: consumers = [], enabledLambdas = [], polling, minutes = [], hours = [], now } = signals;
  const { silence, onSchedule } = polling ?? {};
  if (consumers.length > 0 && enabledLambdas.length === 0) {
    const disabledAt = Math.max(...consumers.map(({ modifiedAt = 0 }) => modifiedAt));
    const since = minutes.slice(-PREFLIGHT_MINUTES).filter(({ at }) => at > disabledAt + PREFLIGHT_MINUTES * MINUTE);
    const anotherDrains = since.some(({ deleted }) => deleted > 0);
    const next = consumers.map((consumer) => resume(queue, consumer, consumers.length > 1));
    return anotherDrains
      ? []
      : [{ id: 'consumer-disabled', reason: `The trigger of ${queue.name} is disabled.`, next }];
  }
  const justEnabled = enabledLambdas.some(({ modifiedAt = 0 }) => modifiedAt > (silence?.sinceAt ?? now));
  const stopped = silence && silence.seconds >= PREFLIGHT_MINUTES * MINUTE && !onSchedule;
  const hadConsumer = polled(minutes).length >= CONSUMER_MINUTES || polled(hours).length >= CONSUMER_HOURS;
  const asleep = minutes.length === 0 && enabledLambdas.length === 0;
  const sinceAt = asleep ? endOfSteadyPolling(hours, now) : stopped && hadConsumer && silence.sinceAt;
  if (!sinceAt || justEnabled || queue.inFlight > 0) return [];
  return [
    {
      id: 'consumer-gone',
      reason: `Nobody has polled ${queue.name} since ${clockTime(sinceAt, now)}.`,
      next: [diagnoseQueue('Start its consumer, and allow five minutes for that to show:', queue)],
    },
  ];
}

/** Only a consumer that is busy all the time shows its limit. An idle one may be able to do any amount more. */
function tooSlow({ queue, flows, enabledLambdas = [] }: Signals, messages: number, perSecond: number): Refusal[] {
  if (!flows) return [];
  const busy = queue.waiting > flows.deleted || (flows.emptyReceives === 0 && enabledLambdas.length === 0);
  if (!busy || flows.deleted === 0) return [];
  const workedOffMeanwhile = (((flows.deleted - flows.sent) / MINUTE) * messages) / perSecond;
  const waitSeconds = ((queue.waiting + messages - workedOffMeanwhile) / flows.deleted) * MINUTE;
  if (waitSeconds < queue.retentionSeconds) return [];
  return [
    {
      id: 'cannot-drain',
      reason: `${queue.name} handles ${perMinute(flows.deleted)}, so the last would wait ${duration(waitSeconds)}, and it keeps messages for ${duration(queue.retentionSeconds)}.`,
      next: [waitSeconds < MOST_RETENTION_SECONDS ? setRetention(queue) : { text: 'Add capacity, or send fewer.' }],
    },
  ];
}

/** How every redrive and restore ends: a message that fails again shows only later, often after the job. */
export function afterArrival(destinations: Snapshot[], startedAt: number): { notes: string[]; next: Step[] } {
  const delays = destinations.flatMap(({ queue }) => {
    const { redrive, visibilitySeconds } = attributesOf(queue);
    return redrive ? [redrive.maxReceives * visibilitySeconds] : [];
  });
  const backAt = startedAt + Math.min(...delays);
  return {
    notes: delays.length > 0 ? [`Failures would be back in the DLQ from ${clockTime(backAt, startedAt)}.`] : [],
    next: destinations.slice(0, MOST_WATCHED).map(({ queue }) => watchStep(queue)),
  };
}
