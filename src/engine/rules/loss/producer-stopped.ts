import { duration } from '../../../output/durations.ts';
import { perMinute } from '../../../output/words.ts';
import { showQueueMetric, whoCalled } from '../../../steps/look.ts';
import { producerIsCalm } from '../../screens/producer.ts';
import { note } from '../common.ts';
import { defineRule } from '../rule.ts';

export const producerStopped = defineRule({
  id: 'producer-stopped',
  category: 'loss',
  effect: 'No messages arrive',
  cause: 'the producer has gone silent',
  sign: 'A warning: steady sends fell to zero, at an hour that had sends on every day of the past week, or just as the queue was changed. With too little history it is advice.',
  notThis: 'The usual quiet hours.',
  confirm: 'NumberOfMessagesSent',
  fix: "look upstream: the subscription, the queue's policy and key",
  needs: ['counters', 'hours', 'stop', 'role'],
  screens: [producerIsCalm],
  clues: ['access', 'connection', 'routing', 'key'],

  evaluate({ queue, role, stop, now }) {
    if (!stop || role !== 'work') return undefined;
    const { sinceAt, sign } = stop;
    const rootCause = {
      'usually-busy':
        'This time of day had sends on each of the last seven days, so the fault is upstream of the queue.',
      'queue-changed':
        'Sends stopped just as the queue was changed, so its policy or key may now turn the producer away.',
      unknown: 'It may be a quiet hour: there is less than a week of history to tell.',
    };
    return {
      severity: sign ? 'warning' : 'advice',
      confidence: sign ? 'likely' : 'possible',
      affectsMessages: true,
      sinceAt,
      symptom: `Nothing has been sent for ${duration(now - sinceAt)}, after a steady ${perMinute(stop.earlierPerMinute)}.`,
      rootCause: rootCause[sign ?? 'unknown'],
      evidence: { earlierSent: [stop.earlierPerMinute, 'per-minute'], silence: [now - sinceAt, 'seconds'] },
      confirm: [
        showQueueMetric('Sends stopped:', queue, 'sent', { sinceAt, now }),
        sign === 'queue-changed'
          ? whoCalled('What was changed:', 'SetQueueAttributes', queue.modifiedAt ?? sinceAt)
          : undefined,
      ],
      fix: [note("Look upstream: the producer's log, its subscription or rule, and this queue's policy and key.")],
    };
  },
});
