import { plural } from '../../../output/words.ts';
import { LOG_RECEIVE_COUNT, showQueueMetric } from '../../../steps/look.ts';
import { flowsAreCalm } from '../../screens/flows.ts';
import { blameForStall } from '../../signals/stalls.ts';
import { courseOf, firstExpiry, logsOfConsumers, noneSince, note, pauseTrigger, redriveBack } from '../common.ts';
import { defineRule, FAILURE_EFFECTS } from '../rule.ts';

export const receivedNotDeleted = defineRule({
  id: 'received-not-deleted',
  category: 'duplicates',
  effect: 'The same messages come back again and again',
  cause: 'the consumer receives and never deletes',
  sign: 'Critical: receives go on, deletes are about zero against sends, and no Lambda error accounts for it.',
  notThis: 'Long jobs on a quiet queue, a blocked FIFO group, or back-pressure that still works the queue down.',
  confirm: "NumberOfMessagesDeleted; the consumer's log",
  fix: 'the failure, the missing delete call, or sqs:DeleteMessage',
  topics: ['lifecycle'],
  needs: ['stall', 'isParked', 'neglected'],
  uses: ['lambdas', 'consumers', 'throttling', 'deadLetters', 'expiry'],
  screens: [flowsAreCalm],
  clues: ['errors', 'code', 'configuration', 'deployment', 'access', 'role'],
  onRedrive: 'consumer-failing',
  explains: FAILURE_EFFECTS,
  yieldsTo: [
    'recursion-stopped',
    'function-throttled',
    'redrive-bouncing',
    'function-timing-out',
    'function-failing',
    'whole-batch-retry',
    'fifo-group-blocked',
  ],

  evaluate(signals) {
    const { stall, queue, lambdas = [], throttling, isParked, now } = signals;
    if (!stall || isParked || signals.neglected || blameForStall(lambdas, stall)) return undefined;
    if (stall.state === 'over' && throttling && throttling.untilAt > (stall.sinceAt ?? 0)) return undefined;
    const consumer = lambdas.find(({ enabled }) => enabled);
    const rootCause = consumer
      ? `${consumer.name} ${consumer.minutes.length > 0 ? 'raises no errors to match, so it' : 'fails, or'} reports every item as failed, or its role lacks sqs:DeleteMessage.`
      : `Every message fails, or the consumer makes no delete call, or it lacks sqs:DeleteMessage${queue.fifo ? ', or the work outlasts the visibility timeout' : ''}.`;
    return {
      ...courseOf(stall, 'critical'),
      confidence: 'likely',
      deadline: firstExpiry(signals),
      symptom: `${plural(stall.received, 'delivery', 'deliveries')} ended in ${plural(stall.deleted, 'delete')}.${noneSince(stall, now)}`,
      rootCause,
      evidence: {
        sent: [stall.sent, 'messages'],
        received: [stall.received, 'messages'],
        deleted: [stall.deleted, 'messages'],
      },
      confirm: [
        showQueueMetric('Deletes stopped:', queue, 'deleted', { sinceAt: stall.sinceAt, now }),
        ...logsOfConsumers(signals, stall.sinceAt),
        LOG_RECEIVE_COUNT,
      ],
      fix: [
        consumer ? pauseTrigger(signals, consumer) : note('Stop the consumer if its work must not be repeated.'),
        note(
          'Look in its log for exceptions, or for AccessDenied on DeleteMessage. If the work succeeds, it is being done again on each delivery.',
        ),
        redriveBack(signals),
      ],
    };
  },
});
