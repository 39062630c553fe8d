/** Of a whole topic: SNS has no series for one subscription. */
export const TOPIC_METRICS = {
  offered: ['NumberOfMessagesPublished', 'Sum'],
  delivered: ['NumberOfNotificationsDelivered', 'Sum'],
  failed: ['NumberOfNotificationsFailed', 'Sum'],
  deadLettered: ['NumberOfNotificationsRedrivenToDlq', 'Sum'],
  filtered: ['NumberOfNotificationsFilteredOut', 'Sum'],
  noAttributes: ['NumberOfNotificationsFilteredOut-NoMessageAttributes', 'Sum'],
  invalidAttributes: ['NumberOfNotificationsFilteredOut-InvalidAttributes', 'Sum'],
  invalidBody: ['NumberOfNotificationsFilteredOut-InvalidMessageBody', 'Sum'],
} as const;

/** Of a whole rule, whatever its targets. Its invocations include those that failed. */
export const RULE_METRICS = {
  offered: ['MatchedEvents', 'Sum'],
  invoked: ['Invocations', 'Sum'],
  failed: ['FailedInvocations', 'Sum'],
  deadLettered: ['InvocationsSentToDlq', 'Sum'],
} as const;

export type ProducerMetric = keyof typeof TOPIC_METRICS | keyof typeof RULE_METRICS;
