import { type Input, serviceOf } from '../../aws/operations.ts';
import type { Aws } from '../../aws/session.ts';
import { DAY, MINUTE } from '../../output/durations.ts';

/** List prices in us-east-1, before any free tier. Lambda's calls are free. */
const DOLLARS_PER_METRIC = 0.01 / 1000;
const DOLLARS_PER_SQS_CALL = 0.4 / 1e6;
const RUNS_A_MONTH = (30 * DAY) / (5 * MINUTE);

/** What AWS bills for. */
export interface Usage {
  metrics: number;
  sqsCalls: number;
}

export interface Cost extends Usage {
  dollars: number;
  /** For one run every five minutes. Nobody runs a wait or a soak on a schedule. */
  dollarsAMonth: number | undefined;
}

/** A view of `aws` that adds each call that is answered to `usage`. */
export const metered = (aws: Aws, usage: Usage): Aws => ({
  ...aws,
  async read(name, input, options) {
    const output = await aws.read(name, input, options);
    const { MetricDataQueries = [], NextToken } = input as Partial<Input<'GetMetricData'>>;
    if (!NextToken) usage.metrics += MetricDataQueries.length;
    if (serviceOf(name) === 'sqs') usage.sqsCalls += 1;
    return output;
  },
});

export function costOf({ metrics, sqsCalls }: Usage, schedulable: boolean): Cost {
  const dollars = metrics * DOLLARS_PER_METRIC + sqsCalls * DOLLARS_PER_SQS_CALL;
  const round = (value: number) => Number(value.toPrecision(3));
  return {
    metrics,
    sqsCalls,
    dollars: round(dollars),
    dollarsAMonth: schedulable ? round(dollars * RUNS_A_MONTH) : undefined,
  };
}
