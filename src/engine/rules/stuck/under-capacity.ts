import { duration } from '../../../output/durations.ts';
import { amount, count, perMinute } from '../../../output/words.ts';
import { showQueueMetric } from '../../../steps/look.ts';
import { flowsAreCalm } from '../../screens/flows.ts';
import { capacityFactor, type Growth } from '../../signals/backlog.ts';
import { firstExpiry, logsOfConsumers, note } from '../common.ts';
import { defineRule } from '../rule.ts';

function whatChanged({ sentPerMinute, deletedPerMinute, usualSentPerMinute: usual }: Growth): string {
  if (usual === undefined) return 'It has been so for as far back as the data goes.';
  const rose = sentPerMinute > 1.25 * usual;
  const slowed = deletedPerMinute < 0.8 * usual;
  if (!rose && !slowed) return `Little has changed from ${perMinute(usual)}: there was no room to spare.`;
  return `${rose ? 'Arrivals rose' : ''}${rose && slowed ? ' and the' : rose ? '' : 'The'}${slowed ? ' consumer slowed' : ''} from ${perMinute(usual)}.`;
}

export const underCapacity = defineRule({
  id: 'under-capacity',
  category: 'stuck',
  effect: 'The backlog is growing',
  cause: 'messages arrive faster than they are processed',
  sign: 'A warning: deletes go on, but arrivals have outrun them for a quarter of an hour or more.',
  notThis: 'A burst that is draining, though its age still rises; a delay queue; a sawtooth that has drained before.',
  confirm: 'sends against deletes',
  fix: 'more consumers, or faster ones',
  needs: ['hours', 'backlog', 'age', 'polling', 'isParked', 'neglected'],
  uses: ['consumers', 'expiry'],
  screens: [flowsAreCalm],
  clues: ['count', 'cap', 'batching', 'code', 'configuration', 'deployment'],
  onRedrive: 'note',
  explains: ['too-old', 'retention-expiry'],
  yieldsTo: [
    'no-consumer',
    'mapping-not-polling',
    'fifo-group-blocked',
    'held-in-flight',
    'function-failing',
    'received-not-deleted',
  ],

  evaluate(signals) {
    const { queue, backlog, age, polling, isParked, neglected, now } = signals;
    const { growth } = backlog;
    // Between the runs of a scheduled consumer a backlog is meant to grow, as long as each run clears it.
    const awaitsItsRun = age.seconds < 2.5 * (polling.pauseSeconds ?? 0);
    if (!growth || isParked || awaitsItsRun || (neglected && queue.inFlight === 0)) return undefined;
    const factor = capacityFactor(growth, queue.waiting);
    return {
      severity: 'warning',
      confidence: 'confirmed',
      sinceAt: growth.sinceAt,
      deadline: firstExpiry(signals),
      symptom: `${count(queue.waiting)} messages wait, the oldest for ${duration(age.seconds)}${growth.perMinute > 0 ? `, and that grows by ${perMinute(growth.perMinute)}` : ''}.`,
      rootCause: `${perMinute(growth.sentPerMinute)} arrive, and ${perMinute(growth.deletedPerMinute)} are processed. ${whatChanged(growth)}`,
      evidence: {
        sent: [growth.sentPerMinute, 'per-minute'],
        deleted: [growth.deletedPerMinute, 'per-minute'],
        usualSent: [growth.usualSentPerMinute, 'per-minute'],
        waiting: [queue.waiting, 'messages'],
      },
      confirm: [
        showQueueMetric('The backlog:', queue, 'waiting', { sinceAt: growth.sinceAt, now }),
        ...logsOfConsumers(signals, growth.sinceAt, 'Whether the function has got slower:'),
      ],
      fix: [
        note(
          `Add capacity: ${amount(Math.max(1.1, growth.sentPerMinute / growth.deletedPerMinute))} times today's keeps up, and ${amount(factor)} times clears the backlog in an hour.`,
        ),
        note('If a dependency has got slow, fix that first: more consumers would only load it more.'),
      ],
    };
  },
});
