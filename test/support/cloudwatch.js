import { pageOf } from './paging.js';

const MAX_DATAPOINTS = 100_800;

/** Short names for tests to publish a queue's metrics by. */
export const QUEUE_METRICS = {
  sent: 'NumberOfMessagesSent',
  received: 'NumberOfMessagesReceived',
  deleted: 'NumberOfMessagesDeleted',
  empty: 'NumberOfEmptyReceives',
  waiting: 'ApproximateNumberOfMessagesVisible',
  inFlight: 'ApproximateNumberOfMessagesNotVisible',
  age: 'ApproximateAgeOfOldestMessage',
};

const mean = (values) => sum(values) / values.length;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const COMBINE = { Sum: sum, Average: mean };

/** CloudWatch in memory. A metric that was never set has no points, as in AWS. */
export function cloudWatchStub() {
  const metrics = new Map();
  const alarms = [];

  function series({ Metric, Period, Stat }, start, end) {
    const key = `${Metric.Dimensions[0].Value}/${Metric.MetricName}`;
    const valueAt = metrics.get(`${key}:${Stat}`) ?? metrics.get(key);
    const thisMinute = Math.floor(Date.now() / 60_000);
    const points = { Timestamps: [], Values: [] };
    for (let time = Math.floor(start / 60) * 60; valueAt && time < end; time += Period) {
      const newest = thisMinute - (time + Period) / 60 + 1;
      const values = [];
      for (let ago = Math.max(0, newest); ago < newest + Period / 60; ago++) {
        const value = valueAt(ago);
        if (value !== undefined && value !== null) values.push(value);
      }
      if (values.length === 0) continue;
      points.Timestamps.unshift(time);
      points.Values.unshift(COMBINE[Stat]?.(values) ?? Math.max(...values));
    }
    return points;
  }

  return {
    /** `MetricAlarm`s and `CompositeAlarm`s as AWS gives them. */
    alarms,

    /**
     * Sets metrics of a queue name, a function name or a mapping's UUID. Each is a number, or a function of minutes
     * ago (0 is the minute under way) that gives undefined for a gap. A key such as `Duration:p99` sets one statistic.
     */
    set(subject, values) {
      for (const [name, value] of Object.entries(values)) {
        metrics.set(`${subject}/${name}`, typeof value === 'function' ? value : () => value);
      }
    },

    addAlarm(AlarmName, queueName, MetricName = 'ApproximateAgeOfOldestMessage', rest = {}) {
      const metric = { Namespace: 'AWS/SQS', MetricName, Dimensions: [{ Name: 'QueueName', Value: queueName }] };
      const state = { StateValue: 'OK', ActionsEnabled: true, Statistic: 'Maximum', Threshold: 1 };
      alarms.push({ AlarmName, ...metric, ...state, ...rest });
    },

    operations: {
      GetMetricData({ MetricDataQueries, StartTime, EndTime, NextToken }) {
        const size = Math.floor(MAX_DATAPOINTS / ((EndTime - StartTime) / MetricDataQueries[0].MetricStat.Period));
        const [queries, next] = pageOf(MetricDataQueries, NextToken, size);
        const MetricDataResults = queries.map(({ Id, MetricStat }) => ({
          Id,
          StatusCode: 'Complete',
          ...series(MetricStat, StartTime, EndTime),
        }));
        return { MetricDataResults, NextToken: next };
      },

      DescribeAlarmHistory: () => ({ AlarmHistoryItems: [] }),

      DescribeAlarms({ AlarmNames, AlarmNamePrefix = '', AlarmTypes, MaxRecords = 50, NextToken }) {
        const matching = alarms
          .filter(({ AlarmName }) => AlarmNames?.includes(AlarmName) ?? AlarmName.startsWith(AlarmNamePrefix))
          .filter(({ AlarmRule }) => !AlarmRule || AlarmTypes?.includes('CompositeAlarm'));
        const [page, next] = pageOf(matching, NextToken, MaxRecords);
        return {
          MetricAlarms: page.filter(({ AlarmRule }) => !AlarmRule),
          CompositeAlarms: page.filter(({ AlarmRule }) => AlarmRule),
          NextToken: next,
        };
      },
    },
  };
}
