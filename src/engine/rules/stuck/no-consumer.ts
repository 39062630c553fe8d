import { duration, MINUTE } from '../../../output/durations.ts';
import { plural } from '../../../output/words.ts';
import { showQueueMetric } from '../../../steps/look.ts';
import { flowsAreCalm } from '../../screens/flows.ts';
import { workSeconds } from '../../signals/deliveries.ts';
import { between } from '../../stats/series.ts';
import { firstExpiry, note } from '../common.ts';
import type { Given } from '../rule.ts';
import { BACKLOG_EFFECTS, defineRule, type Observation } from '../rule.ts';

const NEEDS = ['minutes', 'hours', 'neglected', 'polling', 'age', 'isParked'] as const;
const USES = ['enabledLambdas', 'expiry'] as const;
type Signals = Given<(typeof NEEDS)[number], (typeof USES)[number]>;

/** With messages in flight, the workers may all be busy. They are not, if they have taken this many times too long. */
const WEDGED_FACTOR = 20;

function workersAreBusy(signals: Signals, silence: { sinceAt: number | undefined; seconds: number }): boolean {
  const { queue, minutes, age, preferences } = signals;
  if (queue.inFlight === 0) return false;
  const usualSeconds = preferences.processingSeconds ?? workSeconds(signals, between(minutes, 0, silence.sinceAt ?? 0));
  if (usualSeconds === undefined || silence.seconds < WEDGED_FACTOR * usualSeconds || age.isUsualPeak) return true;
  // In flight past the timeout with no new receive takes a live heartbeat.
  const heartbeat = silence.seconds > queue.visibilitySeconds + 2 * MINUTE;
  return heartbeat ? silence.seconds < 30 * MINUTE || queue.waiting < 100 : silence.seconds < 5 * MINUTE;
}

function pastOutage({ polling: { outage, silence }, queue, isParked, now }: Signals): Observation | undefined {
  if (!outage || silence || isParked) return undefined;
  return {
    severity: 'advice',
    confidence: 'confirmed',
    sinceAt: outage.sinceAt,
    endedAt: outage.untilAt,
    symptom: `Messages waited for ${duration(outage.untilAt - outage.sinceAt)} with no receive.`,
    rootCause: 'Nothing polled the queue. It is being polled again.',
    confirm: [showQueueMetric('The gap in receives:', queue, 'received', { sinceAt: outage.sinceAt, now })],
    fix: [note('Find out why the consumer stopped, and alarm on the age of the oldest message.')],
  };
}

export const noConsumer = defineRule({
  id: 'no-consumer',
  category: 'stuck',
  effect: 'Messages are not being processed',
  cause: 'nothing polls the queue',
  sign: 'Critical: messages wait, and there are no receives, empty or not.',
  notThis: 'A consumer on a schedule that is not overdue, workers that are all busy on long jobs, or a DLQ.',
  confirm: 'NumberOfEmptyReceives and receives, both zero',
  fix: 'restart the consumer; check its access',
  topics: ['lifecycle'],
  needs: NEEDS,
  uses: USES,
  screens: [flowsAreCalm],
  clues: ['errors', 'enabled', 'count', 'deployment', 'pipe', 'access', 'key'],
  onRedrive: 'consumer-gone',
  explains: BACKLOG_EFFECTS,
  yieldsTo: ['mapping-disabled', 'mapping-not-polling', 'function-throttled'],

  evaluate(signals) {
    const { neglected: silence, queue, polling, enabledLambdas = [], now } = signals;
    if (!silence) return pastOutage(signals);
    if (enabledLambdas.length > 0 || workersAreBusy(signals, silence)) return undefined;
    const overdue =
      polling.pauseSeconds === undefined
        ? ''
        : ` It usually pauses for ${duration(polling.pauseSeconds)}, so a run is overdue.`;
    return {
      severity: 'critical',
      confidence: queue.inFlight > 0 || silence.sinceAt === undefined || overdue ? 'likely' : 'confirmed',
      sinceAt: silence.sinceAt,
      deadline: firstExpiry(signals),
      symptom: `${plural(queue.waiting, 'message waits', 'messages wait')}, the oldest for ${duration(signals.age.seconds)}.`,
      rootCause: `There has been no receive, not even an empty one, for ${silence.sinceAt === undefined ? 'at least ' : ''}${duration(silence.seconds)}.${overdue}`,
      evidence: {
        waiting: [queue.waiting, 'messages'],
        silence: [silence.seconds, 'seconds'],
        usualPause: [polling.pauseSeconds, 'seconds'],
      },
      confirm: [showQueueMetric('Receives stopped:', queue, 'received', { sinceAt: silence.sinceAt, now })],
      fix: [
        note('Restart the consumer. It may be up but wedged, or polling another queue.'),
        note(`Look in its log for AccessDenied on sqs:ReceiveMessage${queue.kmsKeyId ? ' or kms:Decrypt' : ''}.`),
      ],
    };
  },
});
