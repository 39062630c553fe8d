import type { Input, Output } from '../../aws/operations.ts';
import { allPages } from '../../aws/paging.ts';
import type { Aws, CallOptions } from '../../aws/session.ts';
import type { Alarm } from '../snapshot/schema.ts';

type RawAlarm = NonNullable<Output<'DescribeAlarms'>['MetricAlarms']>[number];

const SUBJECT_DIMENSION: Record<string, string> = { 'AWS/SQS': 'QueueName', 'AWS/Lambda': 'FunctionName' };

const SCALED_SERVICE = /:resource\/ecs\/service\/([^/]+\/[^:]+):policyName\//;

/** The alarms on any queue or function. `DescribeAlarmsForMetric` would miss those that use metric math. */
export async function readAlarms(
  aws: Aws,
  filter: Pick<Input<'DescribeAlarms'>, 'AlarmNames'>,
  options?: CallOptions,
): Promise<Alarm[]> {
  const alarms = await allPages(async (NextToken) => {
    const page = await aws.read('DescribeAlarms', { ...filter, MaxRecords: 100, NextToken }, options);
    return [page.MetricAlarms?.map(parseAlarm), page.NextToken];
  });
  return alarms.filter(({ watches }) => watches.length > 0);
}

function parseAlarm(raw: RawAlarm): Alarm {
  const stats = raw.Metrics?.map(({ MetricStat }) => MetricStat) ?? [];
  const watches = [{ Metric: raw, Stat: raw.Statistic ?? raw.ExtendedStatistic }, ...stats].flatMap((stat) => {
    const { Namespace = '', MetricName, Dimensions } = stat?.Metric ?? {};
    const subject = Dimensions?.find(({ Name }) => Name === SUBJECT_DIMENSION[Namespace])?.Value;
    return subject && MetricName ? [{ metric: MetricName, subject, statistic: stat?.Stat ?? '' }] : [];
  });
  const scales = [...(raw.AlarmActions ?? []), ...(raw.OKActions ?? [])].flatMap(
    (arn) => SCALED_SERVICE.exec(arn)?.[1] ?? [],
  );
  return {
    name: raw.AlarmName ?? '',
    state: raw.StateValue ?? 'INSUFFICIENT_DATA',
    actionsEnabled: raw.ActionsEnabled ?? true,
    actions: raw.AlarmActions ?? [],
    scales: scales.length > 0 ? scales : undefined,
    comparison: raw.ComparisonOperator,
    threshold: raw.Threshold,
    usesMath: raw.Metrics?.some(({ Expression }) => Expression) ?? false,
    watches,
  };
}
