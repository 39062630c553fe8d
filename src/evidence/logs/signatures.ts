import { groupBy } from '../../output/group.ts';
import { clip, mask } from '../../output/mask.ts';
import type { Exception } from './exceptions.ts';
import type { Failure } from './failure.ts';
import { withoutData } from './quoted.ts';
import type { Signature } from './schema.ts';
import { isFresh } from './trend.ts';

/** The failures of a stretch of time, all of which was searched. */
export interface Sample {
  failures: Failure[];
  seconds: number;
  /** It is all of the time that was asked for. */
  isComplete: boolean;
}

/** More wordings than this with one opening are one error that quotes its input. */
const MAX_WORDINGS = 5;
/** An error that would have shown three times at its present rate is absent by chance once in twenty. */
const MIN_EXPECTED = 3;
/** Retries alone repeat an error a few times over, so a rise must be more than that. */
const MIN_RISE = 10;
/** Indented text shrinks to a fraction once it is on one line, and masking reads only the start of that. */
const MAX_TEXT_CHARS = 4000;

const safe = (text: string): string => withoutData(mask(clip(text.trim(), MAX_TEXT_CHARS).replace(/\s+/g, ' ')));

/** A line such as `ApiKey: …` in a trace reads as an exception, and its name is all that shows what follows to be secret. */
const isLabel = (type: string): boolean =>
  !/Error$|Exception$|Invalid|Expired|Missing/.test(type) && /<secret>|<personal>/.test(mask(`${type}: x`));

function frameOf({ frames }: Exception): string | undefined {
  return (frames.find(({ isLibrary }) => !isLibrary) ?? frames[0])?.text;
}

type Masked = Omit<Signature, 'count' | 'trend'>;

function masker(): (failure: Failure) => Masked {
  const seen = new Map<string, string>();
  const once = (text: string) => seen.get(text) ?? (seen.set(text, safe(text)).get(text) as string);
  return (failure) => {
    const { type, message, kind, cause } = failure;
    const frame = frameOf(failure);
    return {
      type: once(type),
      message: isLabel(type) ? '<secret>' : once(message),
      ...(frame && { frame: once(frame) }),
      ...(cause && { cause: once([cause.type, cause.message].filter(Boolean).join(': ')) }),
      kind,
    };
  };
}

const largest = <Item>(groups: Map<string, Item[]>): Item[] =>
  [...groups.values()].reduce((most, group) => (group.length > most.length ? group : most), []);

/** HTTP's statuses stay, since a 403 and a 503 are different errors. */
const wordingOf = ({ type, message }: Masked) =>
  `${type} ${message.replace(/(?<!(?:status|code|HTTP)\W{1,3}\d*)\d+|<\w+>/gi, '#')}`;
const openingOf = (error: Masked) =>
  wordingOf(error)
    .replace(/'[^']*'|"[^"]*"/g, '#')
    .split(' ', 3)
    .join(' ');
/** A deploy moves lines, and that makes no error new. */
const placeOf = ({ frame = '' }: Masked) => frame.replace(/:\d+\)?$/, '');

function trendOf(count: number, earlier: number, since: Sample, before: Sample | undefined): Signature['trend'] {
  if (!before) return undefined;
  const expected = (count * before.seconds) / Math.max(1, since.seconds);
  if (earlier > 0) return expected >= MIN_RISE * earlier ? 'risen' : 'usual';
  return before.isComplete || expected >= MIN_EXPECTED ? 'new' : undefined;
}

/** Failures grouped by type, masked message and frame, with those that began or rose since `before` first. */
export function signaturesOf(since: Sample, before?: Sample): Signature[] {
  const masked = masker();
  const errors = since.failures.map(masked);
  const earlier = before?.failures.map(masked) ?? [];
  const varied = new Set(
    [...groupBy([...errors, ...earlier], openingOf)]
      .filter(([, group]) => new Set(group.map(wordingOf)).size > MAX_WORDINGS)
      .map(([opening]) => opening),
  );
  const keyOf = (error: Masked) => (varied.has(openingOf(error)) ? openingOf(error) : wordingOf(error));
  const usual = groupBy(earlier, keyOf);

  const signatures = [...groupBy(errors, keyOf)].flatMap(([key, alike]) => {
    const trend = trendOf(alike.length, usual.get(key)?.length ?? 0, since, before);
    // A line without its trace is the same error as the lines that have one.
    const [usualPlace = ''] = largest(groupBy(alike.map(placeOf).filter(Boolean), String));
    return [...groupBy(alike, (error) => placeOf(error) || usualPlace).values()].map((group) => {
      const framed = group.filter(({ frame }) => frame);
      const [example] = largest(groupBy(framed.length > 0 ? framed : group, ({ message }) => message));
      const kind = group.find(({ kind }) => kind !== 'logged')?.kind ?? 'logged';
      return { ...(example as Masked), kind, count: group.length, ...(trend && { trend }) };
    });
  });
  return signatures.sort((a, b) => Number(isFresh(b)) - Number(isFresh(a)) || b.count - a.count);
}
