import { count, percent, plural } from '../../../output/words.ts';
import { ADVISED_RESERVE, setMaximumConcurrency, setReservedConcurrency } from '../../../steps/lambda.ts';
import { showFunctionMetric, tailLogs } from '../../../steps/look.ts';
import { ADVISED_RECEIVES, setRedrivePolicy } from '../../../steps/queue.ts';
import { flowsAreCalm } from '../../screens/flows.ts';
import { noZeroReserve } from '../../screens/settings.ts';
import type { Lambda } from '../../signals/lambdas.ts';
import { peak } from '../../stats/series.ts';
import { courseOf, firstExpiry, noneSince, note, pauseTrigger, redriveBack } from '../common.ts';
import type { Given } from '../rule.ts';
import { defineRule, FAILURE_EFFECTS, type Observation } from '../rule.ts';

const NEEDS = ['lambdas', 'enabledLambdas', 'functions'] as const;
const USES = ['throttling', 'flows', 'deadLetters', 'expiry'] as const;
type Signals = Given<(typeof NEEDS)[number], (typeof USES)[number]>;

/** The least that Lambda allows on a mapping. */
const MIN_CAP = 2;

/** A mapping's cap makes messages wait in the queue, where a throttle spends one of their receives. */
function fitConcurrency({ queue }: Signals, consumer: Lambda): Observation['fix'] {
  const reserved = consumer.function?.reservedConcurrency;
  const room = (reserved ?? peak(consumer.minutes.slice(-60), 'concurrency')) - consumer.otherCaps;
  const cap = Math.min(1000, consumer.maximumConcurrency ?? Infinity, Math.max(MIN_CAP, Math.floor(room)));
  const needed = Math.max(cap + consumer.otherCaps, reserved ? 0 : ADVISED_RESERVE);
  return [
    reserved === 1 &&
      note('The steps below run two at once. If one at a time is a must, use a FIFO queue with one group instead.'),
    consumer.maximumPollers !== undefined
      ? note("Lower the mapping's maximum pollers: provisioned mode takes no maximum concurrency.")
      : cap !== consumer.maximumConcurrency && setMaximumConcurrency(consumer, cap),
    (reserved ?? 0) < needed && setReservedConcurrency(consumer, needed),
    queue.redrive &&
      queue.redrive.maxReceives < ADVISED_RECEIVES &&
      setRedrivePolicy(queue, queue.redrive.dlqArn, ADVISED_RECEIVES),
  ];
}

function reservedZero(signals: Signals, consumer: Lambda): Observation {
  const { queue, flows, throttling, now } = signals;
  const traffic = queue.depth > 0 || Boolean(flows?.sent || flows?.received);
  const sinceAt = throttling?.sinceAt;
  const earlier = Math.ceil(peak(consumer.minutes, 'concurrency'));
  return {
    severity: traffic ? 'critical' : 'advice',
    confidence: 'confirmed',
    headline: {
      effect: `Messages ${traffic ? 'are not being' : 'would not be'} processed`,
      cause: "the function's reserved concurrency is 0",
    },
    sinceAt,
    deadline: firstExpiry(signals),
    symptom: `Every invocation is throttled${queue.redrive ? ', and each try spends a receive, so good messages go to the DLQ' : ''}.`,
    rootCause: `${consumer.name} has a reserved concurrency of 0. Someone may have done that to stop it.`,
    evidence: { reservedConcurrency: [0, 'count'] },
    confirm: [
      { text: 'The reservation:', aws: ['lambda', 'get-function-concurrency', '--function-name', consumer.name] },
      tailLogs(consumer, { sinceAt: sinceAt && sinceAt - 900, now }, 'Its last invocations may say why:'),
    ],
    fix: [
      traffic && {
        ...pauseTrigger(signals, consumer),
        text: 'If it is meant to be stopped, pause the trigger, which spends no receives.',
      },
      setReservedConcurrency(
        consumer,
        Math.max(ADVISED_RESERVE, earlier, (consumer.maximumConcurrency ?? 0) + consumer.otherCaps),
      ),
      redriveBack(signals),
    ],
  };
}

export const functionThrottled = defineRule({
  id: 'function-throttled',
  category: 'stuck',
  effect: 'Good messages fail without an error',
  cause: 'the function is throttled',
  sign: 'A warning: throttles persist, or have dead-lettered good messages, even in one burst. Critical at a reserved concurrency of 0 with traffic.',
  notThis: 'A brief burst that retries absorbed.',
  confirm: 'Lambda Throttles',
  fix: 'cap the mapping, reserve at least that much, redrive',
  needs: NEEDS,
  uses: USES,
  screens: [flowsAreCalm, noZeroReserve],
  clues: ['reserve', 'cap'],
  onRedrive: 'consumer-throttled',
  explains: FAILURE_EFFECTS,

  evaluate(signals) {
    const { throttling, enabledLambdas, now } = signals;
    const stopped = enabledLambdas.find((consumer) => consumer.function?.reservedConcurrency === 0);
    if (stopped) return reservedZero(signals, stopped);
    if (!throttling || !(throttling.persists || throttling.deadLettered > 0)) return undefined;

    const { consumer, deadLettered, persists } = throttling;
    const reserved = consumer.function?.reservedConcurrency;
    const period = { sinceAt: throttling.sinceAt, now };
    const dead = deadLettered > 0 ? `, and about ${plural(deadLettered, 'good message')} went to the DLQ` : '';
    return {
      ...courseOf(throttling, 'warning'),
      // The dead letters of a burst are still waiting after it has passed.
      endedAt: undefined,
      confidence: consumer.shared || !persists ? 'likely' : 'confirmed',
      symptom: `${percent(throttling.share)} of attempts ${persists ? 'are' : 'were'} throttled${dead}.${noneSince(throttling, now)}`,
      rootCause:
        reserved === undefined
          ? `${consumer.name} has no reserved concurrency, and the account's has run out. Each throttled batch spends a receive.`
          : `The mapping polls for more than the ${count(reserved)} at a time that ${consumer.name} has reserved. Each throttled batch spends a receive.`,
      evidence: {
        throttles: [throttling.count, 'count'],
        reservedConcurrency: [reserved, 'count'],
        deadLettered: [deadLettered, 'messages'],
      },
      confirm: [
        showFunctionMetric('The throttles:', consumer, 'throttles', period),
        tailLogs(consumer, period, 'A throttle leaves no line in the logs:'),
      ],
      fix: [...fitConcurrency(signals, consumer), redriveBack(signals)],
    };
  },
});
