import { defineRefusals } from '../../guard/refusals/entry.ts';

export const REFUSALS = defineRefusals({
  'still-failing': {
    when: 'The function was failing when it was paused, and has not changed since.',
    wayOut:
      'Roll back or fix the function first. A fix elsewhere, such as in a database, cannot be seen: then force it.',
    kind: 'forceable',
  },
});
