import Table from 'cli-table3';
import { labelled, type Screen, wrap } from '../report/screen.ts';
import type { Rule } from '../rules/rule.ts';
import { ERRORS } from './errors.ts';
import { type Entry, rulesByCategory } from './lookup.ts';
import { TOPICS, type Topic } from './topics.ts';

const INDENT = 12;
const ASCII_BORDERS = Object.fromEntries([
  ...['top', 'bottom', 'mid'].map((name) => [name, '-']),
  ...['left', 'right', 'middle'].map((name) => [name, '|']),
  ...[
    'top-mid',
    'top-left',
    'top-right',
    'bottom-mid',
    'bottom-left',
    'bottom-right',
    'left-mid',
    'mid-mid',
    'right-mid',
  ].map((name) => [name, '+']),
]);

export const sentence = (clause: string): string => `${clause.charAt(0).toUpperCase()}${clause.slice(1)}`;

function fields(rows: [label: string, text: string | undefined][], { columns }: Screen): string[] {
  return rows.flatMap(([label, text]) => (text ? labelled(label, INDENT, wrap(text, columns - INDENT)) : []));
}

function topicText({ id, title, body, example }: Topic, { columns, paint }: Screen): string {
  const blocks = body.map((block) =>
    typeof block === 'string'
      ? wrap(block, columns)
      : block.flatMap((item) => labelled('-', 2, wrap(item, columns - 2))),
  );
  const code = example ? [example.code.replace(/^/gm, '    ')] : [];
  return [paint.bold(`${id}: ${title}`), ...blocks.map((lines) => lines.join('\n')), ...code].join('\n\n');
}

function ruleText(rule: Rule, screen: Screen): string {
  const { id, category, effect, cause, sign, notThis, confirm, fix } = rule;
  const topics = TOPICS.filter((topic) => rule.topics?.includes(topic.id));
  const rows = fields(
    [
      ['Symptom', `${effect}.`],
      ['Category', category],
      ['Root cause', `${sentence(cause)}.`],
      ['Sign', sign],
      ['Not this', notThis],
      ['Confirm', confirm],
      ['Fix', fix],
      ['See also', topics.flatMap((topic) => (topic.example ? [] : [topic.id])).join(', ')],
    ],
    screen,
  );
  const examples = topics.filter(({ example }) => example).map((topic) => topicText(topic, screen));
  return [[screen.paint.bold(id), ...rows].join('\n'), ...examples].join('\n\n');
}

/** A table for each category. The rule's id heads its row, since a fifth column would not fit 80. */
function masterTable(rules: readonly Rule[], screen: Screen): string {
  const { columns, unicode, paint } = screen;
  const width = Math.floor((columns - 4) / 3);
  // Metric names are longer than a column, and are broken where a new word begins.
  const cell = (text: string) =>
    wrap(
      text.replace(/\S{22,}/g, (word) => word.replace(/(.{10,20}[a-z])(?=[A-Z])/g, '$1 ')),
      width - 2,
    ).join('\n');
  const tables = rulesByCategory().flatMap(([title, all]) => {
    const table = new Table({
      head: ['Symptom', 'Root cause', 'Confirm, then fix'],
      colWidths: [width, width, width],
      style: { head: [], border: [] },
      ...(!unicode && { chars: ASCII_BORDERS }),
    });
    for (const { id, effect, cause, confirm, fix } of all.filter((rule) => rules.includes(rule))) {
      table.push([
        cell(effect),
        `${paint.bold(id.length > width - 2 ? id.replace(/-(?=\w+$)/, '-\n') : id)}\n${cell(cause)}`,
        `${cell(`See: ${confirm}`)}\n${cell(`Fix: ${fix}`)}`,
      ]);
    }
    return table.length > 0 ? [`${paint.bold(`Category: ${title}`)}\n${table}`] : [];
  });
  const index = fields(
    [
      ['Topics', TOPICS.map(({ id }) => id).join(', ')],
      ['Errors', ERRORS.map(({ id }) => id).join(', ')],
      ['More', 'sqs-triage explain RULE, TOPIC or a pasted error'],
    ],
    screen,
  );
  return [...tables, index.join('\n')].join('\n\n');
}

export function entryText(entry: Entry, screen: Screen): string {
  switch (entry.kind) {
    case 'table':
      return masterTable(entry.rules, screen);
    case 'rule':
      return ruleText(entry.rule, screen);
    case 'topic':
      return topicText(entry.topic, screen);
    case 'error': {
      const { id, meaning, fix, see } = entry.error;
      const rows = fields(
        [
          ['Meaning', meaning],
          ['Fix', fix],
          ['See also', see?.join(', ')],
        ],
        screen,
      );
      return [screen.paint.bold(id), ...rows].join('\n');
    }
  }
}
