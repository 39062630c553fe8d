import { readFileSync } from 'node:fs';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { AwsFailure } from '../../src/aws/failure.ts';
import { FUNCTION_METRICS, QUEUE_METRICS } from '../../src/evidence/snapshot/metrics.ts';
import { armBreaker } from '../../src/guard/sending/breaker.ts';

vi.mock('node:timers/promises', async () => (await import('./time.js')).fakeSleep);
beforeEach(() => vi.useFakeTimers({ now: 30 * 60_000 }));
afterEach(() => vi.useRealTimers());

const SAVED = JSON.parse(readFileSync(new URL('../fixtures/snapshot-v1.json', import.meta.url), 'utf8'));
const NAMES = Object.fromEntries(
  Object.entries({ ...QUEUE_METRICS, ...FUNCTION_METRICS }).map(([name, metric]) => [metric.join(), name]),
);

/** A minute of watching, with figures by the minute from before and after the job began. */
async function watch(before, after) {
  const data = Object.fromEntries(Object.entries(before).map(([name, value]) => [name, Array(30).fill(value)]));
  const [consumer] = SAVED.consumers.data;
  const functionArn = 'arn:aws:lambda:r:1:function:handler';
  const snapshot = {
    ...SAVED,
    takenAt: 30 * 60,
    minutes: { startAt: 0, points: 30 },
    queue: { ...SAVED.queue, name: 'orders', metrics: { data } },
    consumers: { data: [{ ...consumer, functionArn, batchSize: 10, functionMetrics: { data } }] },
  };
  async function read(operation, { MetricDataQueries, StartTime, EndTime }) {
    if (!after) throw new AwsFailure('denied', operation, 'AccessDenied', 'Denied.');
    const Timestamps = Array.from(
      { length: (EndTime - StartTime) / 60_000 },
      (_, i) => new Date(+StartTime + i * 60_000),
    );
    const MetricDataResults = MetricDataQueries.map(({ Id, MetricStat }) => {
      const name = NAMES[`${MetricStat.Metric.MetricName},${MetricStat.Stat}`];
      const Values = Timestamps.map((_, i) => (i < Timestamps.length - 4 ? before : after)[name]);
      return { Id, StatusCode: 'Complete', Timestamps, Values };
    });
    return { MetricDataResults };
  }
  const breaker = armBreaker({ read, now: Date.now }, [snapshot], 10);
  await vi.advanceTimersByTimeAsync(60_000);
  return { tripped: breaker.tripped(), aborted: breaker.signal.aborted, notes: breaker.disarm() };
}

const flow = (received, deleted, inFlight = 0) => ({ sent: 0, waiting: 0, ageSeconds: 0, received, deleted, inFlight });
const lambda = (invocations, errors) => ({ ...flow(invocations, invocations), invocations, errors });
const timed = (received, invocations, meanDurationMs) => ({ ...flow(received, received), invocations, meanDurationMs });

test.each([
  ['repeats of any consumer', flow(100, 100), flow(400, 100), 'repeated deliveries from orders'],
  ['errors of a function', lambda(100, 0), lambda(400, 60), 'errors of handler'],
  ['throttles', lambda(100, 0), { ...lambda(400, 0), throttles: 60 }, 'throttles of handler'],
  ['slower work', timed(100, 100, 200), timed(600, 600, 900), 'from 200 ms to 900 ms'],
  ['errors on a queue that had no metrics', {}, { invocations: 300, errors: 300 }, 'errors of handler'],
  ['a slow redrive that fails beside heavy traffic', flow(10_000, 10_000), flow(10_060, 10_000), 'repeated'],
  ['failures on a queue whose only traffic was one looping message', flow(2, 0), flow(300, 0), 'repeated'],
])('trips on %s', async (_, before, after, why) => {
  expect(await watch(before, after)).toEqual({ tripped: expect.stringContaining(why), aborted: true, notes: [] });
});

test.each([
  ['more work that succeeds', lambda(100, 0), lambda(30_000, 20)],
  ['the usual share of errors', lambda(100, 3), lambda(3000, 90)],
  ['batches that fill up', timed(100, 100, 200), timed(1000, 100, 2000)],
  ['quick work that takes a few milliseconds more', timed(100, 100, 5), timed(600, 600, 40)],
  ['a few throttles in a scale-up', lambda(100, 0), { ...lambda(3000, 0), throttles: 30 }],
  ['long jobs that are still in flight', flow(1, 1), flow(300, 1, 900)],
  ['no metrics at all', {}, {}],
])('holds through %s', async (_, before, after) => {
  expect(await watch(before, after)).toEqual({ tripped: undefined, aborted: false, notes: [] });
});

test('says when it could not see', async () => {
  expect((await watch(flow(1, 1))).notes).toEqual([expect.stringContaining('cloudwatch:GetMetricData')]);
});
