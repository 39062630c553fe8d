import { RULES } from '../../engine/rules/index.ts';
import type { Category, Rule } from '../../engine/rules/rule.ts';
import { UserError } from '../../output/errors.ts';
import { didYouMean } from '../../output/suggest.ts';
import { ERRORS, type KnownError } from './errors.ts';
import { TOPICS, type Topic } from './topics.ts';

export const CATEGORIES: Record<Category, string> = {
  duplicates: 'Duplicates',
  stuck: 'Stuck',
  'dead-letters': 'Dead letters',
  loss: 'Loss',
  fifo: 'FIFO',
  hygiene: 'Hygiene',
};

export const rulesByCategory = (): [title: string, rules: Rule[]][] =>
  Object.entries(CATEGORIES).map(([id, title]) => [title, RULES.filter(({ category }) => category === id)]);

export type Entry =
  | { kind: 'rule'; rule: Rule }
  | { kind: 'topic'; topic: Topic }
  | { kind: 'error'; error: KnownError }
  | { kind: 'table'; rules: readonly Rule[] };

/** A rule, a topic, a category, or an error anywhere in a pasted line. With no text, the master table. */
export function lookUp(text: string): Entry {
  const id = text
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, '-');
  if (id === '') return { kind: 'table', rules: RULES };
  const rule = RULES.find((candidate) => candidate.id === id);
  if (rule) return { kind: 'rule', rule };
  const topic = TOPICS.find((candidate) => candidate.id === id);
  if (topic) return { kind: 'topic', topic };
  if (Object.hasOwn(CATEGORIES, id)) return { kind: 'table', rules: RULES.filter(({ category }) => category === id) };
  const line = text.replace(/\s+/g, ' ');
  const error =
    ERRORS.find((candidate) => candidate.id.toLowerCase() === id) ?? ERRORS.find(({ pattern }) => pattern.test(line));
  if (error) return { kind: 'error', error };

  const ids = [...RULES, ...TOPICS, ...ERRORS].map((entry) => entry.id);
  throw new UserError(
    `No rule, topic or error matches "${line.trim().slice(0, 80)}".`,
    didYouMean(id.slice(0, 80), ids) ?? 'Run "sqs-triage explain" for the list.',
  );
}
