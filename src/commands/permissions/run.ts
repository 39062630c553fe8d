import { iamAction, type Operation } from '../../aws/operations.ts';
import { print } from '../../cli/terminal.ts';
import { UserError } from '../../output/errors.ts';
import { didYouMean } from '../../output/suggest.ts';
import { list } from '../../output/words.ts';
import { COMMANDS } from '../index.ts';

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
const READING_COMMANDS = ['diagnose', 'check'];

function callsOf(typed: string): Operation[] {
  const names = COMMANDS.map(({ name }) => name);
  const command = COMMANDS.find(({ name }) => name === typed.toLowerCase());
  if (command) return command.calls ? [...SNAPSHOT, ...command.calls] : [];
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
