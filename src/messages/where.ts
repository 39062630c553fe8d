import { compile, type Node, search, tokenize } from 'jmespath';
import { messageOf, UserError } from '../output/errors.ts';
import { nearMatches } from '../output/suggest.ts';
import { list } from '../output/words.ts';
import { VIEW_FIELDS, type View } from './view.ts';

export const QUOTING = [
  "Text goes in single quotes: body.sku == 'A1'.",
  'Numbers, true, false and null go in backticks: body.qty > `0`.',
  'Double quotes and bare words name fields.',
];

/** A parsed `--where`. */
export interface Where {
  text: string;
  /** It compares one field with another, which is nearly always a literal in the wrong quotes. */
  comparesWithoutLiteral: boolean;
  /** Only `true` matches. */
  matches(view: View): boolean;
  /** The messages on which a function was given the wrong type. They do not match. */
  failures: number;
}

export function parseWhere(typed: string): Where {
  const text = typed.trim();
  const invalid = (problem: string, hint = QUOTING.join('\n')) => new UserError(`--where ${problem}.`, hint);
  if (text === '') throw invalid('is blank');
  let tree: Node;
  try {
    tree = compile(text);
    // The library lets a quote that is never closed run to the end, where it would swallow this bracket.
    compile(`(${text})`);
  } catch (error) {
    const reason = error instanceof TypeError ? 'equality is written ==' : messageOf(error);
    throw invalid(`is not valid JMESPath (${reason})`);
  }

  const nodes = descendants(tree);
  for (const { type, name, value, children = [] } of nodes) {
    if (type === 'Literal' && Number.isInteger(value) && !Number.isSafeInteger(value)) {
      throw invalid('has a number too large to compare exactly', 'Select by another field.');
    }
    const misuse = type === 'Function' && misuseOf(`${name}(${children.map(() => '@').join(', ')})`);
    if (misuse) throw invalid(`is not valid JMESPath (${misuse})`, 'See jmespath.org for the functions.');
  }
  const comparesWithoutLiteral = nodes.some(
    (node) => compares(node) && !descendants(node).some(({ type }) => type === 'Literal'),
  );
  const unknown = rootFields(tree).find((name) => !VIEW_FIELDS.includes(name));
  if (unknown !== undefined && !comparesWithoutLiteral) {
    const [near = `body.${unknown}`] = nearMatches(unknown, VIEW_FIELDS);
    throw invalid(`names ${unknown}, which no message has`, `Did you mean ${near}? There are ${list(VIEW_FIELDS)}.`);
  }

  const expression = withStrictOrdering(text);
  const where = {
    text,
    comparesWithoutLiteral,
    failures: 0,
    matches(view: View) {
      try {
        return search(view, expression) === true;
      } catch {
        where.failures += 1;
        return false;
      }
    },
  };
  return where;
}

/** The library finds an unknown function, or the wrong number of arguments, only when it makes the call. */
function misuseOf(call: string): string | undefined {
  try {
    search(null, call);
  } catch (error) {
    if (/^(Unknown function|ArgumentError)/.test(messageOf(error))) return messageOf(error);
  }
  return undefined;
}

const childrenOf = ({ type, value, children = [] }: Node): Node[] =>
  type === 'KeyValuePair'
    ? [value as Node]
    : children.filter((child): child is Node => typeof child === 'object' && !!child);

const descendants = (node: Node): Node[] => [node, ...childrenOf(node).flatMap(descendants)];

const compares = ({ type, name = '' }: Node) =>
  type === 'Comparator' || (type === 'Function' && /^(contains|starts_with|ends_with)$/.test(name));

/** The fields that are looked up on the message itself. */
function rootFields(node: Node): string[] {
  if (node.type === 'Field') return [node.name ?? ''];
  if (node.type === 'ExpressionReference') return [];
  const descends = /^(Subexpression|IndexExpression|Pipe|.*Projection)$/.test(node.type);
  return childrenOf(node)
    .slice(0, descends ? 1 : undefined)
    .flatMap(rootFields);
}

interface Piece {
  type: string;
  text: string;
}

const ORDERING = /^[GL]TE?$/;
const OPENS = /^(Lparen|Lbracket|Lbrace|Filter)$/;
const CLOSES = /^(Rparen|Rbracket|Rbrace)$/;
const ENDS_OPERAND = /^(Or|And|Pipe|Comma|Colon|Expref|EQ|NE|[GL]TE?)$/;

/**
 * The library orders values as JavaScript does, so a missing field would be less than 5. In the AWS CLI it is neither
 * less nor more. The library has no hook for this, so each `a < b` is rewritten to check the types first.
 */
function withStrictOrdering(expression: string): string {
  const tokens = tokenize(expression);
  return rewritten(
    tokens.map(({ type, start }, at) => ({ type, text: expression.slice(start, tokens[at + 1]?.start) })),
  );
}

function rewritten(pieces: Piece[]): string {
  const at = pieces.findIndex(({ type }) => ORDERING.test(type));
  if (at === -1) return pieces.map(({ text }) => text).join('');
  const start = at - operandLength(pieces.slice(0, at).reverse(), CLOSES, OPENS);
  const end = at + 1 + operandLength(pieces.slice(at + 1), OPENS, CLOSES);
  const [left, right] = [rewritten(pieces.slice(start, at)), rewritten(pieces.slice(at + 1, end))];
  const text = `(type(${left}) == type(${right}) && ${left} ${pieces[at]?.text} ${right})`;
  return rewritten([...pieces.slice(0, start), { type: 'Checked', text }, ...pieces.slice(end)]);
}

function operandLength(outwards: Piece[], deeper: RegExp, shallower: RegExp): number {
  let depth = 0;
  const end = outwards.findIndex(({ type }) => {
    depth += Number(deeper.test(type)) - Number(shallower.test(type));
    return depth < 0 || (depth === 0 && ENDS_OPERAND.test(type));
  });
  return end === -1 ? outwards.length : end;
}
