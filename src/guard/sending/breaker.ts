import { parseFunctionArn } from '../../aws/address.ts';
import type { Aws } from '../../aws/session.ts';
import { seriesReader } from '../../evidence/collect/series.ts';
import { FUNCTION_METRICS, QUEUE_METRICS } from '../../evidence/snapshot/metrics.ts';
import { dataOf, whyMissing } from '../../evidence/snapshot/part.ts';
import type { Points, Snapshot } from '../../evidence/snapshot/schema.ts';
import { MINUTE } from '../../output/durations.ts';
import { messageOf } from '../../output/errors.ts';
import { perMinute } from '../../output/words.ts';
import { total } from '../deliveries.ts';
import { PREFLIGHT_MINUTES } from '../preflight.ts';
import { rest } from '../verify.ts';

/** Metrics come by the minute, at no fixed second. */
const CHECK_EVERY_MS = 10_000;
/** The minutes that are judged, those that CloudWatch may not have yet, and one before them for the gauge. */
const SPAN_MINUTES = 3 * PREFLIGHT_MINUTES;
/** Fewer extra failures than this are chance. */
const FEWEST_EXTRA_FAILURES = 5;
/** How far failures wander above their usual level by themselves. */
const USUAL_SWING = 1.5;
/** The share of the extra work that may fail in passing, as in any scale-up. */
const PASSING_SHARE = 0.05;

/** Tries and failures over the last few minutes that have data. */
interface Tally {
  tries: number;
  failures: number;
}

/** The minutes before the newest that has data, which may still be filling. */
function lastMinutes(points: Points = []): [start: number, end: number] {
  const newest = points.findLastIndex((value) => value !== null);
  const end = Math.max(newest, points.length - 2 - PREFLIGHT_MINUTES);
  return [end - PREFLIGHT_MINUTES, end];
}

type Series<Name extends string> = Partial<Record<Name, Points>> | undefined;

/** Deliveries that ended in no delete. Work that may still be in flight gets the benefit of the doubt. */
function repeats(series: Series<'received' | 'deleted' | 'inFlight'>): Tally {
  const { received, deleted, inFlight = [] } = series ?? {};
  const [start, end] = lastMinutes(received);
  const held = Math.max(0, ...inFlight.slice(Math.max(0, end - 1)).map(Number)) - (inFlight[start - 1] ?? 0);
  const tries = total(received, start, end);
  return { tries, failures: Math.max(0, tries - total(deleted, start, end) - Math.max(0, held)) };
}

function errors(series: Series<'invocations' | 'errors'>): Tally {
  const span = lastMinutes(series?.invocations);
  return { tries: total(series?.invocations, ...span), failures: total(series?.errors, ...span) };
}

function rise(what: string, before: Tally, now: Tally): string | undefined {
  const extraTries = Math.max(0, now.tries - before.tries);
  // On a quiet queue one looping message is most of the traffic, so its share says nothing about new work.
  const usualShare = Math.min(PASSING_SHARE, before.failures / Math.max(1, before.tries));
  const allowed = before.failures * USUAL_SWING + extraTries * (usualShare + PASSING_SHARE) + FEWEST_EXTRA_FAILURES;
  if (now.failures < allowed) return undefined;
  const rate = ({ failures }: Tally) => perMinute(failures / PREFLIGHT_MINUTES);
  return `${what} rose from ${rate(before)} to ${rate(now)}`;
}

export interface Breaker {
  /** Aborted when a destination's errors or repeats rise above their level in its snapshot. */
  signal: AbortSignal;
  /** Why it stopped the job, as a sentence; undefined unless it did. */
  tripped(): string | undefined;
  /** Stops watching, which every run must do. Gives a note if the breaker was blind. */
  disarm(): string[];
}

/** Watches the destinations of a redrive or a restore, in the background. */
export function armBreaker(aws: Aws, destinations: Snapshot[]): Breaker {
  const trip = new AbortController();
  const armed = new AbortController();
  let why: string | undefined;
  let blind: string | undefined;

  async function look(): Promise<string | undefined> {
    const startAt = (Math.floor(aws.now() / 1000 / MINUTE) + 1 - SPAN_MINUTES) * MINUTE;
    const read = seriesReader(aws, { startAt, points: SPAN_MINUTES }, MINUTE, { signal: armed.signal });
    const judgeQueue = async ({ queue }: Snapshot) => {
      const now = await read({
        namespace: 'AWS/SQS',
        dimensions: { QueueName: queue.name },
        catalogue: QUEUE_METRICS,
        names: ['received', 'deleted', 'inFlight'],
      });
      blind ??= whyMissing(now)?.reason;
      return rise(`repeated deliveries from ${queue.name}`, repeats(dataOf(queue.metrics)), repeats(dataOf(now)));
    };
    const judgeFunctions = ({ consumers }: Snapshot) =>
      (dataOf(consumers) ?? []).map(async ({ functionArn, functionMetrics }) => {
        const { name } = parseFunctionArn(functionArn);
        const now = await read({
          namespace: 'AWS/Lambda',
          dimensions: { FunctionName: name },
          catalogue: FUNCTION_METRICS,
          names: ['invocations', 'errors'],
        });
        return rise(`errors of ${name}`, errors(dataOf(functionMetrics)), errors(dataOf(now)));
      });
    return (await Promise.all([...watched.flatMap(judgeFunctions), ...watched.map(judgeQueue)])).find(Boolean);
  }

  // With no earlier level there is nothing to compare with, and another account's metrics are out of reach.
  const watched = destinations.filter(({ queue }) => 'data' in queue.metrics);
  blind = destinations.map(({ queue }) => whyMissing(queue.metrics)?.reason).find(Boolean);

  async function watch() {
    while (!why) {
      await rest(CHECK_EVERY_MS, armed.signal);
      if (armed.signal.aborted) return;
      why = await look();
    }
    trip.abort();
  }
  watch().catch((error) => {
    blind = messageOf(error);
  });

  return {
    signal: trip.signal,
    tripped: () => why && `The breaker tripped: ${why}.`,
    disarm() {
      const notes = blind ? [`The breaker could not always see the destination: ${blind}`] : [];
      armed.abort();
      return notes;
    },
  };
}
