/** A JSON object that someone else wrote, so that any field may be absent or of any type. */
export type Fields = Readonly<Record<string, unknown>>;

/** Anything but an object has no fields. */
export const fieldsOf = (value: unknown): Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Fields) : {};

export function parseFields(json: string): Fields | undefined {
  if (!json.startsWith('{') || !json.trimEnd().endsWith('}')) return undefined;
  try {
    return fieldsOf(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** The first of these fields that holds text. */
export const textAt = (fields: Fields, ...keys: string[]): string | undefined =>
  keys.map((key) => fields[key]).find((value) => typeof value === 'string');
