/** CloudWatch's name for each series of a snapshot, and the statistic that suits it. A gauge is never summed. */
export const QUEUE_METRICS = {
  waiting: ['ApproximateNumberOfMessagesVisible', 'Maximum'],
  inFlight: ['ApproximateNumberOfMessagesNotVisible', 'Maximum'],
  delayed: ['ApproximateNumberOfMessagesDelayed', 'Maximum'],
  ageSeconds: ['ApproximateAgeOfOldestMessage', 'Maximum'],
  sent: ['NumberOfMessagesSent', 'Sum'],
  received: ['NumberOfMessagesReceived', 'Sum'],
  deleted: ['NumberOfMessagesDeleted', 'Sum'],
  emptyReceives: ['NumberOfEmptyReceives', 'Sum'],
  deduplicated: ['NumberOfDeduplicatedSentMessages', 'Sum'],
  groupsInFlight: ['ApproximateNumberOfGroupsWithInflightMessages', 'Maximum'],
} as const;

export const FUNCTION_METRICS = {
  invocations: ['Invocations', 'Sum'],
  errors: ['Errors', 'Sum'],
  throttles: ['Throttles', 'Sum'],
  recursionDrops: ['RecursiveInvocationsDropped', 'Sum'],
  concurrency: ['ConcurrentExecutions', 'Maximum'],
  meanDurationMs: ['Duration', 'Average'],
  p99DurationMs: ['Duration', 'p99'],
  maxDurationMs: ['Duration', 'Maximum'],
} as const;

/** Of a durable function's whole executions. Those that time out are not counted as failed. */
export const DURABLE_METRICS = {
  invocations: ['DurableExecutionStarted', 'Sum'],
  errors: ['DurableExecutionFailed', 'Sum'],
  timeouts: ['DurableExecutionTimedOut', 'Sum'],
  meanDurationMs: ['DurableExecutionDuration', 'Average'],
  p99DurationMs: ['DurableExecutionDuration', 'p99'],
  maxDurationMs: ['DurableExecutionDuration', 'Maximum'],
} as const;

/** Published only by a mapping that opts in to event counts. */
export const MAPPING_METRICS = {
  polled: ['PolledEventCount', 'Sum'],
  filteredOut: ['FilteredOutEventCount', 'Sum'],
} as const;

export type QueueMetric = keyof typeof QUEUE_METRICS;
export type FunctionMetric = keyof typeof FUNCTION_METRICS;

export const FIFO_ONLY: QueueMetric[] = ['deduplicated', 'groupsInFlight'];
