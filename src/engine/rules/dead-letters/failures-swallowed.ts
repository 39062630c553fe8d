import { explain } from '../../../steps/messages.ts';
import { between, sum } from '../../stats/series.ts';
import type { LoggedError } from '../../trail/signals.ts';
import { logsOfConsumers, note } from '../common.ts';
import { defineRule } from '../rule.ts';

/** One or two could be an old error that is rare. */
const MIN_NEW_ERRORS = 3;

export const failuresSwallowed = defineRule({
  id: 'failures-swallowed',
  category: 'dead-letters',
  effect: 'Work goes missing, and SQS sees only successes',
  cause: 'the consumer hides its failures',
  sign: 'Invisible from AWS. It is the finding, as a warning, when nothing else explains --symptom missing or dlq-empty. It is likely when the consumer logs an error that is new since its last deploy.',
  confirm: 'follow one missing message through the logs',
  fix: 'delete only after success',
  topics: ['partial-batch'],
  needs: [],
  uses: ['lambdas', 'consumers', 'loggedErrors', 'function.errors'],
  screens: [],
  clues: ['errors', 'code', 'configuration', 'deployment', 'batching'],

  evaluate(signals) {
    const { preferences, lambdas = [] } = signals;
    if (preferences.symptom !== 'missing' && preferences.symptom !== 'dlq-empty') return undefined;
    const fix = [
      note('Delete a message only after its work has succeeded.'),
      lambdas.length > 0 && explain('In Lambda, report each failure.', 'partial-batch'),
    ];
    const lambdaOf = (error: LoggedError | undefined) => lambdas.find(({ name }) => name === error?.functionName);
    // Lambda counts each error that is thrown, so those beyond its count were caught.
    const wasCaught = (error: LoggedError) =>
      error.kind === 'logged' ||
      (!signals.isUnknown('function.errors') &&
        error.count > 2 * sum(between(lambdaOf(error)?.minutes ?? [], error.fromAt), 'errors'));
    const caught = signals.loggedErrors?.find(
      (error) => error.trend === 'new' && error.count >= MIN_NEW_ERRORS && wasCaught(error),
    );
    const deployedAt = lambdaOf(caught)?.function?.modifiedAt;
    // Another finding's search is set against that finding's onset, and not against the deploy.
    if (caught && deployedAt === caught.fromAt) {
      return {
        severity: 'warning',
        confidence: 'likely',
        sinceAt: deployedAt,
        symptom: `${caught.functionName} logs a new error, and its messages are deleted all the same.`,
        rootCause: 'The handler catches it and reports success, so that work is neither retried nor dead-lettered.',
        confirm: logsOfConsumers(signals, deployedAt, 'The errors name the work that was lost:'),
        fix: [...fix, note('Have the producer send that work again: SQS no longer has it.')],
      };
    }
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
      fix,
    };
  },
});
