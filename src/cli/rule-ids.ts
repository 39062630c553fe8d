import { RULES } from '../rules/index.ts';
import { UserError } from '../text/errors.ts';
import { nearMatches } from '../text/suggest.ts';
import { list } from '../text/words.ts';

/** A rule's id as typed, in any letter case. A mistyped one must not quietly ignore nothing. */
export function ruleIdOf(typed: string): string {
  const id = typed.trim().toLowerCase();
  const ids = RULES.map((rule) => rule.id);
  if (ids.includes(id)) return id;
  const near = nearMatches(id, ids);
  throw new UserError(
    `There is no rule "${typed}".`,
    near.length > 0 ? `Did you mean ${list(near, 'or')}?` : 'Run "sqs-triage explain" for the list.',
  );
}
