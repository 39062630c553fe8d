import * as z from 'zod/mini';

/** Two weeks: as long as SQS keeps a message, and inside the 15 days for which CloudWatch keeps minutes. */
const MAX_POINTS = 20_160;

export const amount = z.number().check(z.minimum(0), z.maximum(1e15));
/** Epoch seconds. The name of every such field ends in `At`. */
export const time = z.number().check(z.minimum(0), z.maximum(1e10));

const CAUSES = ['denied', 'throttled', 'timeout', 'failed', 'not-found', 'other-account', 'skipped'] as const;
/** A cause from a later release reads as a failure. */
const missing = z.object({ cause: z.catch(z.enum(CAUSES), 'failed'), reason: z.string() });

/** Each part of a snapshot is data, or the reason that it is missing. */
export const part = <Data extends z.ZodMiniType>(data: Data) => z.union([z.object({ data }), z.object({ missing })]);

/** One value for each step of the span; null where CloudWatch has no point. */
const series = z.array(z.nullable(amount)).check(z.maxLength(MAX_POINTS));

/** A series that was not asked for is absent. One that this release does not know is dropped. */
export function seriesOf<Name extends string>(metrics: Record<Name, unknown>) {
  const shape = Object.fromEntries(Object.keys(metrics).map((name) => [name, z.optional(series)]));
  return part(z.object(shape as Record<Name, z.ZodMiniOptional<typeof series>>));
}

export const span = z.object({ startAt: time, points: z.int().check(z.minimum(1), z.maximum(MAX_POINTS)) });

export type Span = z.infer<typeof span>;
export type Missing = z.infer<typeof missing>;
export type Part<Data> = { data: Data } | { missing: Missing };
export type Points = z.infer<typeof series>;
