import { showFunctionMetric, tailLogs } from '../../../steps/look.ts';
import { flowsAreCalm } from '../../screens/flows.ts';
import { MIN_BATCH } from '../../signals/invocations.ts';
import { blameForStall } from '../../signals/stalls.ts';
import { courseOf, firstExpiry, noneSince, note, redriveBack, tense } from '../common.ts';
import { stopAndRepair } from '../fixes.ts';
import { defineRule, FAILURE_EFFECTS } from '../rule.ts';

export const functionFailing = defineRule({
  id: 'function-failing',
  category: 'stuck',
  effect: 'Messages are not being processed',
  cause: 'the function keeps failing',
  past: { effect: 'Messages were not being processed', cause: 'the function kept failing' },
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
    if (episode?.areTimeouts || (stall.gradual && (queue.fifo || (episode?.messagesPerError ?? 0) >= MIN_BATCH)))
      return undefined;

    const period = { sinceAt: stall.sinceAt, now };
    return {
      ...courseOf(stall, 'critical'),
      // A paused function no longer fails: the pause is the finding.
      ...(!consumer.enabled && { endedAt: stall.untilAt }),
      confidence: consumer.shared ? 'likely' : 'confirmed',
      deadline: firstExpiry(signals),
      symptom: `${stall.deleted === 0 ? 'Every' : 'Nearly every'} delivery ${tense(stall, 'fails', 'failed')}.${noneSince(stall, now)}`,
      rootCause: `${consumer.name} ${tense(stall, 'throws or crashes', 'threw or crashed')}. Its logs name the exception.`,
      evidence: {
        errors: [errors, 'count'],
        errorShare: [share, 'share'],
        received: [stall.received, 'messages'],
        deleted: [stall.deleted, 'messages'],
      },
      confirm: [
        tailLogs(consumer, period, 'The log:'),
        showFunctionMetric('The failed invocations:', consumer, 'errors', period),
      ],
      fix: [
        ...stopAndRepair(signals, consumer, stall, `Roll back or fix ${consumer.name}.`),
        redriveBack(signals, 'Send the dead letters back.') ??
          (!(stall.state === 'ongoing' && consumer.enabled) &&
            note('Find the cause in the logs, so that it does not come back.')),
      ],
    };
  },
});
