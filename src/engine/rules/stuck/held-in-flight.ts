import { duration, MINUTE } from '../../../output/durations.ts';
import { plural } from '../../../output/words.ts';
import { showQueueMetric } from '../../../steps/look.ts';
import { explain } from '../../../steps/messages.ts';
import { MOST_VISIBILITY_SECONDS } from '../../../steps/queue.ts';
import { flowsAreCalm } from '../../screens/flows.ts';
import { note, when } from '../common.ts';
import { defineRule } from '../rule.ts';

export const heldInFlight = defineRule({
  id: 'held-in-flight',
  category: 'stuck',
  effect: 'Some messages are stuck in flight',
  cause: 'a consumer took work and never finished',
  sign: 'A warning: in flight stepped up and stays there, with no repeats, while the age climbs far past its usual level.',
  notThis: 'Long jobs that are usual here, or one message that awaits a retry.',
  confirm: 'the step in ApproximateNumberOfMessagesNotVisible',
  fix: 'wait for their timeout; then a shorter one, with a heartbeat',
  topics: ['lifecycle', 'heartbeat'],
  needs: ['hold', 'age', 'hours', 'isParked'],
  screens: [flowsAreCalm],
  clues: ['errors', 'deployment', 'count', 'visibility'],
  explains: ['in-flight-limit', 'too-old', 'retention-expiry'],
  yieldsTo: [
    'no-consumer',
    'mapping-disabled',
    'mapping-not-polling',
    'function-failing',
    'function-timing-out',
    'function-throttled',
    'whole-batch-retry',
    'received-not-deleted',
    'fifo-group-blocked',
    'poison-loop',
  ],

  evaluate({ hold, queue, age, preferences, isParked, now }) {
    if (!hold || isParked || age.seconds <= (preferences.processingSeconds ?? 0)) return undefined;
    const byTimeout = hold.sinceAt + queue.visibilitySeconds > now - 5 * MINUTE;
    // No timeout, however it is extended, hides a message for longer than the most that can be set.
    const returnAt = Math.max(now, hold.sinceAt + (byTimeout ? queue.visibilitySeconds : MOST_VISIBILITY_SECONDS));
    return {
      severity: 'warning',
      confidence: 'likely',
      sinceAt: hold.sinceAt,
      deadline: {
        at: returnAt,
        text: `They start to return ${when(returnAt, now)}${byTimeout ? '' : ' at the latest'}.`,
      },
      symptom: `About ${plural(hold.messages, 'message has', 'messages have')} been in flight for up to ${duration(age.seconds)}${queue.fifo ? ', locking their groups' : ''}.`,
      rootCause: byTimeout
        ? `A consumer crashed, hung or failed while it held them, and the visibility timeout is ${duration(queue.visibilitySeconds)}.`
        : `The queue's timeout of ${duration(queue.visibilitySeconds)} has passed, so a consumer set a longer one, or is stuck with its heartbeat running.`,
      evidence: {
        held: [hold.messages, 'messages'],
        age: [age.seconds, 'seconds'],
        usualAge: [age.usualSeconds, 'seconds'],
      },
      confirm: [showQueueMetric('The step up:', queue, 'inFlight', { sinceAt: hold.sinceAt, now })],
      fix: [
        note(
          "Only their receiver can free them sooner; lowering the queue's timeout does not. Restart any worker that hangs.",
        ),
        explain('For next time, use a short timeout with a heartbeat.', 'heartbeat'),
      ],
    };
  },
});
