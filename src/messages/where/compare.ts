import { parseTime } from '../../output/times.ts';
import { isObject, typeOf } from '../decode/json.ts';

/** Producers send an id of this length now as a number and now as a string, because JavaScript would round it. */
const LONG_ID = /^-?[1-9]\d{15,79}$/;
const DECIMAL = /^-?\d{1,80}(\.\d+)?$/;
/** No way of writing a time is longer. */
const MAX_TIME_CHARS = 48;

export const isLongId = (value: unknown): value is string => typeof value === 'string' && LONG_ID.test(value);

/** The number that a string spells, if it does. */
export function numberIn(text: string): number | bigint | undefined {
  if (!DECIMAL.test(text)) return undefined;
  return text.includes('.') || Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
}

/** The epoch seconds of a string that has a whole date. */
export function timeIn(value: unknown): number | undefined {
  if (typeof value !== 'string' || value.length > MAX_TIME_CHARS || DECIMAL.test(value) || !/\d{4}/.test(value)) return;
  const time = parseTime(value);
  return 'at' in time ? time.at : undefined;
}

const asNumber = (value: unknown) =>
  typeof value === 'number' || typeof value === 'bigint' ? value : isLongId(value) ? BigInt(value) : undefined;

const sign = <Value extends string | number | bigint>(a: Value, b: Value) => (a < b ? -1 : a > b ? 1 : 0);

/** Below zero if `a` comes first. Values of two types have no order, so null is neither less nor more than 5. */
export function order(a: unknown, b: unknown): number | undefined {
  if (typeof a === 'string' && typeof b === 'string') {
    const [first, second] = [numberIn(a), numberIn(b)];
    if (first !== undefined && second !== undefined) return sign(first, second);
    const [earlier, later] = [timeIn(a), timeIn(b)];
    return earlier !== undefined && later !== undefined ? sign(earlier, later) : sign(a, b);
  }
  const [first, second] = [asNumber(a), asNumber(b)];
  return first !== undefined && second !== undefined ? sign(first, second) : undefined;
}

export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, at) => equal(item, b[at]));
  if (isObject(a)) {
    const keys = Object.keys(a);
    const same = (key: string) => isObject(b) && Object.hasOwn(b, key) && equal(a[key], b[key]);
    return isObject(b) && keys.length === Object.keys(b).length && keys.every(same);
  }
  return !(typeof a === 'string' && typeof b === 'string') && order(a, b) === 0;
}

/** Whether a comparison of these two could come out either way. */
export function comparable(a: unknown, b: unknown, ordering: boolean): boolean {
  if (typeOf(a) !== typeOf(b)) return order(a, b) !== undefined;
  if (!ordering || typeof a !== 'string') return true;
  return (timeIn(a) === undefined) === (timeIn(b) === undefined);
}

/** Values that are not equal, and that a person would take for the same: `ok` and `OK`, `7` and `"7"`, one time in two forms. */
export function lookAlike(a: unknown, b: unknown): boolean {
  if ([a, b].some((value) => typeof value === 'object' && value !== null)) return false;
  const folded = (value: unknown) => String(value).trim().toLowerCase();
  const time = timeIn(a);
  return folded(a) === folded(b) || (time !== undefined && time === timeIn(b));
}
