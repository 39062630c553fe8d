import { ERRORS } from '../../src/commands/explain/errors.ts';
import { rulesByCategory } from '../../src/commands/explain/lookup.ts';
import { TOPICS } from '../../src/commands/explain/topics.ts';
import { MEANINGS } from '../../src/engine/diagnosis/symptoms.ts';
import { fenced } from '../../src/output/markdown.ts';
import { sentence } from '../../src/output/words.ts';

const code = (id) => `\`${id}\``;
const cell = (text = '') => text.replace(/[*|$]/g, '\\$&');
const table = (head, rows) => [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');

const categoryBlocks = ([title, rules]) => [
  `## ${title}`,
  table(
    ['Rule', 'Symptom and root cause', 'Sign', 'Not this', 'Confirm', 'Fix'],
    rules.map(({ id, effect, cause, sign, notThis, confirm, fix }) => [
      code(id),
      ...[`${effect}: ${cause}.`, sign, notThis, confirm, fix].map(cell),
    ]),
  ),
];

const topicBlocks = ({ id, title, body, example }) => [
  `### ${code(id)}: ${title}`,
  ...body.map((block) =>
    typeof block === 'string' ? cell(block) : block.map((item) => `- ${cell(sentence(item))}`).join('\n'),
  ),
  ...(example ? [fenced(example.language, example.code.split('\n'))] : []),
];

export function playbookPage() {
  const blocks = [
    '# Playbook',
    '<!-- Generated from src/engine/rules and src/commands/explain by `npm run docs`. -->',
    'Every rule, topic and error that `sqs-triage explain` knows. [Diagnosis](diagnosis.md) says how the signs are measured, and how findings are ranked.',
    ...rulesByCategory().flatMap(categoryBlocks),
    '## Symptoms',
    table(
      ['`--symptom`', 'Explained by', 'If nothing does'],
      Object.entries(MEANINGS).map(([symptom, { explainedBy, invisibleCause }]) => [
        code(symptom),
        explainedBy
          .filter((id) => id !== invisibleCause)
          .map(code)
          .join(', '),
        invisibleCause ? code(invisibleCause) : 'a note; the status stays',
      ]),
    ),
    '## Topics',
    ...TOPICS.flatMap(topicBlocks),
    '## Errors',
    table(
      ['Error', 'Meaning', 'Fix'],
      ERRORS.map(({ id, meaning, fix }) => [code(id), cell(meaning), cell(fix)]),
    ),
  ];
  return `${blocks.join('\n\n')}\n`;
}
