import type { Input, Output } from '../../aws/operations.ts';
import { allPages } from '../../aws/paging.ts';
import type { Aws, CallOptions } from '../../aws/session.ts';
import { dataOf } from '../snapshot/part.ts';
import type { Missing, Part, Points, Span } from '../snapshot/schema.ts';
import { attempt } from './attempt.ts';

const MAX_QUERIES = 500;
/** What one page holds. Pages come one after another, while calls that each fit in one go side by side. */
const MAX_POINTS = 100_800;

/** Some series of one resource. */
export interface SeriesRequest<Name extends string> {
  namespace: string;
  dimensions: Record<string, string>;
  catalogue: Record<Name, readonly [metric: string, statistic: string]>;
  names: readonly Name[];
  /** For a resource in another region than the queue's. */
  region?: string | undefined;
}

export type SeriesReader = <Name extends string>(
  request: SeriesRequest<Name>,
) => Promise<Part<Partial<Record<Name, Points>>>>;

type MetricStat = NonNullable<Input<'GetMetricData'>['MetricDataQueries']>[number]['MetricStat'];

interface Query {
  stat: MetricStat;
  resolve(points: Promise<Part<Points>>): void;
}

/** Reads series over one span. Requests made in the same turn share calls, and no series is paid for twice. */
export function seriesReader(aws: Aws, span: Span, stepSeconds: number, options?: CallOptions): SeriesReader {
  const known = new Map<string, Promise<Part<Points>>>();
  const waitingIn = new Map<string | undefined, Query[]>();
  const queriesPerCall = Math.min(MAX_QUERIES, Math.floor(MAX_POINTS / span.points));

  function flush(waiting: Query[], region: string | undefined) {
    while (waiting.length > 0) {
      const queries = waiting.splice(0, queriesPerCall);
      const answer = attempt(fetchSeries(aws, queries, span, stepSeconds, { ...options, region }));
      queries.forEach(({ resolve }, index) => {
        resolve(answer.then((part) => ('data' in part ? (part.data[index] ?? { missing: INCOMPLETE }) : part)));
      });
    }
  }

  function readOne(stat: MetricStat, region: string | undefined): Promise<Part<Points>> {
    const key = JSON.stringify([stat, region]);
    const waiting = waitingIn.get(region) ?? [];
    waitingIn.set(region, waiting);
    const points =
      known.get(key) ??
      new Promise<Part<Points>>((resolve) => {
        if (waiting.push({ stat, resolve }) === 1) setImmediate(flush, waiting, region);
      });
    known.set(key, points);
    return points;
  }

  return async <Name extends string>({ namespace, dimensions, catalogue, names, region }: SeriesRequest<Name>) => {
    const Dimensions = Object.entries(dimensions).map(([Name, Value]) => ({ Name, Value }));
    const parts = await Promise.all(
      names.map((name) => {
        const [MetricName, Stat] = catalogue[name];
        return readOne({ Metric: { Namespace: namespace, MetricName, Dimensions }, Period: stepSeconds, Stat }, region);
      }),
    );
    // Series are read against each other, so one that is missing would make the rest mislead.
    const failed = parts.find((part) => 'missing' in part);
    const entries = names.map((name, index) => [name, dataOf(parts[index])]);
    return failed ?? { data: Object.fromEntries(entries) as Partial<Record<Name, Points>> };
  };
}

const INCOMPLETE: Missing = { cause: 'failed', reason: 'CloudWatch gave an incomplete result' };
const FORBIDDEN: Missing = { cause: 'denied', reason: 'needs cloudwatch:GetMetricData' };

type Result = NonNullable<Output<'GetMetricData'>['MetricDataResults']>[number];

function statusOf({ StatusCode, Messages, Timestamps, Values }: Result): string {
  const damaged = Messages?.length || (Timestamps?.length ?? 0) !== (Values?.length ?? 0);
  return !StatusCode || (damaged && StatusCode !== 'Forbidden') ? 'Damaged' : StatusCode;
}

async function fetchSeries(aws: Aws, queries: Query[], span: Span, stepSeconds: number, options?: CallOptions) {
  const results = await allPages(async (NextToken) => {
    const input = {
      MetricDataQueries: queries.map(({ stat }, index) => ({ Id: `m${index}`, MetricStat: stat })),
      StartTime: new Date(span.startAt * 1000),
      EndTime: new Date((span.startAt + span.points * stepSeconds) * 1000),
      NextToken,
    };
    const page = await aws.read('GetMetricData', input, options);
    // A warning on the whole reply means that some limit cut it short.
    const warned = page.MetricDataResults?.map((result) => ({ ...result, Messages: page.Messages }));
    return [page.Messages?.length ? warned : page.MetricDataResults, page.NextToken];
  });

  const series = queries.map(() => ({ points: new Array<number | null>(span.points).fill(null), status: '' }));
  for (const result of results) {
    const target = series[Number.parseInt(result.Id?.slice(1) ?? '', 10)];
    if (!target) continue;
    // An HTTP 200 says nothing of each result. Only PartialData is made good by a later page.
    if (target.status === '' || target.status === 'PartialData') target.status = statusOf(result);
    result.Timestamps?.forEach((time, index) => {
      const step = Math.floor((time.getTime() / 1000 - span.startAt) / stepSeconds);
      const value = result.Values?.[index] ?? Number.NaN;
      const usable = step >= 0 && step < span.points && value >= 0 && Number.isFinite(value);
      if (usable) target.points[step] = Math.round(value * 10) / 10;
    });
  }
  return series.map(({ points, status }): Part<Points> => {
    if (status !== 'Complete') return { missing: status === 'Forbidden' ? FORBIDDEN : INCOMPLETE };
    return { data: points.some((value) => value !== null) ? points : [] };
  });
}
