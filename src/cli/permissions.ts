import { iamAction, type Operation } from '../aws/operations.ts';
import { UserError } from '../text/errors.ts';
import { didYouMean } from '../text/suggest.ts';
import { list } from '../text/words.ts';
import { print } from './terminal.ts';

/** Every command that calls AWS starts from a snapshot. Without `ListQueues`, a mistyped name gets no suggestion. */
const SNAPSHOT: Operation[] = [
  'GetQueueUrl',
  'ListQueues',
  'GetQueueAttributes',
  'ListQueueTags',
  'ListDeadLetterSourceQueues',
  'ListMessageMoveTasks',
  'GetMetricData',
  'DescribeAlarms',
  'ListEventSourceMappings',
  'GetFunction',
];
const TRIGGER: Operation[] = [...SNAPSHOT, 'GetEventSourceMapping', 'UpdateEventSourceMapping'];
const SCAN: Operation[] = [...SNAPSHOT, 'ReceiveMessage', 'ChangeMessageVisibilityBatch'];

const CALLS_BY_COMMAND: Record<string, Operation[]> = {
  diagnose: SNAPSHOT,
  check: SNAPSHOT,
  explain: [],
  demo: [],
  permissions: [],
  history: [],
  pause: TRIGGER,
  resume: TRIGGER,
  'set-visibility': [...SNAPSHOT, 'SetQueueAttributes'],
  'set-retention': [...SNAPSHOT, 'SetQueueAttributes'],
  'attach-dlq': [...SNAPSHOT, 'CreateQueue', 'SetQueueAttributes'],
  peek: SCAN,
  purge: [...SCAN, 'DeleteMessageBatch', 'PurgeQueue'],
  restore: [...SNAPSHOT, 'SendMessageBatch'],
  // AWS's own task receives, sends and deletes as the caller too.
  redrive: [...SCAN, 'SendMessageBatch', 'DeleteMessageBatch', 'StartMessageMoveTask', 'CancelMessageMoveTask'],
};
const READING_COMMANDS = ['diagnose', 'check'];

function callsOf(typed: string): Operation[] {
  const names = Object.keys(CALLS_BY_COMMAND);
  const name = names.find((candidate) => candidate === typed.toLowerCase());
  if (name) return CALLS_BY_COMMAND[name] ?? [];
  const hint = didYouMean(typed, names) ?? 'Run "sqs-triage --help" for the commands.';
  throw new UserError(`There is no command named ${typed}.`, hint);
}

export async function run(typed: string[]): Promise<number> {
  const named = typed.flatMap((word) => word.split(/[\s,]+/)).filter(Boolean);
  const calls = (named.length > 0 ? named : READING_COMMANDS).flatMap(callsOf);
  const Action = [...new Set(calls.map(iamAction))].sort();
  const Statement = Action.length > 0 ? [{ Sid: 'SqsTriage', Effect: 'Allow', Action, Resource: '*' }] : [];
  print(JSON.stringify({ Version: '2012-10-17', Statement }, null, 2));

  const onKey = [
    ...(calls.includes('ReceiveMessage') || calls.includes('SendMessageBatch') ? ['kms:Decrypt'] : []),
    ...(calls.includes('SendMessageBatch') ? ['kms:GenerateDataKey'] : []),
  ];
  if (onKey.length > 0) process.stderr.write(`On a queue's own KMS key, also allow ${list(onKey)}.\n`);
  if (Action.length === 0) process.stderr.write('These commands never call AWS, and need no policy.\n');
  return 0;
}
