import { printable } from './printable.ts';

/** Text that can make no markup, link or mention. An underscore inside a word is harmless, and names are full of them. */
export const plainMarkdown = (text: string): string =>
  printable(text)
    .replace(/[\\`*[\]<>|~#&$]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi, '\\$&')
    .replaceAll('@', '@\u2060');

/** A fence longer than any run of backticks inside it. */
export function fenced(language: string, lines: readonly string[]): string {
  const longest = Math.max(2, ...(lines.join('').match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longest + 1);
  return [`${fence}${language}`, ...lines, fence].join('\n');
}
