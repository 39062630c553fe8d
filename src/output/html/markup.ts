import { printable } from '../printable.ts';

/** HTML that is ours. Any other string is text, and is escaped on its way into a page. */
export class Markup {
  constructor(readonly source: string) {}
}

type Content = Markup | string | number | false | undefined | readonly Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (typeof content === 'object') return content.map(sourceOf).join('');
  if (content === false || content === undefined) return '';
  return printable(String(content)).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** A value may stand between tags or in a quoted attribute, but never in a URL or a style. */
export const html = (ours: TemplateStringsArray, ...values: Content[]): Markup =>
  new Markup(ours.map((part, index) => part + sourceOf(values[index])).join(''));

export const codeBlock = (lines: readonly string[]): Markup =>
  html`<pre><code>${lines.map((line, index) => (index > 0 ? html`\n${line}` : line))}</code></pre>`;
