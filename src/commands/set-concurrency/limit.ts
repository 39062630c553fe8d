import type { Limit } from '../../steps/concurrency.ts';

/** A whole number, perhaps with commas as the tool prints it, or `none`. */
export function parseLimit(typed: string): Limit | undefined {
  const text = typed.trim().toLowerCase();
  if (text === 'none') return text;
  return /^(\d{1,9}|\d{1,3}(,\d{3}){1,2})$/.test(text) ? Number(text.replaceAll(',', '')) : undefined;
}
