import { defineRefusals } from './entry.ts';

/** Those of a command that takes `--where`. */
export const WHERE_REFUSALS = defineRefusals({
  'where-no-literal': {
    when: '--where compares a field with another field, and two that do not exist are equal in every message.',
    wayOut: "Put a string in single quotes, as in body.type == 'refund'.",
    kind: 'forceable',
  },
});
