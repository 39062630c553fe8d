import type { Signals } from '../../engine/signals/signals.ts';
import { isCurrent } from '../../engine/stats/episodes.ts';
import type { SeriesRequest } from '../../evidence/collect/series.ts';
import type { Readers } from '../../evidence/collect/snapshots.ts';
import type { FunctionMetric, QueueMetric } from '../../evidence/snapshot/metrics.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import { MINUTE } from '../../output/durations.ts';
import type { Report } from '../diagnose/report/report.ts';

const LEDGER: QueueMetric[] = ['sent', 'received', 'deleted', 'waiting', 'inFlight', 'ageSeconds'];
/** A DLQ that is empty now shows by these whether it was emptied, or has a consumer. */
const OF_DLQ: QueueMetric[] = ['waiting', 'deleted'];
const OF_FUNCTION: FunctionMetric[] = ['invocations', 'errors', 'throttles', 'recursionDrops'];

/** From here on, the engine sets the age against the week's history. */
const MOST_AGE_SECONDS = 9 * MINUTE;

/** The engine's report on the queue, from what these readers give. */
export type ReportFrom = (readers: Readers) => Promise<Report | undefined>;

/** Readers of just the series by which the engine tells retries that succeed from loops, duplicates and losses. */
function ledgerOnly(readers: Readers, { queue }: Signals): Readers {
  function wanted({ dimensions: { QueueName } }: SeriesRequest<string>): string[] {
    if (QueueName === undefined) return OF_FUNCTION;
    if (QueueName !== queue.name) return OF_DLQ;
    return queue.delaySeconds > 0 || queue.delayed > 0 ? [...LEDGER, 'delayed'] : LEDGER;
  }
  return {
    ...readers,
    byMinute: (request) =>
      readers.byMinute({ ...request, names: request.names.filter((name) => wanted(request).includes(name)) }),
    byHour: (request) => readers.byHour({ ...request, names: [] }),
  };
}

/** Durations are not in the ledger, so it can clear only a queue whose functions cannot outlast its timeout. */
const cannotOverrun = ({ queue, consumers }: Signals): boolean =>
  consumers.every(
    ({ function: lambda, windowSeconds }) =>
      (lambda?.timeoutSeconds ?? Infinity) + windowSeconds < queue.visibilitySeconds,
  );

/**
 * Whether a queue whose counters leave a doubt is only retrying. The engine must find nothing in its ledger, and nothing
 * may be going on that the series left out would make into a finding. Those that are read count towards a full snapshot.
 */
export async function onlyRetries(
  ofSettings: Report,
  ageSeconds: number,
  readers: Readers,
  reportFrom: ReportFrom,
): Promise<boolean> {
  if (ageSeconds > MOST_AGE_SECONDS || !cannotOverrun(ofSettings.signals)) return false;
  const ofLedger = await reportFrom(ledgerOnly(readers, ofSettings.signals));
  if (!ofLedger) return false;
  const { diagnosis, signals } = ofLedger;
  const { snapshot, minutes, errors, throttling } = signals;
  const functions = dataOf(snapshot.consumers)?.map(({ functionMetrics }) => functionMetrics) ?? [];
  const dlqSeries = Object.values(dataOf(snapshot.dlq?.metrics) ?? {});
  return (
    diagnosis.status === 'ok' &&
    diagnosis.ignored.every((rule) => ofSettings.diagnosis.ignored.includes(rule)) &&
    minutes.length > 0 &&
    [...functions, ...(snapshot.dlq ? [snapshot.dlq.metrics] : [])].every((part) => 'data' in part) &&
    dlqSeries.every((points) => !points.some(Boolean)) &&
    ![...errors, throttling].some(isCurrent)
  );
}
