import { isFifo, parseArn } from '../../aws/address.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { MOST_TO_SELECT_FROM } from '../../messages/queue/scan.ts';
import { queueArgument } from '../../output/shell.ts';
import { count, plural } from '../../output/words.ts';
import { archive } from '../../steps/messages.ts';
import type { Refusal } from '../action.ts';
import { isActive, stepsWhileRunning } from '../move-task.ts';
import { attributesOf, unchecked } from '../preflight.ts';
import type { Activity } from './activity.ts';

export const consumersUnchecked = ({ queue, consumers }: Snapshot): Refusal[] => [
  ...unchecked('lambda-unchecked', `the Lambda consumers of ${queue.name}`, consumers),
  ...unchecked('metrics-unchecked', `who is using ${queue.name}`, queue.metrics),
];

export function taskRefusals({ queue }: Snapshot): Refusal[] {
  if (!dataOf(queue.moveTasks)?.some(isActive)) {
    return unchecked('tasks-unchecked', `whether a redrive from ${queue.name} is running`, queue.moveTasks);
  }
  const reason = `A redrive is moving messages out of ${queue.name}.`;
  return [{ id: 'task-running', reason, next: stepsWhileRunning(queue) }];
}

/** For a scan that receives messages and puts them back. */
export function releaseRefusals(snapshot: Snapshot, { consumed }: Activity): Refusal[] {
  const { queue } = snapshot;
  const { redrive } = attributesOf(queue);
  const refusals: Refusal[] = [];
  if (redrive) {
    const dlq = { name: parseArn(redrive.dlqArn).resource, arn: redrive.dlqArn };
    refusals.push({
      id: 'spends-receives',
      reason: `Looking at a message spends one of its ${plural(redrive.maxReceives, 'receive')}, after which it goes to ${dlq.name}. A few looks can dead-letter everything.`,
      next: [{ text: 'Look at the dead letters:', command: ['peek', queueArgument(dlq)] }],
    });
  }
  if (isFifo(queue) && consumed) {
    refusals.push({
      id: 'fifo-consumer',
      reason: `${queue.name} has a live consumer, and a message that is held blocks its whole group.`,
      next: [{ text: 'Stop the consumer first.' }],
    });
  }
  return refusals;
}

/** For a scan that holds every message that it passes over. */
export function selectionRefusals({ queue }: Snapshot): Refusal[] {
  const { waiting } = attributesOf(queue);
  if (waiting <= MOST_TO_SELECT_FROM) return [];
  return [
    {
      id: 'too-many',
      reason: `${queue.name} has about ${count(waiting)} messages. A selection hides those that it passes over, and SQS allows only 120,000 in flight.`,
      next: [
        {
          ...archive(queue),
          text: 'Archive them all, filter the file with jq -c, and restore the part that you want:',
        },
      ],
    },
  ];
}

export { whereRefusals } from './where.ts';
