import { printable } from '../output/printable.ts';
import { shellLine } from '../output/shell.ts';
import { plural } from '../output/words.ts';
import { PastLimit } from './decode/decoder.ts';
import { isFieldName } from './summary/privacy.ts';
import { VIEW_FIELDS, type View } from './view.ts';
import { evaluate, WrongType } from './where/evaluate.ts';
import { Fit } from './where/fit.ts';
import { checkMeaning, comparesWithoutLiteral, invalid } from './where/mistakes.ts';
import { BadSyntax, parseSyntax, type Syntax, textOf } from './where/syntax.ts';
import { settleTimes } from './where/times.ts';

export const QUOTING = [
  "Text goes in single quotes: body.sku == 'A1'.",
  'Numbers, true, false and null go in backticks: body.qty > `0`.',
  'Double quotes and bare words name fields.',
];

/** A parsed `--where`. */
export interface Where {
  /** As it was read: with names quoted, and times in UTC. */
  text: string;
  /** It compares one field with another, which is nearly always a literal in the wrong quotes. */
  comparesWithoutLiteral: boolean;
  /** Only `true` matches. */
  matches(view: View): boolean;
  /** The messages on which a function was given the wrong type. They do not match. */
  failures: number;
  /** The messages that are past the limits of decoding, so that nobody knows whether they match. */
  undecided: number;
  /** What to say of those two. */
  notes(): string[];
  /** A new trial of whether it fits a queue's messages. */
  fit(): Fit;
  /** A copy of JSON data in which this expression, wherever it is quoted, has no literals. */
  redact<Data>(data: Data): Data;
}

export function parseWhere(typed: string, now = Date.now() / 1000): Where {
  const syntax = syntaxOf(typed);
  const { tree } = syntax;
  checkMeaning(tree);
  settleTimes(syntax, now);
  const text = textOf(syntax);
  const where: Where = {
    text,
    comparesWithoutLiteral: comparesWithoutLiteral(tree),
    failures: 0,
    undecided: 0,
    matches(view) {
      try {
        return evaluate(tree, view) === true;
      } catch (error) {
        if (error instanceof PastLimit) where.undecided += 1;
        else if (error instanceof WrongType) where.failures += 1;
        else throw error;
        return false;
      }
    },
    notes: () => notesOn(where),
    fit: () => new Fit(tree),
    redact: (data) => redacted(data, text, withoutLiterals(syntax)),
  };
  return where;
}

function syntaxOf(typed: string): Syntax {
  if (typed.trim() === '') throw invalid('is blank', QUOTING.join('\n'));
  try {
    return parseSyntax(typed);
  } catch (error) {
    throw error instanceof BadSyntax ? invalid(`is not valid JMESPath (${error.message})`, QUOTING.join('\n')) : error;
  }
}

const notesOn = ({ failures, undecided }: Where) =>
  [
    failures > 0 &&
      `On ${plural(failures, 'message')}, a function in --where was given the wrong type, such as null. That is no match.`,
    undecided > 0 &&
      `--where could not be tried on ${plural(undecided, 'message')} too large or deep to decode. To select those: --where 'undecoded != \`null\`'.`,
  ].filter((note) => typeof note === 'string');

/** A name that follows no dot may be a literal in the wrong quotes, and one that does may be the key of a map. */
function withoutLiterals({ pieces }: Syntax): string {
  const kept = pieces.map(({ type, text }, at) => {
    const name = text.trim();
    const isKnown = VIEW_FIELDS.includes(name) || pieces[at + 1]?.type === 'Lparen';
    const isField = /^(Dot|Filter)$/.test(pieces[at - 1]?.type ?? '') && isFieldName(name.replaceAll('"', ''));
    const hidden = type === 'Literal' || (type.endsWith('Identifier') && !isKnown && !isField);
    return hidden ? text.replace(name, '…') : text;
  });
  return kept.join('');
}

function redacted<Data>(data: Data, text: string, hidden: string): Data {
  const hide = (said: string) =>
    said
      .replaceAll(shellLine([text]), () => shellLine([hidden]))
      .replaceAll(text, () => hidden)
      .replaceAll(printable(text), () => hidden);
  return JSON.parse(JSON.stringify(data, (_, value) => (typeof value === 'string' ? hide(value) : value)));
}
