import type { Consumer } from '../../engine/signals/consumers.ts';
import { LEAST_MINUTES } from '../../engine/signals/context.ts';
import { readHours } from '../../engine/signals/hours.ts';
import { type Minute, type QueueSeries, readMinutes } from '../../engine/signals/minutes.ts';
import { lastSendAt, readStop } from '../../engine/signals/producers.ts';
import type { Signals } from '../../engine/signals/signals.ts';
import { between, mean, peak, sum } from '../../engine/stats/series.ts';
import { queueSeries, type Readers } from '../../evidence/collect/snapshots.ts';
import { FUNCTION_METRICS, type FunctionMetric, type QueueMetric } from '../../evidence/snapshot/metrics.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { Missing, Points } from '../../evidence/snapshot/schema.ts';
import { HOUR, MINUTE } from '../../output/durations.ts';
import type { Report } from '../diagnose/report/report.ts';
import { flowsBalance, hadNoBacklog, LOOKBACK_MINUTES, retriedLately } from './flows.ts';
import { onlyRetries, type ReportFrom } from './retries.ts';

export const SKIPPED: Missing = {
  cause: 'skipped',
  reason: 'not read in full, as the screen found no sign of trouble',
};
/** What these rules give as advice from the settings alone, they may give as more once they see the metrics. */
const OPEN_QUESTIONS = ['filter-discarding', 'function-throttled', 'producer-blocked'];
/** The soonest that the engine calls a wait neglect. */
const MOST_AGE_SECONDS = 2 * MINUTE;
/** Lambda retries a throttled batch without giving it back, so its messages show only by lingering. */
const LINGER_SECONDS = 10;
/** Half of the least backlog that the engine can call growing. */
const LEAST_BACKLOG = 5;
/** With fewer minutes from the hour before the last send, only the history shows the producer's pace. */
const PACE_MINUTES = 45;
/** The engine does without metrics that are 15 minutes old. */
const STALE_SECONDS = 10 * MINUTE;

/** Readers that leave out everything that is billed by the metric, and the redrives of a DLQ, which is empty. */
export function settingsOnly({ lookups }: Readers): Readers {
  const skip = async () => ({ missing: SKIPPED });
  return { lookups: { ...lookups, moveTasks: skip }, byMinute: skip, byHour: skip };
}

/** What the screen saw of a queue that passed. */
export interface Pass {
  /** With flows alone. Empty for a queue that had no traffic. */
  minutes: Minute[];
}

const highest = (points: Points = [], last = points.length) => peak(points.slice(-last), (value) => value ?? 0);

function settingsAreCalm({ diagnosis, signals }: Report): boolean {
  const { queue, consumers, deadLetters, snapshot } = signals;
  return (
    diagnosis.findings.every(({ rule, severity }) => severity === 'advice' && !OPEN_QUESTIONS.includes(rule)) &&
    (queue.held === 0 || consumers.every(({ enabled }) => enabled)) &&
    (deadLetters ? deadLetters.dlq.held === 0 : snapshot.dlq === undefined)
  );
}

/** Silence can be older than the minutes go back, and only the week's history says whether it is unusual. */
async function producerIsCalm(signals: Signals, minutes: Minute[], { byHour }: Readers): Promise<boolean> {
  const { queue, snapshot, now } = signals;
  const sentAt = lastSendAt({ ...signals, minutes }) ?? 0;
  const paceIsKnown = between(minutes, sentAt - HOUR, sentAt).length >= PACE_MINUTES;
  if (paceIsKnown && !readStop({ ...signals, minutes })) return true;
  const history = dataOf(await queueSeries(byHour, queue, ['sent']));
  const hours = readHours(history, snapshot.hours, queue.createdAt ?? 0, minutes.at(-1)?.at ?? now);
  return history !== undefined && !readStop({ ...signals, minutes, hours })?.sign;
}

