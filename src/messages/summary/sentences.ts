import { count, list, plural } from '../../output/words.ts';
import { byTelling, type Fact, isCause } from './fact.ts';
import type { Kind } from './kinds.ts';

/** More than these make a sentence too long to take in. */
const MAX_NAMED = { content: 4, context: 2, hidden: 4 };
/** A field with more values than this is ordinary variety, unless most messages have one of them. */
const MAX_FEW_VALUES = 6;

const isContext = ({ kind }: Fact) => kind === 'context';
/** That a field is there says nothing by itself, and the times of sending have a line of their own. */
const isWorthSaying = ({ kind, field }: Fact) => kind !== 'type' && field !== 'sentAt';

/** What every message of the sample has in common, if any of it could tell why they failed. */
export function sharedSentence(facts: Fact[], size: number): string | undefined {
  const shared = facts.filter((fact) => fact.members.length === size && isWorthSaying(fact)).sort(byTelling);
  const telling = shared.filter((fact) => !isContext(fact) && fact.kind !== 'hidden');
  return telling.length > 0 ? sentence(size, size, [...telling, ...shared.filter(isContext)], '') : undefined;
}

export function kindSentence({ members, marks, shared }: Kind, size: number): string {
  const alone = members.length === size;
  const particular = shared.filter((fact) => isWorthSaying(fact) && (alone || fact.members.length < size));
  const isOwn = (fact: Fact) => fact.members.length === members.length;
  const extras = particular.filter(
    (fact) => isContext(fact) || fact.kind === 'name' || (marks[0]?.kind !== 'odd' && (isOwn(fact) || isCause(fact))),
  );
  const facts = [...marks, ...extras].sort(byTelling);
  // With nothing else to say, it is worth knowing that they agree on something.
  const hasMore = facts.some((fact) => !isContext(fact) && fact.kind !== 'hidden');
  const rest = marks.length > 0 ? 'are alike in one way' : 'are none of the others';
  return sentence(
    members.length,
    size,
    facts.filter(({ kind }) => kind !== 'hidden' || !hasMore),
    alone ? 'have nothing in common that looks like a fault' : rest,
  );
}

/** With no full stop: "182 of 200 have `sku: null`, all from orders". */
function sentence(messages: number, size: number, facts: Fact[], otherwise: string): string {
  const one = messages === 1;
  const textsOf = (test: (fact: Fact) => boolean) => facts.filter(test).map(({ text }) => text);
  const [reason] = textsOf(({ kind }) => kind === 'reason');
  const hidden = textsOf(({ kind }) => kind === 'hidden').slice(0, MAX_NAMED.hidden);
  const content = [
    ...textsOf(({ kind }) => !['reason', 'hidden', 'context'].includes(kind)).slice(0, MAX_NAMED.content),
    ...(hidden.length > 0 ? [`have the same ${list(hidden.map(quoted))}`] : []),
  ];
  const had = content.filter((text) => text.startsWith('have ')).map((text) => text.slice('have '.length));
  const clauses = [
    ...content.filter((text) => !text.startsWith('have ')),
    ...(had.length > 0 ? [`have ${list(had)}`] : []),
  ];
  const singular = (text: string) =>
    text
      .replace(/^have/, 'has')
      .replace(/^are/, 'is')
      .replace(/^point/, 'points')
      .replace(/^carry/, 'carries');
  const said = list(
    (content.length > 0 || reason ? clauses : [otherwise]).map((text) => (one ? singular(text) : text)),
  );
  const context = list(textsOf(isContext).slice(0, MAX_NAMED.context));
  const opening = `${count(messages)} of ${count(size)}`;
  const from = context && `, ${one ? '' : 'all '}${context}`;
  if (!reason) return `${opening} ${said}${from}`;
  const more = said ? `${said}${from}` : context && `came ${context}`;
  return `${opening} ${reason}${more && `. ${one ? 'It' : 'They'} ${more}`}`;
}

const quoted = (name: string) => `\`${name}\``;

/** A field whose values are counted and not shown. */
export interface Counted {
  /** As `--by` takes it. */
  field: string;
  /** Those that five or more messages share. */
  values: number;
  /** How many messages have the commonest. */
  commonest: number;
  text: string;
}

/** The fields with hidden values on which messages agree, the most alike first. */
export function countedFields(facts: Fact[], size: number): Counted[] {
  const hidden = facts.filter(({ kind }) => kind === 'hidden');
  return [...new Set(hidden.map(({ text }) => text))]
    .flatMap((field) => {
      const sizes = hidden.filter(({ text }) => text === field).map(({ members }) => members.length);
      const [values, commonest] = [sizes.length, Math.max(...sizes)];
      const areFew = values <= MAX_FEW_VALUES && sizes.reduce((sum, some) => sum + some) === size;
      if (!areFew && commonest <= size / 2) return [];
      const how =
        commonest === size ? 'the same in all' : areFew ? plural(values, 'value') : `the same in ${count(commonest)}`;
      return [{ field, values, commonest, text: `${quoted(field)} (${how})` }];
    })
    .sort((a, b) => b.commonest - a.commonest)
    .slice(0, MAX_NAMED.hidden + 2);
}
