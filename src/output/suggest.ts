import { distance } from 'fastest-levenshtein';
import { list } from './words.ts';

const MAX_SUGGESTIONS = 3;

/** The candidates that `typed` may have been meant as: another letter case, a typo, or a part of a longer name. */
export function nearMatches(typed: string, candidates: readonly string[]): string[] {
  const fold = (text: string) => text.toLowerCase().replace(/\.fifo$/, '');
  const wanted = fold(typed);
  const allowed = Math.max(2, Math.floor(wanted.length / 5));
  return candidates
    .map((candidate) => ({ candidate, edits: distance(wanted, fold(candidate)) }))
    .filter(({ candidate, edits }) => edits <= allowed || (wanted.length >= 4 && fold(candidate).includes(wanted)))
    .sort((a, b) => a.edits - b.edits)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ candidate }) => candidate);
}

/** The near matches as a question; absent if there are none. */
export function didYouMean(typed: string, candidates: readonly string[]): string | undefined {
  const near = nearMatches(typed, candidates);
  return near.length > 0 ? `Did you mean ${list(near, 'or')}?` : undefined;
}
