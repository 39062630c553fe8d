import { clockTime } from '../../../output/durations.ts';
import { count, percent, perMinute } from '../../../output/words.ts';
import { showQueueMetric } from '../../../steps/look.ts';
import { diagnoseQueue, peek } from '../../../steps/messages.ts';
import { flowsAreCalm } from '../../screens/flows.ts';
import { dlqIsEmpty } from '../../screens/settings.ts';
import { isMost } from '../../signals/failures.ts';
import { mean, ratio, sum } from '../../stats/series.ts';
import { deadLetterExpiry, logsOfConsumers, redriveBack } from '../common.ts';
import { defineRule, FAILING_GOOD_MESSAGES } from '../rule.ts';

export const poisonMessages = defineRule({
  id: 'poison-messages',
  category: 'dead-letters',
  effect: 'Messages are going to the DLQ',
  cause: 'bad messages fail every time',
  past: { effect: 'Messages went to the DLQ', cause: 'bad messages failed every time' },
  sign: 'A warning: messages are being dead-lettered now, while most succeed. Advice where the DLQ has a consumer that keeps up, and they have not risen.',
  notThis:
    'Good messages pushed there by throttling, timeouts, their batch or a short outage; the usual few that a job keeps taking out; a blip in the count; another source of a shared DLQ.',
  confirm: "the DLQ's depth; the consumer's log",
  fix: 'peek, fix the consumer or producer, redrive',
  needs: ['poison', 'deadLetters', 'isParked', 'neglected'],
  uses: ['consumers'],
  screens: [flowsAreCalm, dlqIsEmpty],
  clues: ['errors', 'code', 'configuration', 'deployment', 'redrive'],
  onRedrive: 'note',
  explains: ['dlq-expiry', 'too-old', 'fifo-group-blocked'],
  yieldsTo: [...FAILING_GOOD_MESSAGES, 'function-backing-off'],
  lingers: true,

  evaluate(signals) {
    const { poison, deadLetters, queue, now } = signals;
    const arrivals = deadLetters?.arrivals;
    if (!poison || !deadLetters || !arrivals || (signals.neglected && !signals.isParked)) return undefined;
    // A job that sends them back is part of how the queue retries.
    if (poison.isRoutine && deadLetters.hasJob && !signals.preferences.symptom) return undefined;
    const { dlq, sources } = deadLetters;
    const { sinceAt } = arrivals;
    const { untilAt } = poison;
    const gain = untilAt
      ? `. Nothing has failed since ${clockTime(untilAt, now)}`
      : `, and gains ${perMinute(arrivals.perMinute)}`;
    const seen = {
      recovering: untilAt !== undefined,
      severity: poison.isRoutine ? ('advice' as const) : ('warning' as const),
      affectsMessages: true,
      subject: dlq.name,
      sinceAt,
      deadline: deadLetterExpiry(signals),
      symptom: `${dlq.name} holds ${count(dlq.depth)}${gain}.`,
      confirm: [
        showQueueMetric('The DLQ fills:', dlq, 'waiting', { sinceAt, now }),
        ...logsOfConsumers(signals, sinceAt),
      ],
    };
    if (dlq.arn === queue.arn) {
      const [source] = sources;
      const mostFail =
        source !== undefined &&
        !isMost(
          sum(source.minutes.slice(-arrivals.minutes.length), 'deleted'),
          sum(source.minutes.slice(-arrivals.minutes.length), 'sent'),
        );
      const others = sources.length > 1 ? `Of its ${sources.length} sources, ` : '';
      return {
        ...seen,
        confidence: source && !mostFail ? 'likely' : 'possible',
        headline: {
          effect: untilAt ? 'Dead letters have arrived' : 'Dead letters are arriving',
          cause: `messages ${untilAt ? 'failed' : 'fail'} in ${source?.queue.name ?? 'a source'}`,
        },
        rootCause: source
          ? `${others}${source.queue.name} ${others ? 'best accounts for them. It ' : ''}has failed deliveries: ${perMinute(source.repeatsPerMinute)}. ${mostFail ? 'Most of its messages fail, so its consumer is the likelier fault.' : 'Most of its messages succeed.'}`
          : 'A source is dead-lettering them, and it could not be read.',
        evidence: { deadLettered: [arrivals.perMinute, 'per-minute'], inDlq: [dlq.depth, 'messages'] },
        fix: [
          source && diagnoseQueue('Find out why they fail there.', source.queue),
          peek(dlq),
          sources.length === 1 && redriveBack(signals),
        ],
      };
    }
    const share = Math.min(1, ratio(arrivals.perMinute, arrivals.perMinute + mean(arrivals.minutes, 'deleted')));
    return {
      ...seen,
      confidence: 'likely',
      rootCause: `About ${percent(share)} of messages ${untilAt ? 'failed' : 'fail'} on every delivery, and the rest ${untilAt ? 'succeeded' : 'succeed'}. So the fault is in what they hold.`,
      evidence: {
        deadLettered: [arrivals.perMinute, 'per-minute'],
        failingShare: [share, 'share'],
        inDlq: [dlq.depth, 'messages'],
      },
      fix: [peek(dlq), redriveBack(signals, 'Once the consumer or the producer is fixed, send them back.')],
    };
  },
});
