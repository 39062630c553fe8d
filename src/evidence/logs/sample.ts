import type { Aws, CallOptions } from '../../aws/session.ts';
import { DAY, HOUR, isoTime, MINUTE } from '../../output/durations.ts';
import { UserError } from '../../output/errors.ts';
import { type Found, hasEvents, readErrorEvents, type Search } from './calls.ts';
import { failuresIn } from './failures.ts';
import type { ErrorSample } from './schema.ts';
import { type Sample, signaturesOf } from './signatures.ts';

/** Where one consumer logs. */
export interface LogSource {
  group: string;
  region?: string | undefined;
  streamPrefix?: string | undefined;
  /** Other functions may log to its group. */
  functionName?: string | undefined;
  /** The trigger runs a published version, so that what `$LATEST` logs is someone's test. */
  isPublished?: boolean | undefined;
}

export interface LogPeriod {
  fromAt: number;
  untilAt: number;
  /** Errors that were logged before this are usual. Absent for a fault with no known onset. */
  usualUntilAt?: number | undefined;
}

/** More than a report shows, so that the engine can choose by the kind of failure. */
const MAX_SIGNATURES = 12;
/** An error that comes every hour or two is not new. */
const USUAL_SECONDS = 6 * HOUR;
/** What a few pages can cover of a group that is too large for that. */
const BRIEF_USUAL_SECONDS = 10 * MINUTE;
/** The shortest time for which a group can keep its events. */
const MIN_RETENTION_SECONDS = DAY;
/** A stream is named for the day on which its environment started, and Lambda keeps none longer than this. */
const MAX_ENVIRONMENT_SECONDS = 14 * HOUR;
/** With fewer of its own, a function's errors are lost among those of its neighbours. */
const MIN_OWN_EVENTS = 50;
/** A search that stopped with fewer failures than this says little about their shares. */
const MIN_SAMPLE = 10;

function isOwn(stream: string, { functionName, isPublished }: LogSource): boolean {
  if (!functionName) return true;
  const [, owner, version] = /^\d{4}\/\d\d\/\d\d\/([^[]*)\[([^\]]*)\]/.exec(stream) ?? [];
  return (!owner || owner === functionName) && !(isPublished && version === '$LATEST');
}

function streamPrefixes(functionName: string, fromAt: number, untilAt: number): string[] {
  const days = Math.floor(untilAt / DAY) - Math.floor((fromAt - MAX_ENVIRONMENT_SECONDS) / DAY) + 1;
  const dayOf = (back: number) =>
    isoTime(untilAt - back * DAY)
      .slice(0, 10)
      .replaceAll('-', '/');
  // The search is of the newest events, which older streams do not hold.
  return Array.from({ length: Math.min(days, 2) }, (_, back) => `${dayOf(back)}/${functionName}[`);
}

async function readSample(
  aws: Aws,
  source: LogSource,
  period: Omit<Search, 'group'>,
  options: CallOptions,
): Promise<Sample> {
  const { fromAt, untilAt } = period;
  const { group, functionName } = source;
  const read = (streamPrefix: string | undefined) => readErrorEvents(aws, { ...period, group, streamPrefix }, options);
  const ownOf = ({ events }: Found) => events.filter(({ stream }) => isOwn(stream, source));

  const whole = await read(source.streamPrefix);
  const isShared = functionName !== undefined && group !== `/aws/lambda/${functionName}`;
  const isDrowned =
    isShared && !whole.isComplete && ownOf(whole).length < Math.min(MIN_OWN_EVENTS, whole.events.length);
  const searches = isDrowned ? await Promise.all(streamPrefixes(functionName, fromAt, untilAt).map(read)) : [whole];

  const isComplete = searches.every((search) => search.isComplete);
  const spans = searches.map(({ events }) => ((events.at(-1)?.atMs ?? 0) - (events[0]?.atMs ?? 0)) / 1000);
  return {
    failures: failuresIn(searches.flatMap(ownOf)),
    seconds: isComplete ? untilAt - fromAt : Math.max(...spans),
    isComplete,
  };
}

/** The errors of the time before a fault. Absent where that cannot be told: the fault's are worth showing all the same. */
async function readUsual(
  aws: Aws,
  source: LogSource,
  period: LogPeriod,
  options: CallOptions,
): Promise<Sample | undefined> {
  const { usualUntilAt: untilAt } = period;
  if (untilAt === undefined) return undefined;
  const fromAt = untilAt - USUAL_SECONDS;
  try {
    const usual = await readSample(aws, source, { fromAt, untilAt, maxPages: 2 }, options);
    if (usual.failures.length > 0) return usual;
    // An empty page does not say how far it got.
    if (!usual.isComplete) {
      const brief = await readSample(
        aws,
        source,
        { fromAt: untilAt - BRIEF_USUAL_SECONDS, untilAt, maxPages: 4 },
        options,
      );
      return { ...brief, isComplete: false };
    }
    const mayHaveExpired = aws.now() / 1000 - fromAt > MIN_RETENTION_SECONDS;
    return !mayHaveExpired || (await hasEvents(aws, { group: source.group, fromAt, untilAt }, options))
      ? usual
      : undefined;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** One consumer's errors in a period, set against those that it logged before. */
export async function readErrors(
  aws: Aws,
  source: LogSource,
  period: LogPeriod,
  signal: AbortSignal | undefined,
): Promise<ErrorSample> {
  const options = { signal, region: source.region };
  const { fromAt, untilAt } = period;
  const [since, before] = await Promise.all([
    readSample(aws, source, { fromAt, untilAt }, options),
    readUsual(aws, source, period, options),
  ]);
  const total = since.failures.length;
  return {
    fromAt,
    untilAt,
    search: since.isComplete ? 'complete' : total >= MIN_SAMPLE ? 'sampled' : 'cut-short',
    total,
    signatures: signaturesOf(since, before).slice(0, MAX_SIGNATURES),
  };
}
