import { dataOf } from '../snapshot/part.ts';
import type { MoveTask, Points, QueueRecord, Snapshot } from '../snapshot/schema.ts';
import { HOUR, MINUTE } from '../text/durations.ts';
import type { Context } from './context.ts';
import { REPEATS, UNDELETED } from './deliveries.ts';
import { type Minute, readMinutes } from './minutes.ts';
import { type Queue, readQueue, secondsToDlq } from './queue.ts';
import { between, mean, peak, ratio, sum } from './series.ts';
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
  /** Something deletes from it about as fast as it fills. */
  consumed: boolean;
  oldestArrivedAt: number | undefined;
  /** The latest time at which the first dead letter expires. */
  expiresAt: number | undefined;
  /** The age that its oldest message has reached, at any time in the window. */
  peakAgeSeconds: number;
  moveTasks: MoveTask[];
}

/** A DLQ with no data points was empty and asleep, and once woken it can take a quarter of an hour to publish. */
function inflowOf(record: QueueRecord, dlq: Queue, minutes: readonly Minute[]): Balance {
  const series = dataOf(record.metrics);
  if (!series) return { of: () => 0 };
  const { waiting = [], inFlight = [], deleted = [], sent = [] } = series;
  const lastPoint = waiting.findLastIndex((value) => value !== null);
  const unpublished = Math.max(lastPoint + 1, (minutes.at(-1)?.index ?? 0) - 5);
  const isAsleep = unpublished - lastPoint > 5;
  const byIndex = new Map(minutes.map(({ index }) => [index, 0]));
  let level = waiting.slice(0, 5).some((value) => value !== null) ? undefined : 0;
  // What arrives during a gap in the minutes is counted in the one after it.
  let uncounted = 0;
  for (let index = 0; index <= (minutes.at(-1)?.index ?? -1); index += 1) {
    const point = waiting[index];
    const live = isAsleep && index >= unpublished ? dlq.held : undefined;
    const next = typeof point === 'number' ? point + (inFlight[index] ?? 0) : (live ?? level);
    if (next !== undefined && level !== undefined)
      uncounted += next - level + (deleted[index] ?? 0) - (sent[index] ?? 0);
    level = next;
    if (!byIndex.has(index)) continue;
    byIndex.set(index, index === minutes[0]?.index ? 0 : uncounted);
    uncounted = 0;
  }
  return { of: ({ index }) => byIndex.get(index) ?? 0 };
}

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

/** Every dead letter first spends all of its receives, so a source's repeats bound how many it can have sent. */
export function mostDeadLettered(queue: Queue, minutes: readonly Minute[], fromAt: number, untilAt = Infinity): number {
  const repeats = sum(between(minutes, fromAt - secondsToDlq(queue) - 2 * MINUTE, untilAt), 'repeats');
  return Math.max(0, ratio(repeats, queue.redrive?.maxReceives ?? 0));
}

function arrivalsFromSource(context: Context, inflow: Balance, shared: boolean): Trend | undefined {
  const { queue, minutes, recentMinutes } = context;
  const demands = { recentMinutes, least: () => 1 };
  const intoDlq = ongoing(minutes, inflow, demands);
  // The source's own ledger sees what a large DLQ's jitter hides, and tells its dead letters from other sources'.
  const outOfSource = ongoing(minutes, UNDELETED, { recentMinutes, least: () => 2 });
  const spentReceives = (trend: Trend | undefined) =>
    trend && mostDeadLettered(queue, minutes, trend.minutes[0]?.at ?? 0) >= 0.5 * trend.total ? trend : undefined;
  if (shared) return spentReceives(outOfSource);
  // A late delete cancels a repeat, so a clear rise of the DLQ needs no more proof.
  return spentReceives(intoDlq) ?? spentReceives(outOfSource) ?? (intoDlq && intoDlq.total >= 10 ? intoDlq : undefined);
}

/** Whether this source can have sent a fair part of what a shared DLQ holds, going by the week's flows. */
function accountsFor({ queue, minutes, hours }: Context, dlq: Queue, oldestArrivedAt = 0): boolean {
  const earlier = between(hours, oldestArrivedAt - 2 * HOUR, (minutes[0]?.at ?? Infinity) - HOUR + 1);
  const later = between(minutes, oldestArrivedAt - HOUR);
  const { total, uncertainty } = totalOver(later, UNDELETED, later.length);
  const undeleted =
    (total > uncertainty ? total : 0) +
    Math.max(
      0,
      sum(earlier, (hour) => hour.sent - hour.deduplicated - hour.deleted),
    );
  const repeats = sum(later, 'repeats') + sum(earlier, (hour) => hour.received - hour.deleted);
  return (
    Math.min(undeleted, ratio(repeats, queue.redrive?.maxReceives ?? 1) * 1.5) >=
    Math.min(dlq.held, Math.max(3, 0.05 * dlq.held))
  );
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
  const consumed =
    lately(series?.deleted) > 0 &&
    lately(series?.deleted) >= mean(timeline.slice(-5), ({ index }) => series?.waiting?.[index] ?? 0);
  const seen = isDlq
    ? ongoing(timeline, inflow, { recentMinutes, least: () => 1 })
    : arrivalsFromSource(context, inflow, shared);
  // A count can blip with no message behind it, and a DLQ of many jitters: some source must be failing.
  const plausible =
    !isDlq || sources.length < sourceNames.length || sources.some(({ repeatsPerMinute }) => repeatsPerMinute > 0);
  const arrivals = (dlq.held > 0 || consumed) && plausible && (sourceNames.length > 0 || !isDlq) ? seen : undefined;

  const oldestArrivedAt = dlq.held > 0 ? oldestArrival(series?.ageSeconds, snapshot) : undefined;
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
