import { defineRefusals } from '../../guard/refusals/entry.ts';

export const REFUSALS = defineRefusals({
  'no-proposal': {
    when: 'auto was given, and nothing shows how long the work takes.',
    wayOut: 'Give a duration in place of auto, or add the p99 as --processing-time.',
    kind: 'final',
  },
  'below-function-timeout': {
    when: "The value is below a function's timeout or, for a durable function, its execution timeout.",
    wayOut: 'Give a longer one, or auto.',
    kind: 'forceable',
  },
  'below-processing-time': {
    when: 'The value is below the time that the work has been seen, or was said, to take.',
    wayOut: 'Give a longer one, or auto.',
    kind: 'forceable',
  },
  'unknown-processing-time': {
    when: 'The timeout would be lowered, and nothing shows how long the work takes.',
    wayOut: 'Check the unit: 6 is six seconds, 6m six minutes. If it is meant, add the p99 as --processing-time.',
    kind: 'forceable',
  },
  'expires-before-dlq': {
    when: 'A failing message would expire before it had used up its receives.',
    wayOut: 'Raise the retention with set-retention, or choose a shorter timeout.',
    kind: 'forceable',
  },
  'in-flight-limit': {
    when: 'Failed deliveries would keep nearly 120,000 messages in flight, where SQS stops delivering.',
    wayOut: 'Fix what fails first.',
    kind: 'forceable',
  },
});
