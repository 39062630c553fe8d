import { addressOf, isFifo, parseArn, parseFunctionArn, type QueueAddress, siblingOf } from '../../aws/address.ts';
import type { LocatedQueue } from '../../aws/locate.ts';
import type { Aws, CallOptions } from '../../aws/session.ts';
import { DAY, HOUR, MINUTE } from '../../output/durations.ts';
import { FUNCTION_METRICS, MAPPING_METRICS, QUEUE_METRICS, type QueueMetric } from '../snapshot/metrics.ts';
import { dataOf } from '../snapshot/part.ts';
import type { ConsumerRecord, Mapping, Missing, Neighbour, Part, QueueRecord, Snapshot } from '../snapshot/schema.ts';
import { directLookups, type Lookups } from './lookups.ts';
import { type SeriesReader, seriesReader } from './series.ts';

export const USUAL_WINDOW_SECONDS = 6 * HOUR;
/** A week and a day, so that every hour can be set beside the same hour on each day of the week. */
const HISTORY_SECONDS = 8 * DAY;
/** A DLQ can serve thousands of queues; each one read costs a call and four metrics. */
const MOST_SOURCES = 50;
const TAG_PREFIX = 'sqs-triage:';

const STANDARD_SERIES = [
  'waiting',
  'inFlight',
  'delayed',
  'ageSeconds',
  'sent',
  'received',
  'deleted',
  'emptyReceives',
] as const;
const FIFO_SERIES = [...STANDARD_SERIES, 'deduplicated', 'groupsInFlight'] as const;
const HISTORY_SERIES = ['ageSeconds', 'sent', 'received', 'deleted', 'emptyReceives'] as const;
const DLQ_SERIES = ['waiting', 'inFlight', 'ageSeconds', 'sent', 'deleted'] as const;
const SOURCE_SERIES = ['inFlight', 'sent', 'received', 'deleted'] as const;

export interface CollectOptions extends CallOptions {
  /** How far back the series by the minute go. */
  windowSeconds?: number | undefined;
  lookups?: Lookups;
}

export interface Readers {
  lookups: Lookups;
  byMinute: SeriesReader;
  byHour: SeriesReader;
}

/** Takes snapshots of one moment. They share their readers, so no series is paid for twice. */
export function collector(aws: Aws, options: CollectOptions = {}) {
  const takenAt = Math.floor(aws.now() / 1000);
  const spanOf = (seconds: number, step: number) => {
    const points = Math.ceil(seconds / step);
    return { startAt: (Math.floor(takenAt / step) + 1 - points) * step, points };
  };
  const minutes = spanOf(options.windowSeconds ?? USUAL_WINDOW_SECONDS, MINUTE);
  const hours = spanOf(HISTORY_SECONDS, HOUR);
  const readers = {
    lookups: options.lookups ?? directLookups(aws, options),
    byMinute: seriesReader(aws, minutes, MINUTE, options),
    byHour: seriesReader(aws, hours, HOUR, options),
  };
  const snapshot = async (queue: LocatedQueue, using: Readers = readers): Promise<Snapshot> => ({
    snapshotVersion: 1,
    takenAt,
    minutes,
    hours,
    ...(await readParts(queue, queue.own ? using : outsideTheAccount(using, queue))),
  });
  return { readers, snapshot };
}

/** A snapshot of each queue, in two round trips: its own parts, then its DLQ, sources and functions. */
export function collect(aws: Aws, queues: LocatedQueue[], options?: CollectOptions): Promise<Snapshot[]> {
  const { snapshot } = collector(aws, options);
  return Promise.all(queues.map((queue) => snapshot(queue)));
}

/** The metrics, alarms and mappings in reach are the caller's, and may belong to a queue of the same name. */
function outsideTheAccount({ lookups }: Readers, queue: LocatedQueue): Readers {
  const { account } = parseArn(queue.arn);
  const permission = queue.ownerUnknown ? ' that is allowed sqs:GetQueueUrl' : '';
  const missing: Missing = { cause: 'other-account', reason: `needs a --profile for account ${account}${permission}` };
  const refuse = async () => ({ missing });
  return {
    lookups: { ...lookups, tags: refuse, mappingsOfQueue: refuse, alarms: refuse },
    byMinute: refuse,
    byHour: refuse,
  };
}

async function readParts({ name, arn, url }: LocatedQueue, readers: Readers) {
  const { lookups, byHour } = readers;
  const address = { name, arn, url };
  const [queue, history, dlq, sources, consumers, allAlarms] = await Promise.all([
    readQueue(address, isFifo(address) ? FIFO_SERIES : STANDARD_SERIES, readers),
    queueSeries(byHour, address, isFifo(address) ? [...HISTORY_SERIES, 'deduplicated'] : HISTORY_SERIES),
    readDlq(address, readers),
    readSources(address, readers),
    readConsumers(address, readers),
    lookups.alarms(),
  ]);
  const functionNames = dataOf(consumers)?.map(({ functionArn }) => parseFunctionArn(functionArn).name) ?? [];
  const subjects = new Set([name, dlq?.name, ...functionNames]);
  const alarms = mapPart(allAlarms, (all) =>
    all.filter(({ watches }) => watches.some(({ subject }) => subjects.has(subject))),
  );
  return { queue, history, dlq, sources, consumers, alarms };
}

