import * as z from 'zod/mini';
import { FUNCTION_METRICS, MAPPING_METRICS, QUEUE_METRICS } from './metrics.ts';

export const SNAPSHOT_VERSION = 1;

/** Two weeks: as long as SQS keeps a message, and inside the 15 days for which CloudWatch keeps minutes. */
const MOST_POINTS = 20_160;

const amount = z.number().check(z.minimum(0), z.maximum(1e15));
/** Epoch seconds. The name of every such field ends in `At`. */
const time = z.number().check(z.minimum(0), z.maximum(1e10));

const missing = z.object({
  cause: z.enum(['denied', 'throttled', 'timeout', 'failed', 'not-found', 'other-account', 'skipped']),
  reason: z.string(),
});

/** Each part of a snapshot is data, or the reason that it is missing. */
const part = <Data extends z.ZodMiniType>(data: Data) => z.union([z.object({ data }), z.object({ missing })]);

/** One value for each step of the span; null where CloudWatch has no point. A series not asked for is absent. */
const series = z.array(z.nullable(amount)).check(z.maxLength(MOST_POINTS));
const seriesOf = <Name extends string>(metrics: Record<Name, unknown>) =>
  part(z.partialRecord(z.enum(Object.keys(metrics) as Name[]), series));

const span = z.object({ startAt: time, points: z.int().check(z.minimum(1), z.maximum(MOST_POINTS)) });

const address = z.object({ name: z.string(), arn: z.string(), url: z.string() });

const attributes = z.object({
  waiting: amount,
  inFlight: amount,
  delayed: amount,
  createdAt: z.optional(time),
  modifiedAt: z.optional(time),
  visibilitySeconds: amount,
  retentionSeconds: amount,
  delaySeconds: amount,
  waitTimeSeconds: amount,
  maxMessageBytes: z.optional(amount),
  sqsManagedEncryption: z.boolean(),
  kmsKeyId: z.optional(z.string()),
  contentBasedDeduplication: z.optional(z.boolean()),
  redrive: z.optional(z.object({ dlqArn: z.string(), maxReceives: amount })),
  redriveAllow: z.optional(z.object({ permission: z.string(), sourceArns: z.array(z.string()) })),
  /** The access policy, as the JSON text that SQS returns. */
  policy: z.optional(z.string()),
});

const moveTask = z.object({
  status: z.string(),
  startedAt: time,
  moved: amount,
  toMove: z.optional(amount),
  perSecond: z.optional(amount),
  destinationArn: z.optional(z.string()),
  failureReason: z.optional(z.string()),
});

/** A queue at the other end of a redrive policy. */
const neighbour = z.extend(address, { attributes: part(attributes), metrics: seriesOf(QUEUE_METRICS) });

const queue = z.extend(neighbour, {
  /** Only the `sqs-triage:` tags, without that prefix. */
  tags: part(z.record(z.string(), z.string())),
  /** The queues that name this one as their DLQ. */
  sourceNames: part(z.array(z.string())),
  /** Newest first. */
  moveTasks: part(z.array(moveTask)),
});

const lambdaFunction = z.object({
  timeoutSeconds: amount,
  modifiedAt: z.optional(time),
  state: z.optional(z.string()),
  roleArn: z.optional(z.string()),
  logGroup: z.optional(z.string()),
  deadLetterArn: z.optional(z.string()),
  /** Absent when unset. Zero is a real value, and throttles everything. */
  reservedConcurrency: z.optional(amount),
});

const mapping = z.object({
  uuid: z.string(),
  functionArn: z.string(),
  state: z.string(),
  modifiedAt: z.optional(time),
  batchSize: amount,
  windowSeconds: amount,
  reportsItemFailures: z.boolean(),
  maximumConcurrency: z.optional(amount),
  maximumPollers: z.optional(amount),
  /** The patterns are left out: they can hold customer data. */
  filtered: z.boolean(),
  countsEvents: z.boolean(),
});

const consumer = z.extend(mapping, {
  function: part(lambdaFunction),
  /** The function's mappings on other sources, whose work its metrics include. */
  otherTriggers: part(z.array(z.object({ maximumConcurrency: z.optional(amount) }))),
  functionMetrics: seriesOf(FUNCTION_METRICS),
  /** By the hour, and only behind a filter. */
  functionHistory: seriesOf(FUNCTION_METRICS),
  mappingMetrics: seriesOf(MAPPING_METRICS),
});

const alarm = z.object({
  name: z.string(),
  state: z.string(),
  actionsEnabled: z.boolean(),
  threshold: z.optional(z.number()),
  /** True when the threshold applies to an expression, and not to the metric itself. */
  usesMath: z.boolean(),
  /** `subject` is the name of the queue or the function. */
  watches: z.array(z.object({ metric: z.string(), subject: z.string(), statistic: z.string() })),
});

export const snapshotSchema = z.object({
  snapshotVersion: z.literal(SNAPSHOT_VERSION),
  takenAt: time,
  /** The span of every `metrics` series, by the minute. */
  minutes: span,
  /** The span of every `history` series, by the hour. */
  hours: span,
  queue,
  history: seriesOf(QUEUE_METRICS),
  /** Absent when the queue has no redrive policy. */
  dlq: z.optional(queue),
  sources: z.array(neighbour),
  consumers: part(z.array(consumer)),
  alarms: part(z.array(alarm)),
});

export type Snapshot = z.infer<typeof snapshotSchema>;
export type Span = z.infer<typeof span>;
export type Missing = z.infer<typeof missing>;
export type Part<Data> = { data: Data } | { missing: Missing };
export type Points = z.infer<typeof series>;
export type Attributes = z.infer<typeof attributes>;
export type MoveTask = z.infer<typeof moveTask>;
export type Neighbour = z.infer<typeof neighbour>;
export type QueueRecord = z.infer<typeof queue>;
export type LambdaFunction = z.infer<typeof lambdaFunction>;
export type Mapping = z.infer<typeof mapping>;
export type ConsumerRecord = z.infer<typeof consumer>;
export type Alarm = z.infer<typeof alarm>;
