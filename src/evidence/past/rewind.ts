import { HOUR, MINUTE } from '../../output/durations.ts';
import type { Aspect } from '../changes/aspects.ts';
import type { Ledger } from '../changes/ledger.ts';
import { mapPart } from '../snapshot/part.ts';
import type { Points, Snapshot, Span } from '../snapshot/schema.ts';
import { lambdasThen } from './lambdas.ts';
import { momentOf } from './moment.ts';
import { pipesThen } from './pipes.ts';
import { queuesThen } from './queues.ts';

/** The changes that `rewind` undoes, or must know of. */
export const REWOUND_ASPECTS: readonly Aspect[] = [
  ...(['visibility', 'retention', 'delay', 'deduplication', 'redrive', 'access'] as const),
  ...(['code', 'configuration', 'reserve', 'enabled', 'batching', 'cap', 'filter'] as const),
];

/** Of a snapshot whose series end at `takenAt` but whose settings are those of `readAt`: all as it was at `takenAt`. */
export function rewind(snapshot: Snapshot, ledger: Ledger, readAt: number): Snapshot {
  const moment = momentOf(snapshot.takenAt, snapshot.minutes, ledger);
  const queues = queuesThen(moment, snapshot);
  const consumers = lambdasThen(moment, snapshot);
  const pipes = pipesThen(moment, snapshot);
  if (snapshot.sources.length > 0) moment.note('today', 'which queues had it as their DLQ');
  moment.note('today', 'the tags');
  moment.note('today', 'which alarms there were');
  const alarms = mapPart(snapshot.alarms, (all) => all.map((alarm) => ({ ...alarm, state: 'UNKNOWN' })));
  return { ...snapshot, ...queues, consumers, pipes, alarms, past: { readAt, settings: moment.settings } };
}

const isSeries = (value: unknown): value is Points =>
  Array.isArray(value) && (value[0] === null || typeof value[0] === 'number');

/** The steps of a span up to the one that holds `at`. That one holds what came after too, and is left empty. */
function cutter({ startAt }: Span, step: number, seconds: number, at: number, isLive: boolean) {
  const last = Math.floor((at - startAt) / step);
  const first = Math.max(0, last + 1 - seconds / step);
  return {
    span: { startAt: startAt + first * step, points: last + 1 - first },
    cut(points: Points): Points {
      const kept = [...points.slice(first, last), isLive ? (points[last] ?? null) : null];
      return kept.some((value) => value !== null) ? kept : [];
    },
  };
}

/** A long snapshot with its series cut to those that one taken at `at` would have. Its two spans must differ in length. */
export function cutAt(whole: Snapshot, at: number, windowSeconds: number, historySeconds: number): Snapshot {
  const isLive = at === whole.takenAt;
  const byMinute = cutter(whole.minutes, MINUTE, windowSeconds, at, isLive);
  const byHour = cutter(whole.hours, HOUR, historySeconds, at, isLive);
  function cut(value: unknown): unknown {
    if (isSeries(value)) return (value.length === whole.minutes.points ? byMinute : byHour).cut(value);
    if (Array.isArray(value)) return value.map(cut);
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, cut(inner)]));
  }
  return { ...(cut(whole) as Snapshot), takenAt: at, minutes: byMinute.span, hours: byHour.span };
}
