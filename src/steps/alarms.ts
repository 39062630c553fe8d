import { resource } from './hcl.ts';
import type { Step } from './step.ts';

export interface AlarmPlan {
  /** The name of the queue or the function. */
  subject: string;
  of: 'queue' | 'function';
  metric: readonly [name: string, statistic: string];
  threshold: number;
  /** For the alarm's name. */
  suffix: string;
}

const PERIOD_SECONDS = 300;
const PLACES = {
  queue: { namespace: 'AWS/SQS', dimension: 'QueueName' },
  function: { namespace: 'AWS/Lambda', dimension: 'FunctionName' },
};

export function showAlarms(text: string, { subject, of, metric: [metric] }: AlarmPlan): Step {
  const { namespace, dimension } = PLACES[of];
  const flags = [
    '--namespace',
    namespace,
    '--metric-name',
    metric,
    '--dimensions',
    `Name=${dimension},Value=${subject}`,
  ];
  return { text, aws: ['cloudwatch', 'describe-alarms-for-metric', ...flags] };
}

/** A queue that is idle publishes nothing, so missing data must not page. */
export function putAlarm(
  text: string,
  { subject, of, metric: [metric, statistic], threshold, suffix }: AlarmPlan,
): Step {
  const { namespace, dimension } = PLACES[of];
  const name = `${subject}-${suffix}`;
  const settings = {
    alarm_name: name,
    namespace,
    metric_name: metric,
    statistic,
    period: PERIOD_SECONDS,
    evaluation_periods: 1,
    comparison_operator: 'GreaterThanThreshold',
    threshold,
    treat_missing_data: 'notBreaching',
  };
  const flags = Object.entries(settings).flatMap(([key, value]) => {
    const flag = `--${key.replaceAll('_', '-')}`;
    return String(value).startsWith('-') ? [`${flag}=${value}`] : [flag, String(value)];
  });
  return {
    text,
    aws: ['cloudwatch', 'put-metric-alarm', ...flags, '--dimensions', `Name=${dimension},Value=${subject}`],
    terraform: resource('aws_cloudwatch_metric_alarm', name, { ...settings, dimensions: { [dimension]: subject } }),
  };
}

export const enableAlarmActions = (name: string): Step => ({
  text: `Switch the actions of ${name} back on.`,
  aws: ['cloudwatch', 'enable-alarm-actions', `--alarm-names=${name}`],
});
