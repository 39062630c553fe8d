import { duration } from '../../../output/durations.ts';
import { percent } from '../../../output/words.ts';
import { setBatchSize, setFunctionTimeout } from '../../../steps/lambda.ts';
import { showFunctionMetric, tailLogs } from '../../../steps/look.ts';
import { setVisibility } from '../../../steps/queue.ts';
import { flowsAreCalm } from '../../screens/flows.ts';
import { courseOf, noneSince, note, redriveBack } from '../common.ts';
import { defineRule, FAILURE_EFFECTS } from '../rule.ts';

/** AWS's sources differ on the longest timeout, and all of them allow this one. */
const SURE_TIMEOUT_SECONDS = 900;
const MIN_TIMEOUTS = 5;

export const functionTimingOut = defineRule({
  id: 'function-timing-out',
  category: 'stuck',
  effect: 'Messages fail and come back',
  cause: 'the function runs into its timeout',
  sign: "Errors, with durations at the function's timeout. A warning; critical when most invocations time out.",
  notThis: 'A rare timeout that a retry absorbs, or the slow work of another trigger.',
  confirm: 'Duration at the timeout; the logs',
  fix: 'the slow dependency; a smaller batch; a longer timeout',
  needs: ['errors', 'functions'],
  uses: ['deadLetters'],
  screens: [flowsAreCalm],
  clues: ['errors', 'code', 'configuration', 'batching'],
  onRedrive: 'consumer-failing',
  explains: [...FAILURE_EFFECTS, 'visibility-too-short', 'concurrency-capped'],

  evaluate(signals) {
    const { queue, deadLetters, now } = signals;
    const errors = signals.errors.find(({ areTimeouts }) => areTimeouts);
    const timeout = errors?.consumer.function?.timeoutSeconds;
    if (
      !errors ||
      timeout === undefined ||
      (errors.count < MIN_TIMEOUTS && errors.share <= 0.5 && !deadLetters?.arrivals)
    )
      return undefined;
    const { consumer, share, messagesPerError } = errors;
    const longer = Math.min(2 * timeout, Math.max(timeout, SURE_TIMEOUT_SECONDS));
    const visibility = 6 * longer + consumer.windowSeconds;
    const period = { sinceAt: errors.sinceAt, now };
    return {
      ...courseOf(errors, share > 0.5 ? 'critical' : 'warning'),
      ...(!consumer.enabled && { endedAt: errors.untilAt }),
      confidence: consumer.shared ? 'likely' : 'confirmed',
      symptom: `${percent(share)} of invocations ${errors.state === 'over' ? 'failed' : 'fail'}, and their messages are delivered again.${noneSince(errors, now)}`,
      rootCause: `${consumer.name} runs into its timeout of ${duration(timeout)}.`,
      evidence: { errorShare: [share, 'share'], functionTimeout: [timeout, 'seconds'] },
      confirm: [
        showFunctionMetric('The slowest invocations, in ms:', consumer, 'maxDurationMs', period),
        tailLogs(consumer, period, 'The last line before each timeout names the slow call:'),
      ],
      fix: [
        note('Find the dependency that got slow. The steps below only work around it.'),
        messagesPerError >= 1.5 && setBatchSize(consumer, Math.max(1, Math.floor(messagesPerError / 2))),
        longer > timeout && visibility > queue.visibilitySeconds && setVisibility(queue, visibility),
        longer > timeout && setFunctionTimeout(consumer, longer),
        redriveBack(signals),
      ],
    };
  },
});