/** One throttle, error or dropped invocation can be a finding before the queue's own counters are out of balance. */
async function functionIsCalm(consumer: Consumer, suspect: boolean, { byMinute }: Readers): Promise<boolean> {
  const limited = consumer.function?.reservedConcurrency !== undefined;
  const names: FunctionMetric[] = suspect ? ['throttles', 'errors', 'recursionDrops'] : limited ? ['throttles'] : [];
  const dimensions = { FunctionName: consumer.name };
  const series = dataOf(await byMinute({ namespace: 'AWS/Lambda', dimensions, catalogue: FUNCTION_METRICS, names }));
  return series !== undefined && names.every((name) => highest(series[name], LOOKBACK_MINUTES) === 0);
}

/** The highest age that is no sign of trouble. The metric may or may not count the queue's delay. */
const calmAgeOf = ({ queue, preferences }: Signals) =>
  Math.min(
    MOST_AGE_SECONDS - 1 + queue.delaySeconds,
    queue.retentionSeconds / 3,
    preferences.maxAgeSeconds ?? Infinity,
  );

/**
 * Passes a queue only if nothing that the engine could raise above advice is going on, and reads as few series as
 * can show that: usually sends, receives and deletes. Any doubt, such as a series that is missing, fails it.
 * `report` is of the queue's settings and live counts alone, and `reportFrom` makes another.
 */
export async function screen(report: Report, readers: Readers, reportFrom: ReportFrom): Promise<Pass | undefined> {
  const { signals } = report;
  const { queue, snapshot, consumers, preferences, role, now } = signals;
  if (!settingsAreCalm(report)) return undefined;
  const read = async (...names: QueueMetric[]): Promise<QueueSeries | undefined> =>
    dataOf(await queueSeries(readers.byMinute, queue, names));
  const stayedZero = async (...names: QueueMetric[]) => {
    const series = await read(...names);
    return series !== undefined && names.every((name) => highest(series[name]) === 0);
  };

  // Dead letters arrive and are purged or redriven with no counter moving, so only the gauge shows them.
  if (role === 'dlq')
    return queue.held === 0 && (await stayedZero('waiting', 'received')) ? { minutes: [] } : undefined;
  if (await stayedZero('sent', 'received')) {
    if (queue.held > 0) return undefined;
    const calm = await Promise.all([stayedZero('waiting'), producerIsCalm(signals, [], readers)]);
    return calm.every(Boolean) ? { minutes: [] } : undefined;
  }

  const minutes = readMinutes((await read('sent', 'received', 'deleted')) ?? {}, snapshot.minutes);
  const latest = minutes.slice(-LEAST_MINUTES);
  const fresh = between(minutes, now - STALE_SECONDS, now).length >= LEAST_MINUTES;
  const unattended = queue.waiting > 0 && sum(latest, 'received') === 0;
  const backlogged = queue.waiting >= Math.max(LEAST_BACKLOG, mean(latest, 'deleted') / 2);
  if (!fresh || unattended || backlogged) return undefined;
  const balanced = flowsBalance(minutes, queue.held);

  // Old messages can sit beside a flow that balances: in a locked group, or in flight on a long timeout.
  const mayHaveAged = queue.held > 0 || queue.fifo || queue.visibilitySeconds >= HOUR || !hadNoBacklog(minutes);
  const needsAge = !balanced || mayHaveAged || preferences.maxAgeSeconds !== undefined;
  const ages = needsAge ? (await read('ageSeconds'))?.ageSeconds : [];
  const ageSeconds = highest(ages, LOOKBACK_MINUTES);
  if (needsAge && !ages?.length) return undefined;

  const plain = balanced && ageSeconds <= calmAgeOf(signals);
  const suspect = ageSeconds >= LINGER_SECONDS || retriedLately(minutes);
  const calm = await Promise.all([
    producerIsCalm(signals, minutes, readers),
    ...(plain
      ? consumers.map((consumer) => functionIsCalm(consumer, suspect, readers))
      : [onlyRetries(report, ageSeconds, readers, reportFrom)]),
  ]);
  return calm.every(Boolean) ? { minutes } : undefined;
}
