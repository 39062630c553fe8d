import { list } from '../../../output/words.ts';
import type { Shortfall } from '../../signals/upstream/shortfalls.ts';
import type { Observation, Severity } from '../rule.ts';

/** More names than this would not fit a line. */
const MAX_NAMED = 3;

/** What a lost producer leads to. */
export const SILENCE_EFFECTS = ['producer-stopped', 'producer-blocked'] as const;

export function labelsOf(found: readonly Pick<Shortfall, 'feed'>[]): string {
  const labels = found.map(({ feed }) => feed.label);
  const more = labels.length - MAX_NAMED;
  return list(more > 0 ? [...labels.slice(0, MAX_NAMED), `${more} more`] : labels);
}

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
