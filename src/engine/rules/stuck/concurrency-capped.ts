import { count, perMinute } from '../../../output/words.ts';
import { setMaximumConcurrency, setReservedConcurrency } from '../../../steps/lambda.ts';
import { showFunctionMetric, tailLogs } from '../../../steps/look.ts';
import { flowsAreCalm } from '../../screens/flows.ts';
import { capacityFactor } from '../../signals/backlog.ts';
import { runsAtItsCap } from '../../signals/invocations.ts';
import { firstExpiry, note } from '../common.ts';
import { BACKLOG_EFFECTS, defineRule } from '../rule.ts';

const MAX_CAP = 1000;

export const concurrencyCapped = defineRule({
  id: 'concurrency-capped',
  category: 'stuck',
  effect: 'The backlog is growing',
  cause: "the mapping's maximum concurrency is too low",
  sign: "A warning: concurrency sits at the mapping's maximum while the backlog grows.",
  notThis: 'Running at the cap and keeping up.',
  confirm: 'ConcurrentExecutions flat at the cap',
  fix: 'raise the cap, if what it protects can take it',
  needs: ['hours', 'backlog', 'lambdas', 'function.concurrency'],
  uses: ['expiry'],
  screens: [flowsAreCalm],
  clues: ['cap', 'batching', 'code', 'configuration'],
  onRedrive: 'note',
  explains: BACKLOG_EFFECTS,
  yieldsTo: ['function-failing', 'fifo-group-blocked'],

  evaluate(signals) {
    const { queue, backlog, lambdas, now } = signals;
    const consumer = lambdas.find(runsAtItsCap);
    const cap = consumer?.maximumConcurrency;
    if (!consumer || cap === undefined || !backlog.growth) return undefined;
    const { sinceAt, perMinute: growth } = backlog.growth;
    const needed = Math.min(MAX_CAP, Math.ceil(cap * capacityFactor(backlog.growth, queue.waiting)));
    const reserved = consumer.function?.reservedConcurrency ?? Infinity;
    return {
      severity: 'warning',
      confidence: consumer.shared ? 'likely' : 'confirmed',
      sinceAt,
      deadline: firstExpiry(signals),
      symptom: `${count(queue.waiting)} messages wait, and that grows by ${perMinute(growth)}.`,
      rootCause: `${consumer.name} is held to ${cap} at a time. It takes ${needed} to clear the backlog in about an hour.`,
      evidence: {
        maximumConcurrency: [cap, 'count'],
        neededConcurrency: [needed, 'count'],
        growth: [growth, 'per-minute'],
      },
      confirm: [
        showFunctionMetric('Concurrency is flat at the cap:', consumer, 'concurrency', { sinceAt, now }),
        tailLogs(consumer, { sinceAt, now }, 'Whether it has got slower:'),
      ],
      fix: [
        note('First check what the cap protects, such as a database.'),
        reserved < needed + consumer.otherCaps && setReservedConcurrency(consumer, needed + consumer.otherCaps),
        needed > cap
          ? setMaximumConcurrency(consumer, needed)
          : note('The cap is at its most: remove it, or use larger batches.'),
      ],
    };
  },
});
