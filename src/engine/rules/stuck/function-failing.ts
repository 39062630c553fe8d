import { percent, plural } from '../../../output/words.ts';
import { resume } from '../../../steps/lambda.ts';
import { showFunctionMetric, tailLogs } from '../../../steps/look.ts';
import { flowsAreCalm } from '../../screens/flows.ts';
import { blameForStall } from '../../signals/stalls.ts';
import { courseOf, firstExpiry, noneSince, note, pauseTrigger, redriveBack } from '../common.ts';
import { defineRule, FAILURE_EFFECTS } from '../rule.ts';

export const functionFailing = defineRule({
  id: 'function-failing',
  category: 'stuck',
  effect: 'Messages are not being processed',
  cause: 'the function fails nearly every time',
  sign: 'Critical: most invocations fail, and deletes are near zero against sends.',
  notThis: 'Timeouts, or bad records that fail their batches while other batches succeed.',
  confirm: 'Lambda Errors; the logs',
  fix: 'pause, roll back, resume, redrive',
  needs: ['stall', 'errors', 'loneBlockedGroup', 'lambdas'],
  uses: ['deadLetters', 'expiry'],
  screens: [flowsAreCalm],
  clues: ['errors', 'code', 'configuration', 'batching', 'role'],
  onRedrive: 'consumer-failing',
  explains: FAILURE_EFFECTS,
  yieldsTo: ['function-timing-out'],

  evaluate(signals) {
    const { stall, queue, lambdas, now } = signals;
    const blamed = stall && blameForStall(lambdas, stall);
    if (!stall || !blamed || signals.loneBlockedGroup) return undefined;
    const { consumer, errors, share } = blamed;
    const episode = signals.errors.find((candidate) => candidate.consumer === consumer);
    if (episode?.areTimeouts || (stall.gradual && (queue.fifo || (episode?.messagesPerError ?? 0) >= 1.5)))
      return undefined;

    const period = { sinceAt: stall.sinceAt, now };
    const ongoing = stall.state === 'ongoing';
    return {
      ...courseOf(stall, 'critical'),
      // A paused function no longer fails: the pause is the finding.
      ...(!consumer.enabled && { endedAt: stall.untilAt }),
      confidence: consumer.shared ? 'likely' : 'confirmed',
      deadline: firstExpiry(signals),
      symptom: `${plural(stall.received, 'delivery', 'deliveries')} ended in ${plural(stall.deleted, 'delete')}.${noneSince(stall, now)}`,
      rootCause: consumer.shared
        ? `${consumer.name} failed ${plural(errors, 'time')}, enough to account for this queue's messages. It has other triggers too.`
        : `${percent(share)} of the invocations of ${consumer.name} ${ongoing ? 'fail' : 'failed'}.`,
      evidence: {
        errors: [errors, 'count'],
        errorShare: [share, 'share'],
        received: [stall.received, 'messages'],
        deleted: [stall.deleted, 'messages'],
      },
      confirm: [tailLogs(consumer, period), showFunctionMetric('The failed invocations:', consumer, 'errors', period)],
      fix: [
        ongoing && pauseTrigger(signals, consumer),
        ongoing && {
          ...resume(queue, consumer, lambdas.length > 1),
          text: `Roll back or fix ${consumer.name}, then resume.`,
        },
        redriveBack(signals, 'Then send the dead letters back.') ??
          (!ongoing && note('Find the cause in the logs, so that it does not come back.')),
      ],
    };
  },
});
