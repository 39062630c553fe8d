import type { ChalkInstance } from 'chalk';

/** What the terminal can show. Colour and symbols add to words and never replace them. */
export interface Screen {
  columns: number;
  unicode: boolean;
  paint: ChalkInstance;
}

/** Breaks plain text at spaces. A word that is too long, such as an ARN, keeps a line to itself. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  // A number stays on one line with its unit.
  for (const word of text.split(/(?<!\d) | (?!(?:ms|s|min|h|d|UTC)\b)/)) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

/** Lines under a hanging label. */
export const labelled = (label: string, indent: number, lines: string[]): string[] =>
  lines.map((line, index) => (index === 0 ? label : '').padEnd(indent) + line);
