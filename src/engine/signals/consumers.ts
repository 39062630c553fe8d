import { parseFunctionArn } from '../../aws/address.ts';
import type { FunctionMetric, MappingMetric } from '../../evidence/snapshot/metrics.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { ConsumerRecord, LambdaFunction, Mapping, Points } from '../../evidence/snapshot/schema.ts';
import { MINUTE } from '../../output/durations.ts';
import { between, latestWith, peak, quantile, sum, valuesOf } from '../stats/series.ts';
import type { Context } from './context.ts';
import type { Minute } from './minutes.ts';

/** A queue's minute with its function's beside it. An idle function publishes nothing, so a missing point is zero. */
export type ConsumerMinute = Minute & Record<FunctionMetric | MappingMetric, number>;

/** A Lambda function, with the mapping that feeds it from this queue. */
export interface Consumer extends Mapping {
  name: string;
  /** With its alias or version. */
  label: string;
  enabled: boolean;
  function: LambdaFunction | undefined;
  /** Its metrics include the work of other triggers. */
  shared: boolean;
  /** The sum of its other mappings' maximum concurrency. */
  otherCaps: number;
  /** Empty when the function's metrics are missing. */
  minutes: ConsumerMinute[];
  hourlyInvocations: Points;
  /** A high value of the p99 duration, lately. */
  p99Seconds: number | undefined;
}

export function readConsumer(record: ConsumerRecord, context: Context): Consumer {
  const { function: lambda, otherTriggers, functionMetrics, functionHistory, mappingMetrics, ...mapping } = record;
  const series = dataOf(functionMetrics) && { ...dataOf(functionMetrics), ...dataOf(mappingMetrics) };
  const minutes = (series ? context.minutes : []).map((minute): ConsumerMinute => {
    const point = (name: FunctionMetric | MappingMetric) => series?.[name]?.[minute.index] ?? 0;
    return {
      invocations: point('invocations'),
      errors: point('errors'),
      throttles: point('throttles'),
      recursionDrops: point('recursionDrops'),
      concurrency: point('concurrency'),
      meanDurationMs: point('meanDurationMs'),
      p99DurationMs: point('p99DurationMs'),
      maxDurationMs: point('maxDurationMs'),
      polled: point('polled'),
      filteredOut: point('filteredOut'),

      ...minute,
    };
  });
  const others = dataOf(otherTriggers) ?? [];
  const active = latestWith(minutes, 15, 'invocations', 30).filter(({ invocations }) => invocations > 0);
  // Each invocation takes at least one message, so any beyond the receives came from elsewhere: HTTP, a schedule.
  const invokedElsewhere = sum(minutes.slice(-60), 'invocations') > 1.2 * sum(minutes.slice(-60), 'received') + 5;
  const { name, label } = parseFunctionArn(mapping.functionArn);
  return {
    ...mapping,
    name,
    label,
    enabled: !['Disabled', 'Disabling', 'Deleting'].includes(mapping.state),
    countsEvents: peak(minutes, 'polled') > 0,
    function: dataOf(lambda),
    shared: others.length > 0 || invokedElsewhere,
    otherCaps: sum(others, ({ maximumConcurrency }) => maximumConcurrency ?? 0),
    minutes,
    hourlyInvocations: dataOf(functionHistory)?.invocations ?? [],
    p99Seconds: active.length > 0 ? quantile(valuesOf(active, 'p99DurationMs'), 0.75) / 1000 : undefined,
  };
}

/** Whether the function was changed just before `at`. On a quiet queue the first message may be a while coming. */
export function deployedNear({ function: lambda, minutes }: Consumer, at: number): boolean {
  const deployedAt = lambda?.modifiedAt ?? 0;
  const untried =
    sum(between(minutes, deployedAt + MINUTE, at), 'received') === 0 && deployedAt > (minutes[0]?.at ?? at);
  return deployedAt <= at + 5 * MINUTE && (deployedAt >= at - 5 * MINUTE || untried);
}
