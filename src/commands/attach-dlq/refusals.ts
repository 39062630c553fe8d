import { defineRefusals } from '../../guard/refusals/entry.ts';

export const REFUSALS = defineRefusals({
  'failures-clear': {
    when: "The queue's failures come in episodes that have always cleared, so a DLQ would take good messages.",
    wayOut: 'Find what the episodes have in common. If you want a DLQ, allow enough receives to outlast them.',
    kind: 'forceable',
  },
  'same-queue': {
    when: '--dlq names the queue itself.',
    wayOut: 'Name another queue, or leave --dlq out to create one.',
    kind: 'final',
  },
  'type-mismatch': {
    when: 'One queue is FIFO and the other is not, which SQS does not allow.',
    wayOut: 'Name a DLQ of the same type, or leave --dlq out to create one.',
    kind: 'final',
  },
  'dlq-exists': {
    when: "A queue already has the name that the new DLQ would get, and it may be someone else's.",
    wayOut: 'Attach it with --dlq NAME, or name another.',
    kind: 'final',
  },
  'dlq-not-allowed': {
    when: "The DLQ's redrive allow policy does not admit this queue.",
    wayOut: 'Add the queue to that policy.',
    kind: 'final',
  },
  'dlq-not-found': {
    when: '--dlq names a queue that does not exist.',
    wayOut: 'Check the name. Forced, it creates the queue.',
    kind: 'forceable',
  },
  'replaces-dlq': {
    when: 'The queue has another DLQ, whose alarms and messages would be left behind.',
    wayOut: 'Leave --dlq out to keep it.',
    kind: 'forceable',
  },
  'dlq-cycle': {
    when: 'The DLQ dead-letters back to this queue.',
    wayOut: 'Name another DLQ.',
    kind: 'forceable',
  },
  'expires-in-dlq': {
    when: "The queue's oldest message is older than the DLQ's retention, and would expire on arrival.",
    wayOut: "Raise the DLQ's retention with set-retention.",
    kind: 'forceable',
  },
});
