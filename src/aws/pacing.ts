import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { type Input, OPERATIONS, type Operation } from './operations.ts';

/** Below AWS's quotas for an account and region. */
const CALLS_A_SECOND = {
  /** Of 15, which the user's own deploys share. */
  lambda: 10,
  /** Of 100, apart from the rest of Lambda. */
  GetFunction: 95,
  /** Of 9. */
  DescribeAlarms: 8,
};

/** Of 396,000, which the account's dashboards share. CloudWatch counts the points asked for, however few exist. */
const POINTS_A_SECOND = 350_000;

/** For each service. Enough to keep a core busy over a slow link, and far below any limit on open files. */
const CALLS_AT_ONCE = 128;

/** A call with no reply by now has stalled, and must not hold up the calls behind it for its whole timeout. */
const LONGEST_TRIP_MS = 2000;

/** Runs `work` when its turn comes, unless it was given up by then. */
type Turn = <Result>(work: () => Promise<Result>, signal: AbortSignal) => Promise<Result>;

/** A call keeps its place until a second after its reply, so that no delay on the way can bunch calls at AWS. */
function perSecond(places: number): Turn {
  const limit = pLimit(places);
  return (work, signal) =>
    new Promise((resolve) =>
      limit(async () => {
        const reply = work();
        resolve(reply);
        if (signal.aborted) return;
        await Promise.race([reply.catch(() => {}), sleep(LONGEST_TRIP_MS, undefined, { ref: false })]);
        await sleep(1000);
      }),
    );
}

/** Waits until an amount fits in a bucket that holds one second's worth. */
function bucket(perSecond: number): (amount: number) => Promise<void> {
  let fullAtMs = 0;
  return async (amount) => {
    const nowMs = performance.now();
    fullAtMs = Math.max(fullAtMs, nowMs) + (1000 * amount) / perSecond;
    if (fullAtMs > nowMs + 1000) await sleep(fullAtMs - nowMs - 1000);
  };
}

function pointsAskedFor({ MetricDataQueries = [], StartTime, EndTime }: Partial<Input<'GetMetricData'>>): number {
  const seconds = (Number(EndTime) - Number(StartTime)) / 1000;
  return MetricDataQueries.reduce((points, { MetricStat }) => points + seconds / (MetricStat?.Period ?? 60), 0);
}

/** Makes the calls to one account and region take turns. */
export function pacing(): (operation: Operation, input: object) => Turn {
  const quotas = new Map(Object.entries(CALLS_A_SECOND).map(([name, places]) => [name, perSecond(places)]));
  const atOnce = { sqs: pLimit(CALLS_AT_ONCE), cloudwatch: pLimit(CALLS_AT_ONCE), lambda: pLimit(CALLS_AT_ONCE) };
  const roomFor = bucket(POINTS_A_SECOND);
  return (operation, input) => async (work, signal) => {
    const [service] = OPERATIONS[operation];
    if (operation === 'GetMetricData') await roomFor(pointsAskedFor(input));
    const unlessGivenUp = async () => (signal.aborted ? Promise.reject(signal.reason) : work());
    const quota = quotas.get(operation) ?? quotas.get(service);
    return quota ? quota(unlessGivenUp, signal) : atOnce[service](unlessGivenUp);
  };
}
