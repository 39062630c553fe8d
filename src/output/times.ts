import { DAY, HOUR, MINUTE, parseDuration } from './durations.ts';

/** `at` is in epoch seconds. `problem` follows what was typed: `"1/2/2030" could be…`. */
export type TypedTime = { at: number; wholeDay: boolean; lacksZone?: boolean } | { problem: string };

export const TIME_FORMS = 'Write a time as 2026-12-30 10:00, which is UTC, or add an offset such as +02:00.';

const NOT_A_TIME = { problem: 'is not a time' };
const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /;
const DATES = [
  /^(?<year>\d{4})(?<mark>[-/.])(?<month>\d\d?)\k<mark>(?<day>\d\d?)(?!\d)/,
  /^(?<year>\d{4})-(?<month>\d\d)$/,
  /^(?<first>\d\d?)(?<mark>[-/.])(?<second>\d\d?)\k<mark>(?<year>\d{4})(?!\d)/,
  /^(?<day>\d\d?)(?:st|nd|rd|th)?[ -](?<name>[a-z]{3,9}),?[ -](?<year>\d{4})(?!\d)/,
  /^(?<name>[a-z]{3,9}) (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})(?!\d)/,
  /^(?<relative>today|yesterday)/,
];
const CLOCK = /^(?<hour>\d\d?)(?::(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?)?(?!\d) ?(?<half>[ap]m\b)?/;
const ZONE = /^\(?(?:z|utc|gmt)? ?(?:(?<sign>[+-])(?<hours>\d\d?)(?::?(?<minutes>[0-5]\d))?)?\)?$/;
/** Kiribati's, the furthest from UTC. */
const MAX_OFFSET = 14 * HOUR;

/**
 * A time as people type or paste it. One with no zone is UTC, as is every time that this program prints. Given `now`,
 * it also reads `02:30` (the latest such time), `yesterday 23:10`, `2h ago` and `now`.
 */
export function parseTime(typed: string, now?: number): TypedTime {
  const text = typed.trim().toLowerCase().replace(/\s+/g, ' ').replace(WEEKDAY, '');
  if (/^(\d{10}|\d{13})$/.test(text)) return { at: Number(text) / (text.length > 10 ? 1000 : 1), wholeDay: false };
  const ago = text === 'now' ? 0 : /[a-z] ago$/.test(text) ? parseDuration(text.slice(0, -4)) : undefined;
  if (ago !== undefined) return now === undefined || ago > now ? NOT_A_TIME : { at: now - ago, wholeDay: false };

  const date = DATES.map((form) => form.exec(text)).find(Boolean);
  const afterDate = date ? text.slice(date[0].length).replace(/^(t|,? (at )?)/, '') : text;
  const clock = CLOCK.exec(afterDate);
  if (!date && !clock?.groups?.minute && !clock?.groups?.half) return NOT_A_TIME;
  const zone = afterDate.slice(clock?.[0].length).trim();
  // In `2026-12-30-10:00`, the last part may as well be the time of day.
  const offset = !clock && zone.startsWith('-') ? undefined : offsetOf(zone);
  if (offset === undefined) {
    return /^[a-z][a-z_/]+$/.test(zone) ? { problem: 'names its zone, where an offset is needed' } : NOT_A_TIME;
  }
  const seconds = clock?.groups ? secondsIntoDay(clock.groups) : 0;
  if (seconds === undefined) return { problem: 'has a time of day that does not exist' };

  const lacksZone = zone === '';
  const { relative } = date?.groups ?? {};
  if (date?.groups && !relative) {
    const day = startOfDate(date.groups);
    return typeof day === 'number'
      ? { at: day + seconds - offset, wholeDay: !clock && Boolean(date.groups.day ?? date.groups.first), lacksZone }
      : day;
  }
  if (now === undefined) return { problem: 'has no date' };
  const today = Math.floor((now + offset) / DAY) * DAY + seconds - offset;
  return {
    at: relative === 'yesterday' || (!relative && today > now) ? today - DAY : today,
    wholeDay: !clock,
    lacksZone,
  };
}

type Parts = Record<string, string | undefined>;

function offsetOf(zone: string): number | undefined {
  const parts: Parts | undefined = ZONE.exec(zone)?.groups;
  const offset = Number(parts?.hours ?? 0) * HOUR + Number(parts?.minutes ?? 0) * MINUTE;
  if (!parts || offset > MAX_OFFSET) return undefined;
  return parts.sign === '-' ? -offset : offset;
}

function secondsIntoDay({ hour, minute = '0', second = '0', half }: Parts): number | undefined {
  const [hours, minutes, seconds] = [Number(hour), Number(minute), Number(second.replace(',', '.'))];
  if (hours > (half ? 12 : 23) || minutes >= 60 || seconds >= 60) return undefined;
  return (half ? (hours % 12) + (half === 'pm' ? 12 : 0) : hours) * HOUR + minutes * MINUTE + seconds;
}

function startOfDate({ year, name, first, second, ...parts }: Parts): number | { problem: string } {
  const [low, high] = [Math.min(Number(first), Number(second)), Math.max(Number(first), Number(second))];
  if (low !== high && high <= 12) return { problem: 'could have the day or the month first' };
  const month = name ? MONTHS.findIndex((whole) => whole.startsWith(name)) + 1 : first ? low : Number(parts.month);
  const date = new Date(Date.UTC(Number(year), month - 1, first ? high : Number(parts.day ?? 1)));
  return date.getUTCMonth() === month - 1 ? date.getTime() / 1000 : { problem: 'has a date that does not exist' };
}
