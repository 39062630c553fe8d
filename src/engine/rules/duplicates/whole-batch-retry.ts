import { amount, percent } from '../../../output/words.ts';
import { reportItemFailures } from '../../../steps/lambda.ts';
import { LOG_RECEIVE_COUNT, showFunctionMetric, tailLogs } from '../../../steps/look.ts';
import { explain } from '../../../steps/messages.ts';
import { flowsAreCalm } from '../../screens/flows.ts';
import { attachIfMissing, courseOf, noneSince, redriveBack } from '../common.ts';
import { defineRule, FAILURE_EFFECTS } from '../rule.ts';

/** Below this, errors are rare and a retry absorbs them. */
const MIN_SHARE = 0.05;
const MIN_ERRORS = 5;
/** Fewer messages than this for each error means batches of one in practice. */
const MIN_BATCH = 1.5;

export const wholeBatchRetry = defineRule({
  id: 'whole-batch-retry',
  category: 'duplicates',
  effect: 'Good messages are being processed again',
  cause: 'one bad record fails its whole batch',
  sign: 'Over 5% of invocations fail or messages are dead-lettered, each error repeats several messages, and others are still deleted. A warning; critical once repeats outnumber deletes.',
  notThis: 'Batches of one in practice, a rare transient error, timeouts, or nothing being deleted.',
  confirm: 'Lambda Errors beside repeats; the logs',
  fix: 'ReportBatchItemFailures, then the handler, then a DLQ',
  topics: ['partial-batch', 'idempotency'],
  needs: ['errors', 'stall', 'groupBlocked', 'lambdas'],
  uses: ['deadLetters'],
  screens: [flowsAreCalm],
  clues: ['errors', 'code', 'configuration', 'batching'],
  onRedrive: 'consumer-failing',
  explains: FAILURE_EFFECTS,
  yieldsTo: ['function-failing', 'function-timing-out'],

  evaluate(signals) {
    const { deadLetters, stall, queue, groupBlocked, now } = signals;
    const errors = signals.errors.find((episode) => episode.messagesPerError >= MIN_BATCH && !episode.areTimeouts);
    if (
      !errors ||
      (stall && !stall.gradual && stall.untilAt > (errors.sinceAt ?? 0) + (errors.untilAt - (errors.sinceAt ?? 0)) / 2)
    )
      return undefined;
    // Behind a blocked group's first message nothing is processed, so nothing is processed twice.
    if (queue.fifo && groupBlocked && !deadLetters?.arrivals) return undefined;
    const { consumer, share, messagesPerError, repeatsPerDelete } = errors;
    const deadLettering = deadLetters?.arrivals !== undefined && errors.state !== 'over';
    if (!deadLettering && (share < MIN_SHARE || errors.count < MIN_ERRORS)) return undefined;

    const period = { sinceAt: errors.sinceAt, now };
    return {
      ...courseOf(errors, repeatsPerDelete > 1 ? 'critical' : 'warning'),
      confidence: consumer.shared ? 'likely' : 'confirmed',
      symptom: `${percent(share)} of batches fail, and each sends back ${amount(messagesPerError)} messages.${noneSince(errors, now)}`,
      rootCause: consumer.reportsItemFailures
        ? `${consumer.name} still throws when a record fails, so partial batch responses do nothing.`
        : `${consumer.name} throws, and without ReportBatchItemFailures Lambda retries the good records too.`,
      evidence: {
        failedShare: [share, 'share'],
        messagesPerError: [messagesPerError, 'messages'],
        batchSize: [consumer.batchSize, 'messages'],
      },
      confirm: [
        showFunctionMetric('The failed invocations:', consumer, 'errors', period),
        tailLogs(consumer, period, LOG_RECEIVE_COUNT.text),
      ],
      fix: [
        !consumer.reportsItemFailures && reportItemFailures(consumer),
        explain(
          `${consumer.reportsItemFailures ? 'Have' : 'Then have'} the handler return the failed ids${queue.fifo ? ', stopping at the first' : ''}.`,
          'partial-batch',
        ),
        attachIfMissing(signals),
        redriveBack(signals),
      ],
    };
  },
});
