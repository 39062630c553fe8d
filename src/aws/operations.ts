import { DescribeAlarmsCommand, GetMetricDataCommand } from '@aws-sdk/client-cloudwatch';
import {
  GetEventSourceMappingCommand,
  GetFunctionCommand,
  ListEventSourceMappingsCommand,
  UpdateEventSourceMappingCommand,
} from '@aws-sdk/client-lambda';
import {
  CancelMessageMoveTaskCommand,
  ChangeMessageVisibilityBatchCommand,
  CreateQueueCommand,
  DeleteMessageBatchCommand,
  GetQueueAttributesCommand,
  GetQueueUrlCommand,
  ListDeadLetterSourceQueuesCommand,
  ListMessageMoveTasksCommand,
  ListQueuesCommand,
  ListQueueTagsCommand,
  PurgeQueueCommand,
  ReceiveMessageCommand,
  SendMessageBatchCommand,
  SetQueueAttributesCommand,
  StartMessageMoveTaskCommand,
} from '@aws-sdk/client-sqs';

export type Service = 'sqs' | 'cloudwatch' | 'lambda';

/** The allow-list: a reading command can make these calls and no others. */
export const READS = {
  GetQueueUrl: ['sqs', GetQueueUrlCommand],
  GetQueueAttributes: ['sqs', GetQueueAttributesCommand],
  ListQueues: ['sqs', ListQueuesCommand],
  ListQueueTags: ['sqs', ListQueueTagsCommand],
  ListDeadLetterSourceQueues: ['sqs', ListDeadLetterSourceQueuesCommand],
  ListMessageMoveTasks: ['sqs', ListMessageMoveTasksCommand],
  GetMetricData: ['cloudwatch', GetMetricDataCommand],
  DescribeAlarms: ['cloudwatch', DescribeAlarmsCommand],
  ListEventSourceMappings: ['lambda', ListEventSourceMappingsCommand],
  GetEventSourceMapping: ['lambda', GetEventSourceMappingCommand],
  GetFunction: ['lambda', GetFunctionCommand],
} as const;

/** A receive is a write: it hides the message and spends one of its receives. */
export const WRITES = {
  ReceiveMessage: ['sqs', ReceiveMessageCommand],
  SendMessageBatch: ['sqs', SendMessageBatchCommand],
  DeleteMessageBatch: ['sqs', DeleteMessageBatchCommand],
  ChangeMessageVisibilityBatch: ['sqs', ChangeMessageVisibilityBatchCommand],
  SetQueueAttributes: ['sqs', SetQueueAttributesCommand],
  CreateQueue: ['sqs', CreateQueueCommand],
  PurgeQueue: ['sqs', PurgeQueueCommand],
  StartMessageMoveTask: ['sqs', StartMessageMoveTaskCommand],
  CancelMessageMoveTask: ['sqs', CancelMessageMoveTaskCommand],
  UpdateEventSourceMapping: ['lambda', UpdateEventSourceMappingCommand],
} as const;

export const OPERATIONS = { ...READS, ...WRITES };

export type ReadOperation = keyof typeof READS;
export type WriteOperation = keyof typeof WRITES;
export type Operation = keyof typeof OPERATIONS;

type CommandOf<Name extends Operation> = InstanceType<(typeof OPERATIONS)[Name][1]>;
export type Input<Name extends Operation> = CommandOf<Name>['input'];
export type Output<Name extends Operation> = Awaited<
  ReturnType<ReturnType<CommandOf<Name>['resolveMiddleware']>>
>['output'];

/** A batch call is authorised by the action of its single form. */
export const iamAction = (operation: Operation): string =>
  `${OPERATIONS[operation][0]}:${operation.replace(/Batch$/, '')}`;
