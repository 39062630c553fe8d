import type { ChalkInstance } from 'chalk';

/** What the terminal can show. Colour and symbols add to words and never replace them. */
export interface Screen {
  columns: number;
  unicode: boolean;
  paint: ChalkInstance;
}

/** As many words to a line as fit. One that is too long, such as an ARN, keeps a line to itself. */
export function fill(words: readonly string[], width: number): string[] {
  const lines: string[] = [];
  for (const word of words) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

/** A space, unless it is inside a duration or a time: `1 h 35 min`, `01:42 UTC`. */
const BREAK = / (?!(?<=\d )(?:ms|s|min|h|d|UTC)\b|(?<=\d (?:d|h|min) )\d+ (?:h|min|s)\b)/;

export const wrap = (text: string, width: number): string[] => fill(text.split(BREAK), width);

/** Lines under a hanging label. */
export const labelled = (label: string, indent: number, lines: string[]): string[] =>
  lines.map((line, index) => (index === 0 ? label : '').padEnd(indent) + line);
