import type { QueueAddress } from '../aws/address.ts';
import { queueArgument } from '../output/shell.ts';
import type { Step } from './step.ts';

export const peek = (dlq: QueueAddress): Step => ({
  text: 'See what the dead letters have in common.',
  command: ['peek', queueArgument(dlq)],
});

/** `queue` is the DLQ or, to move only its own messages, a source. */
export const redrive = (
  queue: QueueAddress,
  text = 'Once the cause is fixed, send the dead letters back.',
  to?: QueueAddress,
): Step => ({
  text,
  command: ['redrive', queueArgument(queue), ...(to ? ['--to', queueArgument(to)] : []), '--verify'],
});

export const followRedrive = (dlq: QueueAddress): Step => ({
  text: 'Follow the redrive.',
  command: ['redrive', queueArgument(dlq), '--status'],
});

export const cancelRedrive = (dlq: QueueAddress): Step => ({
  text: 'Stop the redrive.',
  command: ['redrive', queueArgument(dlq), '--cancel'],
});

export const archive = (dlq: QueueAddress): Step => ({
  text: 'Move them into a file, if they are not to be replayed.',
  command: ['purge', queueArgument(dlq), '--archive', `./${dlq.name}.jsonl`],
});

export const diagnoseQueue = (text: string, queue: QueueAddress, ...flags: string[]): Step => ({
  text,
  command: ['diagnose', queueArgument(queue), ...flags],
});

export const explain = (text: string, topic: string): Step => ({ text, command: ['explain', topic] });
