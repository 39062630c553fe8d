import { type Entry, lookUp } from '../explain/lookup.ts';
import { entryText } from '../explain/text.ts';
import type { Rule } from '../rules/rule.ts';
import { printableJson } from '../text/printable.ts';
import type { CommonOptions } from './options.ts';
import { print, screenOf } from './terminal.ts';

const ruleJson = ({ id, category, effect, cause, sign, notThis, confirm, fix, topics }: Rule) => ({
  id,
  category,
  symptom: effect,
  rootCause: cause,
  sign,
  notThis,
  confirm,
  fix,
  topics,
});

function entryJson(entry: Entry) {
  switch (entry.kind) {
    case 'table':
      return { rules: entry.rules.map(ruleJson) };
    case 'rule':
      return { rules: [ruleJson(entry.rule)] };
    case 'topic':
      return { topic: entry.topic };
    case 'error':
      return { awsError: { ...entry.error, pattern: undefined } };
  }
}

export async function run(words: string[], options: CommonOptions): Promise<number> {
  const entry = lookUp(words.join(' '));
  print(options.json ? printableJson({ schemaVersion: 1, ...entryJson(entry) }) : entryText(entry, screenOf(options)));
  return 0;
}
