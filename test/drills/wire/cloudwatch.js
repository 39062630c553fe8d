import { isStatistic, statistic } from '../sim/series.js';
import { seriesKey } from '../sim/world.js';
import { AwsError, page } from './errors.js';

const MAX_QUERIES = 500;
const MAX_DATAPOINTS = 100_800;

const invalid = (message) => new AwsError(400, 'ValidationError', message, 'ValidationError');
const alarmName = ({ name, queue, metric }) => name ?? `${queue.name}-${metric}`;
const metricOf = ({ name }, MetricName) => ({
  Namespace: 'AWS/SQS',
  MetricName,
  Dimensions: [{ Name: 'QueueName', Value: name }],
});
const dimensionsOf = (list = []) => Object.fromEntries(list.map(({ Name, Value }) => [Name, Value]));

/** Metrics (plain ones, no expressions) and alarms. */
export function cloudWatchApi(world, { epoch, meter }) {
  function datapoints({ Metric, Period, Stat }, startTime, endTime) {
    const series = world.metrics.get(seriesKey(Metric.Namespace, dimensionsOf(Metric.Dimensions), Metric.MetricName));
    const newestMinute = world.now / 60 - 1 - world.quirks.lagMinutes;
    const points = [];
    for (let start = Math.floor(startTime / 60) * 60; series && start < endTime; start += Period) {
      const first = (start - epoch(0)) / 60;
      const last = Math.min(first + Period / 60 - 1, Math.ceil((endTime - epoch(0)) / 60) - 1, newestMinute);
      const minutes = [];
      for (let index = Math.max(first, 0); index <= last && index < series.withheldFrom; index += 1) {
        const minute = series.minutes[index];
        if (minute) minutes.push(index === newestMinute ? stillFilling(minute, Metric.MetricName) : minute);
      }
      const value = statistic(minutes, Stat);
      if (value !== undefined) points.push([start, value]);
    }
    return points;
  }

  /** The newest minute of a counter has received only part of its data. */
  function stillFilling(minute, metric) {
    const isCounter = /^NumberOf|Invocations$|^Errors|^Throttles|Count$|^MatchedEvents|^TriggeredRules/.test(metric);
    return isCounter ? { ...minute, sum: Math.floor(minute.sum * world.quirks.newestMinuteShare) } : minute;
  }

  return {
    GetMetricData({ MetricDataQueries: queries, StartTime, EndTime, ScanBy, NextToken }) {
      validate(queries, StartTime, EndTime);
      if (!NextToken) meter.metricsRequested += queries.length;
      const results = [];
      let index = Number(NextToken ?? 0);
      for (let room = MAX_DATAPOINTS; index < queries.length; index += 1) {
        const { Id, Label, MetricStat } = queries[index];
        const points = datapoints(MetricStat, StartTime, EndTime);
        room -= points.length;
        if (room < 0) break;
        if (ScanBy !== 'TimestampAscending') points.reverse();
        results.push({
          Id,
          Label: Label ?? MetricStat.Metric.MetricName,
          StatusCode: 'Complete',
          Timestamps: points.map(([time]) => time),
          Values: points.map(([, value]) => value),
        });
      }
      for (const { Id } of queries.slice(index))
        results.push({ Id, StatusCode: 'PartialData', Timestamps: [], Values: [] });
      return {
        MetricDataResults: results,
        Messages: [],
        NextToken: index < queries.length ? String(index) : undefined,
      };
    },
    GetMetricStatistics({
      Namespace,
      MetricName,
      Dimensions,
      StartTime,
      EndTime,
      Period,
      Statistics = [],
      ExtendedStatistics = [],
    }) {
      const byTime = new Map();
      for (const Stat of [...Statistics, ...ExtendedStatistics]) {
        for (const [Timestamp, value] of datapoints(
          { Metric: { Namespace, MetricName, Dimensions }, Period, Stat },
          StartTime,
          EndTime,
        )) {
          const point = byTime.get(Timestamp) ?? byTime.set(Timestamp, { Timestamp }).get(Timestamp);
          if (Statistics.includes(Stat)) point[Stat] = value;
          else point.ExtendedStatistics = { ...point.ExtendedStatistics, [Stat]: value };
        }
      }
      return { Label: MetricName, Datapoints: [...byTime.values()] };
    },
    DescribeAlarms({ NextToken, MaxRecords = 50, AlarmNames, AlarmNamePrefix = '' }) {
      const wanted = world.alarms.filter(
        (alarm) => alarmName(alarm).startsWith(AlarmNamePrefix) && (AlarmNames?.includes(alarmName(alarm)) ?? true),
      );
      const { items, next } = page(wanted, NextToken, Math.min(MaxRecords, 100));
      return { MetricAlarms: items.map(describeAlarm), CompositeAlarms: [], NextToken: next };
    },
    DescribeAlarmHistory({ AlarmName, StartDate, EndDate, MaxRecords = 50, NextToken }) {
      const alarm = world.alarms.find((one) => alarmName(one) === AlarmName);
      const items = [];
      for (let at = Math.ceil(StartDate / 60) * 60; alarm && at <= EndDate; at += 60) {
        const [oldState, newState] = [at - 60, at].map((time) => ({ stateValue: stateAt(alarm, time) }));
        if (oldState.stateValue === newState.stateValue) continue;
        const HistoryData = JSON.stringify({ version: '1.0', oldState, newState });
        items.unshift({ AlarmName, Timestamp: at, HistoryItemType: 'StateUpdate', HistoryData });
      }
      const { items: AlarmHistoryItems, next } = page(items, NextToken, Math.min(MaxRecords, 100));
      return { AlarmHistoryItems, NextToken: next };
    },
    DescribeAlarmsForMetric({ MetricName, Dimensions }) {
      const { QueueName } = dimensionsOf(Dimensions);
      const found = world.alarms.filter(
        ({ queue, metric, math }) => !math && metric === MetricName && queue.name === QueueName,
      );
      return { MetricAlarms: found.map(describeAlarm) };
    },
  };

  function stateAt({ queue, metric, statistic: Stat, threshold }, at) {
    const [latest] = datapoints({ Metric: metricOf(queue, metric), Period: 300, Stat }, at - 480, at);
    return latest === undefined ? 'INSUFFICIENT_DATA' : latest[1] > threshold ? 'ALARM' : 'OK';
  }

  function describeAlarm({ name, queue, metric, statistic: stat, threshold, actions, actionArn, math }) {
    const Metric = metricOf(queue, metric);
    const AlarmName = alarmName({ name, queue, metric });
    return {
      AlarmName,
      AlarmArn: world.arn('cloudwatch', `alarm:${AlarmName}`),
      ActionsEnabled: true,
      AlarmActions: actions ? [actionArn ?? world.arn('sns', 'on-call')] : [],
      StateValue: stateAt({ queue, metric, statistic: stat, threshold }, epoch(world.now)),
      Threshold: threshold,
      ComparisonOperator: 'GreaterThanThreshold',
      EvaluationPeriods: 1,
      ...(math
        ? {
            Metrics: [
              { Id: 'e', Expression: 'FILL(m, 0)', ReturnData: true },
              { Id: 'm', MetricStat: { Metric, Period: 300, Stat: stat }, ReturnData: false },
            ],
          }
        : { ...Metric, Statistic: stat, Period: 300 }),
    };
  }
}

function validate(queries, startTime, endTime) {
  if (!(queries?.length > 0) || queries.length > MAX_QUERIES)
    throw invalid('MetricDataQueries must hold 1 to 500 queries.');
  if (!(startTime < endTime)) throw invalid('StartTime must be before EndTime.');
  if (new Set(queries.map(({ Id }) => Id)).size < queries.length) throw invalid('Query ids must be unique.');
  for (const { Id, MetricStat } of queries) {
    if (!/^[a-z]\w*$/.test(Id)) throw invalid(`The id ${Id} does not match ^[a-z][a-zA-Z0-9_]*$.`);
    if (!MetricStat) throw invalid('The drills serve MetricStat queries only, no expressions.');
    if (!(MetricStat.Period > 0) || MetricStat.Period % 60 !== 0) throw invalid('Period must be a multiple of 60.');
    if (!isStatistic(MetricStat.Stat)) throw invalid(`Unknown statistic ${MetricStat.Stat}.`);
  }
}
