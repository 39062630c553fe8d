import { isFifo, parseArn, type QueueAddress } from '../../aws/address.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { MAX_TO_SELECT_FROM } from '../../messages/queue/scan.ts';
import { queueArgument } from '../../output/shell.ts';
import { count, plural } from '../../output/words.ts';
import { archive, cancelRedrive, followRedrive } from '../../steps/messages.ts';
import type { Step } from '../../steps/step.ts';
import { type Refusal, refusal } from '../action.ts';
import { attributesOf, hasActiveTask, unchecked } from '../preflight.ts';
import { SCAN_REFUSALS, UNCHECKED } from '../refusals/shared.ts';
import type { Activity } from './activity.ts';

/** The highest `maxReceiveCount` that SQS takes. */
const MAX_RECEIVES = 1000;
/** A job's own receive, and one more in case it is stopped and run again. */
const RECEIVES_NEEDED = 2;

export const consumersUnchecked = ({ queue, consumers }: Snapshot): Refusal[] => [
  ...unchecked(UNCHECKED['lambda-unchecked'], `the Lambda consumers of ${queue.name}`, consumers),
  ...unchecked(UNCHECKED['metrics-unchecked'], `who is using ${queue.name}`, queue.metrics),
];

export function taskRefusals({ queue }: Snapshot): Refusal[] {
  if (!hasActiveTask(dataOf(queue.moveTasks))) {
    return unchecked(UNCHECKED['tasks-unchecked'], `whether a redrive from ${queue.name} is running`, queue.moveTasks);
  }
  const reason = `A redrive is moving messages out of ${queue.name}.`;
  return [refusal(SCAN_REFUSALS['task-running'], reason, followRedrive(queue), cancelRedrive(queue))];
}

/** How often the queue's dead letters had been received when they arrived; Infinity if that could not be read. */
function receivesOnArrival({ queue, sources }: Snapshot): number {
  const names = dataOf(queue.sourceNames);
  if (!names || sources.length < names.length) return Infinity;
  return Math.max(0, ...sources.map(({ attributes }) => dataOf(attributes)?.redrive?.maxReceives ?? Infinity));
}

/** For any scan. The receive count carries into a DLQ, so one receive there can push every message on to the next. */
export function receiveRefusals(snapshot: Snapshot): Refusal[] {
  const { queue } = snapshot;
  const { redrive } = attributesOf(queue);
  const spent = receivesOnArrival(snapshot);
  if (!redrive || spent === 0 || spent + RECEIVES_NEEDED <= redrive.maxReceives) return [];
  const arrive = spent < Infinity ? `arrive with ${count(spent)} spent` : 'may arrive with all of them spent';
  const reason = `${queue.name} allows ${plural(redrive.maxReceives, 'receive')}, and dead letters ${arrive}. One receive could push them all on to ${parseArn(redrive.dlqArn).resource}.`;
  const raise = {
    text: 'Allow more receives first, and set it back afterwards:',
    command: ['attach-dlq', queueArgument(queue), '--max-receives', String(Math.min(MAX_RECEIVES, spent + 10))],
  };
  return [refusal(SCAN_REFUSALS['spends-receives'], reason, raise)];
}

export function fifoRefusals({ queue }: Snapshot, { consumed }: Activity): Refusal[] {
  if (!isFifo(queue) || !consumed) return [];
  const reason = `${queue.name} has a live consumer, and each message that is looked at spends a receive and blocks its group until the end.`;
  return [refusal(SCAN_REFUSALS['fifo-consumer'], reason, { text: 'Stop the consumer first.' })];
}

/** For a scan that receives messages and puts them back. */
export function releaseRefusals(snapshot: Snapshot, activity: Activity): Refusal[] {
  const { redrive } = attributesOf(snapshot.queue);
  const [pushed, fifo] = [receiveRefusals(snapshot), fifoRefusals(snapshot, activity)];
  // With receives to spare, the one that a look costs is part of disturbing the consumer, and needs no second force.
  if (!redrive || pushed.length > 0 || (fifo.length > 0 && redrive.maxReceives > RECEIVES_NEEDED)) {
    return [...pushed, ...fifo];
  }
  const dlq = { name: parseArn(redrive.dlqArn).resource, arn: redrive.dlqArn };
  const reason = `Looking at a message spends one of its ${plural(redrive.maxReceives, 'receive')}, after which it goes to ${dlq.name}. A few looks can dead-letter everything.`;
  const look = { text: 'Look at the dead letters:', command: ['peek', queueArgument(dlq)] };
  return [refusal(SCAN_REFUSALS['spends-receives'], reason, look), ...fifo];
}

/** The way to select what a scan cannot. */
export const throughFile = (queue: QueueAddress): Step => ({
  ...archive(queue),
  text: 'Archive them all, filter the file with jq -c, and restore the part that you want:',
});

/** For a scan that holds every message that it passes over. */
export function selectionRefusals({ queue }: Snapshot): Refusal[] {
  const { waiting } = attributesOf(queue);
  if (waiting <= MAX_TO_SELECT_FROM) return [];
  const reason = `${queue.name} has about ${count(waiting)} messages. A selection hides those that it passes over, and SQS allows only 120,000 in flight.`;
  return [refusal(SCAN_REFUSALS['too-many'], reason, throughFile(queue))];
}
