import type { Shortfall } from '../../signals/upstream/shortfalls.ts';
import type { Observation, Severity } from '../rule.ts';

/** What a lost producer leads to. */
export const SILENCE_EFFECTS = ['producer-stopped', 'producer-blocked'] as const;

export const courseOf = (
  { sinceAt, endedAt, recovering }: Shortfall,
  severity: Severity,
): Pick<Observation, 'severity' | 'sinceAt' | 'endedAt' | 'recovering'> => ({
  severity: recovering ? 'warning' : severity,
  sinceAt,
  endedAt,
  recovering,
});

/** The first, and those that are as much in the present or the past as it is. */
export const alongside = (found: Shortfall[]): Shortfall[] =>
  found.filter(({ endedAt }) => (endedAt === undefined) === (found[0]?.endedAt === undefined));
