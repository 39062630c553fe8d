import { explain } from '../../../steps/messages.ts';
import { logsOfConsumers, note } from '../common.ts';
import { defineRule } from '../rule.ts';

export const failuresSwallowed = defineRule({
  id: 'failures-swallowed',
  category: 'dead-letters',
  effect: 'Work goes missing, and SQS sees only successes',
  cause: 'the consumer hides its failures',
  sign: 'Invisible from AWS. It is the finding, as a warning, when nothing else explains --symptom missing or dlq-empty.',
  confirm: 'follow one missing message through the logs',
  fix: 'delete only after success',
  topics: ['partial-batch'],
  needs: [],
  uses: ['lambdas', 'consumers'],
  screens: [],
  clues: ['errors', 'code', 'configuration', 'deployment', 'batching'],

  evaluate(signals) {
    const { preferences, lambdas = [] } = signals;
    if (preferences.symptom !== 'missing' && preferences.symptom !== 'dlq-empty') return undefined;
    const unheard = lambdas.some(({ reportsItemFailures }) => !reportsItemFailures)
      ? ', or returns failed ids with ReportBatchItemFailures off'
      : '';
    return {
      severity: 'warning',
      confidence: 'possible',
      symptom: 'Nothing that AWS shows accounts for what was reported.',
      rootCause: `The consumer may delete a message that failed, or catch the error and return success${unheard}. Or the producer never sent it: a batch send can fail for single entries.`,
      confirm: [
        note(
          "Follow one missing message. With no id in the producer's log it was never sent; with one in the consumer's, it was swallowed.",
        ),
        ...logsOfConsumers(signals, undefined, 'Look for errors that were caught:'),
      ],
      fix: [
        note('Delete a message only after its work has succeeded.'),
        lambdas.length > 0 && explain('In Lambda, report each failure.', 'partial-batch'),
      ],
    };
  },
});
