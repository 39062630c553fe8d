import { duration } from '../../../output/durations.ts';
import { perMinute, plural } from '../../../output/words.ts';
import type { Service } from '../../signals/services.ts';
import { BACKLOG_EFFECTS, type Confidence, type Given } from '../rule.ts';

/** What a consumer that is down leads to. */
export const OUTAGE_EFFECTS = [...BACKLOG_EFFECTS, 'no-consumer'] as const;

/** A service that only mentions the queue may be its producer. */
export const confidenceIn = ({ tie }: Service): Confidence => (tie === 'environment' ? 'likely' : 'confirmed');

/** How a queue shows that its consumer is down or short. Absent while it keeps up. */
export function harmOf({ queue, neglected, backlog }: Given<'neglected' | 'backlog'>) {
  const waiting = plural(queue.waiting, 'message waits', 'messages wait');
  const { growth } = backlog;
  if (neglected)
    return { sinceAt: neglected.sinceAt, symptom: `${waiting}, with no receive for ${duration(neglected.seconds)}.` };
  return (
    growth && { sinceAt: growth.sinceAt, symptom: `${waiting}, and that grows by ${perMinute(growth.perMinute)}.` }
  );
}
