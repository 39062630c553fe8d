import { groupBy } from '../../output/group.ts';
import { failureIn } from './entry.ts';
import type { Failure } from './failure.ts';
import { type LogEvent, stitch } from './stitch.ts';

export type TimedFailure = Failure & { atMs: number };

/** A handler that logs an error and throws it again does both at once. */
const MAX_RETHROW_MS = 1000;
/** A start that fails is tried a second time, and each try has 10 s. */
const MAX_START_MS = 10_000;

const isSame = (a: Failure, b: Failure) => a.type === b.type && a.message.trim() === b.message.trim();
const isOfStart = ({ kind, type }: Failure) => kind === 'exit' || type.startsWith('Runtime.');

/** Whether a failure is of the same invocation as those before it, where one of them has no request id to tell by. */
function belongs(failure: TimedFailure, last: TimedFailure): boolean {
  const gapMs = failure.atMs - last.atMs;
  if (last.isLast) return false;
  if (isOfStart(failure) || last.kind === 'exit') return gapMs <= MAX_START_MS;
  return gapMs <= MAX_RETHROW_MS && last.kind === 'logged' && failure.kind !== 'logged';
}

function invocationsOf(stream: LogEvent[]): TimedFailure[][] {
  const invocations: TimedFailure[][] = [];
  // Managed Instances interleave invocations in one stream.
  const byId = new Map<string | undefined, TimedFailure[]>();
  let open: { failures: TimedFailure[]; hasId: boolean } | undefined;
  for (const { text, atMs } of stitch(stream)) {
    const found = failureIn(text);
    if (!found) continue;
    const failure = { ...found, atMs };
    const hasId = failure.requestId !== undefined;
    const last = open?.failures.at(-1);
    const joins = last && !(hasId && open?.hasId) && belongs(failure, last);
    const failures = byId.get(failure.requestId) ?? (joins ? open?.failures : undefined) ?? [];
    if (failures.push(failure) === 1) invocations.push(failures);
    if (hasId) byId.set(failure.requestId, failures);
    open = { failures, hasId: hasId || (failures === open?.failures && open.hasId) };
  }
  return invocations;
}

/** One failure can log four lines: the handler's, the runtime's, and Lambda's for the start and the invocation. */
function distinct(lines: TimedFailure[]): TimedFailure[] {
  const of = (...kinds: Failure['kind'][]) => lines.findLast(({ kind }) => kinds.includes(kind));
  const logged = lines.filter(({ kind }) => kind === 'logged');
  const exit = lines.find(({ kind, isLast }) => kind === 'exit' && !isLast) ?? of('exit');
  // A process that dies of an exception prints it as any handler would.
  const fatal = exit && logged.findLast(({ frames }) => frames.length > 0);
  const ending = of('memory', 'timeout') ?? of('thrown') ?? (fatal ? { ...fatal, kind: 'thrown' as const } : exit);
  const others = logged.filter((failure) => !ending || !isSame(failure, ending));
  const unique = new Map(others.map((failure) => [`${failure.type} ${failure.message}`, failure]));
  return [...unique.values(), ...(ending ? [ending] : [])];
}

/** The failures that some events tell of, each once. The events of a stream are in the order that they were written. */
export function failuresIn(events: LogEvent[]): TimedFailure[] {
  return [...groupBy(events, ({ stream }) => stream).values()].flatMap(invocationsOf).flatMap(distinct);
}
