import { defineRefusals } from '../../guard/refusals/entry.ts';

export const REFUSALS = defineRefusals({
  'shared-dlq': {
    when: "--to would send several sources' dead letters to one queue.",
    wayOut: 'Name one source in place of the DLQ.',
    kind: 'forceable',
  },
  'dlq-and-source': {
    when: 'The queue is a DLQ and has one, so either could be meant. Forced, it is taken as the DLQ.',
    wayOut: 'Name its source, or its own DLQ.',
    kind: 'forceable',
  },
  'not-a-dlq': {
    when: "The queue is nobody's DLQ and has a consumer, so its messages look like live work.",
    wayOut: 'Check the name, or stop its consumer.',
    kind: 'forceable',
  },
  'no-destination': {
    when: 'The messages do not say where they came from, as when SNS, Lambda or a framework sent them to the DLQ.',
    wayOut: 'Name the destination with --to.',
    kind: 'final',
  },
  'same-queue': { when: 'The destination is the DLQ itself.', wayOut: 'Name another with --to.', kind: 'final' },
  'type-mismatch': {
    when: 'Only one of the DLQ and the destination is FIFO.',
    wayOut: 'Name a destination of the same type.',
    kind: 'final',
  },
  'task-running': {
    when: 'Another redrive from this DLQ is under way, and only one can run at a time.',
    wayOut: 'Follow it with --status, or stop it with --cancel.',
    kind: 'final',
  },
});
