/** `40,000`. `Intl` would do the same, but loading it takes a tenth of a whole diagnosis. */
export const count = (value: number): string => String(Math.round(value) || 0).replace(/\B(?=(\d{3})+$)/g, ',');

/** A number with one decimal while it is small. */
export const amount = (value: number): string =>
  Math.abs(value) < 10 ? String(Number(value.toFixed(1))) : count(value);

export const plural = (value: number, one: string, many = `${one}s`): string =>
  `${count(value)} ${Math.round(value) === 1 ? one : many}`;

/** A rate in the unit that suits it: `118 a minute`, `4 an hour`. */
export const perMinute = (rate: number): string =>
  rate > 0 && rate < 0.95 ? `${amount(rate * 60)} an hour` : `${amount(rate)} a minute`;

export const percent = (share: number): string => `${amount(Math.min(1, Math.max(0, share)) * 100)}%`;

/** `a`, `a and b`, `a, b and c`. */
export const list = (items: readonly string[], word = 'and'): string =>
  items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} ${word} ${items.at(-1)}`;

export const sentence = (clause: string): string => `${clause.charAt(0).toUpperCase()}${clause.slice(1)}`;

/** A sentence as the rest of another. A name, such as SQS or Lambda, keeps its capital. */
export const asClause = (text: string): string =>
  text.replace(/^(?!Lambda|Terraform)[A-Z](?=[a-z]*[ ,:])/, (first) => first.toLowerCase());