export const mapPart = <From, To>(part: Part<From>, change: (data: From) => To): Part<To> =>
  'data' in part ? { data: change(part.data) } : part;

export const queueSeries = (read: SeriesReader, queue: QueueAddress, names: readonly QueueMetric[]) =>
  read({ namespace: 'AWS/SQS', dimensions: { QueueName: queue.name }, catalogue: QUEUE_METRICS, names });

async function readNeighbour(
  queue: QueueAddress,
  series: readonly QueueMetric[],
  readers: Readers,
): Promise<Neighbour> {
  const [found, metrics] = await Promise.all([
    readers.lookups.attributes(queue),
    queueSeries(readers.byMinute, queue, series),
  ]);
  return {
    ...queue,
    arn: dataOf(found)?.arn ?? queue.arn,
    attributes: mapPart(found, ({ attributes }) => attributes),
    metrics,
  };
}

async function readQueue(queue: QueueAddress, series: readonly QueueMetric[], readers: Readers): Promise<QueueRecord> {
  const { lookups } = readers;
  const [neighbour, tags, sourceNames, moveTasks] = await Promise.all([
    readNeighbour(queue, series, readers),
    lookups.tags(queue),
    lookups.sourceNames(queue),
    lookups.moveTasks(queue),
  ]);
  // Only a DLQ has move tasks, and SQS may reject the question for any other queue.
  const tasks = 'missing' in moveTasks && dataOf(sourceNames)?.length === 0 ? { data: [] } : moveTasks;
  return { ...neighbour, tags: mapPart(tags, ownTags), sourceNames, moveTasks: tasks };
}

function ownTags(tags: Record<string, string>): Record<string, string> {
  const entries = Object.entries(tags).map(([key, value]) => [key.trim().toLowerCase(), value] as const);
  return Object.fromEntries(
    entries.flatMap(([key, value]) => (key.startsWith(TAG_PREFIX) ? [[key.slice(TAG_PREFIX.length), value]] : [])),
  );
}

async function readDlq(source: QueueAddress, readers: Readers): Promise<QueueRecord | undefined> {
  const dlqArn = dataOf(await readers.lookups.attributes(source))?.attributes.redrive?.dlqArn;
  return dlqArn ? readQueue(addressOf(dlqArn, source), DLQ_SERIES, readers) : undefined;
}

async function readSources(dlq: QueueAddress, readers: Readers): Promise<Neighbour[]> {
  const names = dataOf(await readers.lookups.sourceNames(dlq)) ?? [];
  return Promise.all(
    names.slice(0, MOST_SOURCES).map((name) => readNeighbour(siblingOf(name, dlq), SOURCE_SERIES, readers)),
  );
}

async function readConsumers(queue: QueueAddress, readers: Readers): Promise<Part<ConsumerRecord[]>> {
  const { lookups } = readers;
  // Asking with the ARN that was built from the URL saves a round trip whenever SQS then confirms it.
  void lookups.mappingsOfQueue(queue.arn);
  const mappings = await lookups.mappingsOfQueue(dataOf(await lookups.attributes(queue))?.arn ?? queue.arn);
  if ('missing' in mappings) return mappings;
  return { data: await Promise.all(mappings.data.map(({ mapping }) => readConsumer(mapping, readers))) };
}

async function readConsumer(mapping: Mapping, { lookups, byMinute, byHour }: Readers): Promise<ConsumerRecord> {
  const keysOf = <Name extends string>(catalogue: Record<Name, unknown>) => Object.keys(catalogue) as Name[];
  const ofFunction = {
    namespace: 'AWS/Lambda',
    dimensions: { FunctionName: parseFunctionArn(mapping.functionArn).name },
    catalogue: FUNCTION_METRICS,
  } as const;
  const [lambdaFunction, triggers, functionMetrics, functionHistory, mappingMetrics] = await Promise.all([
    lookups.function(mapping.functionArn),
    lookups.mappingsOfFunction(mapping.functionArn),
    byMinute({ ...ofFunction, names: keysOf(FUNCTION_METRICS) }),
    byHour({ ...ofFunction, names: mapping.filtered ? ['invocations'] : [] }),
    byMinute({
      namespace: 'AWS/Lambda',
      dimensions: { EventSourceMappingUUID: mapping.uuid },
      catalogue: MAPPING_METRICS,
      names: mapping.countsEvents ? keysOf(MAPPING_METRICS) : [],
    }),
  ]);
  const otherTriggers = mapPart(triggers, (all) =>
    all
      .filter((other) => other.mapping.uuid !== mapping.uuid && other.mapping.state !== 'Disabled')
      .map((other) => ({ maximumConcurrency: other.mapping.maximumConcurrency })),
  );
  return { ...mapping, function: lambdaFunction, otherTriggers, functionMetrics, functionHistory, mappingMetrics };
}
