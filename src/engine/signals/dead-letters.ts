import { dataOf } from '../../evidence/snapshot/part.ts';
import type { MoveTask, Points, Snapshot } from '../../evidence/snapshot/schema.ts';
import { MINUTE } from '../../output/durations.ts';
import { peak, sum } from '../stats/series.ts';
import type { Context } from './context.ts';
import { REPEATS } from './deliveries.ts';
import { accountsFor, arrivalsFromSource, inflowOf } from './dlq-inflow.ts';
import { type Minute, readMinutes } from './minutes.ts';
import { type Queue, readQueue, secondsToDlq } from './queue.ts';
import { type Balance, ongoing, type Trend, totalOver } from './trends.ts';

/** A queue that feeds the DLQ. */
export interface Source {
  queue: Queue;
  minutes: Minute[];
  repeatsPerMinute: number;
  /** Over the whole window. */
  repeats: number;
  /** Deletes against sends, lately. */
  successShare: number;
}

/** The DLQ of the queue being diagnosed, or that queue itself if it is one. */
export interface DeadLetters {
  dlq: Queue;
  /** The sources that were read, the likeliest first. */
  sources: Source[];
  sourceNames: string[];
  /** Growth of the DLQ, plus its deletes, less its sends: what redrive policies moved in. */
  inflow: Balance;
  /** Messages are being dead-lettered now. From a source's side, only its own count. */
  arrivals: Trend | undefined;
  /** Messages sent straight to it lately, as SNS, EventBridge and Lambda do. */
  sentLately: number;
  /** False where the DLQ is shared, and this source's own flows do not account for what it holds. */
  accountable: boolean;
  /** It has a consumer of its own, which keeps up. */
  consumed: boolean;
  oldestArrivedAt: number | undefined;
  /** The latest time at which the first dead letter expires. */
  expiresAt: number | undefined;
  /** The age that its oldest message has reached, at any time in the window. */
  peakAgeSeconds: number;
  moveTasks: MoveTask[];
}

/** A quarter of an hour, and the lag of the metric. */
const CONSUMED_WITHIN_SECONDS = 20 * MINUTE;

function sourceOf(queue: Queue, minutes: Minute[]): Source {
  const { total, perMinute, uncertainty } = totalOver(minutes, REPEATS, 30);
  const lately = minutes.slice(-30);
  const sent = sum(lately, 'sent');
  return {
    queue,
    minutes,
    repeatsPerMinute: total > uncertainty ? perMinute : 0,
    repeats: Math.max(0, sum(minutes, 'repeats')),
    successShare: sent > 0 ? Math.min(1, sum(lately, 'deleted') / sent) : 1,
  };
}

function oldestArrival(ages: Points = [], snapshot: Snapshot): number | undefined {
  const index = ages.findLastIndex((value) => value !== null);
  const seconds = ages[index];
  const at = snapshot.minutes.startAt + (index + 0.5) * MINUTE;
  return seconds && snapshot.takenAt - at < 20 * MINUTE ? at - seconds : undefined;
}

export function readDeadLetters(snapshot: Snapshot, context: Context, isDlq: boolean): DeadLetters | undefined {
  const record = isDlq ? snapshot.queue : snapshot.dlq;
  const dlq = readQueue(record);
  if (!record || !dlq) return undefined;
  const { minutes, recentMinutes } = context;
  const series = dataOf(record.metrics);
  const sourceNames = dataOf(record.sourceNames) ?? (isDlq ? [] : [context.queue.name]);
  const shared = !isDlq && sourceNames.some((name) => name !== context.queue.name);
  const sources = isDlq
    ? snapshot.sources.flatMap((source) => {
        const queue = readQueue(source);
        return queue ? [sourceOf(queue, readMinutes(dataOf(source.metrics) ?? {}, snapshot.minutes))] : [];
      })
    : [sourceOf(context.queue, minutes)];
  sources.sort((a, b) => b.repeatsPerMinute - a.repeatsPerMinute || b.repeats - a.repeats);

  const timeline = minutes.length > 0 ? minutes : (sources[0]?.minutes ?? []);
  const inflow = inflowOf(record, dlq, timeline);
  const lately = (points: Points = []) => sum(timeline.slice(-30), ({ index }) => points[index] ?? 0);
  const oldestArrivedAt = dlq.held > 0 ? oldestArrival(series?.ageSeconds, snapshot) : undefined;
  // Someone who moves out part of a DLQ also deletes from it, and leaves old messages behind.
  const consumed =
    lately(series?.deleted) > 0 && context.now - (oldestArrivedAt ?? context.now) < CONSUMED_WITHIN_SECONDS;
  const seen = isDlq
    ? ongoing(timeline, inflow, { recentMinutes, least: () => 1 })
    : arrivalsFromSource(context, inflow, shared);
  // A count can blip with no message behind it, and a DLQ of many jitters: some source must be failing.
  const plausible =
    !isDlq || sources.length < sourceNames.length || sources.some(({ repeatsPerMinute }) => repeatsPerMinute > 0);
  const arrivals = (dlq.held > 0 || consumed) && plausible && (sourceNames.length > 0 || !isDlq) ? seen : undefined;

  // A standard DLQ counts retention from the first send, and the message spent at least this long in its source.
  const spentSeconds =
    dlq.fifo || sources.length !== 1 || lately(series?.sent) > 0
      ? 0
      : Math.min(...sources.map(({ queue }) => secondsToDlq(queue)));
  return {
    dlq,
    sources,
    sourceNames,
    inflow,
    arrivals,
    sentLately: lately(series?.sent),
    accountable: !shared || arrivals !== undefined || accountsFor(context, dlq, oldestArrivedAt),
    consumed,
    oldestArrivedAt,
    expiresAt: oldestArrivedAt && oldestArrivedAt + dlq.retentionSeconds - spentSeconds,
    peakAgeSeconds: peak(series?.ageSeconds ?? [], (seconds: number | null) => seconds ?? 0),
    moveTasks: dataOf(record.moveTasks) ?? [],
  };
}
