import * as z from 'zod/mini';
import type { Finding } from '../../../engine/diagnosis/types.ts';
import { isoTime } from '../../../output/durations.ts';

const text = z.optional(z.string());

const error = z.object({
  type: z.string(),
  message: z.string(),
  frame: text,
  cause: text,
  count: z.number(),
  share: z.number(),
  /** Absent when it could not be told. */
  new: z.optional(z.boolean()),
  logGroup: z.string(),
});

const change = z.object({
  at: z.iso.datetime(),
  action: z.string(),
  resource: z.string(),
  who: z.string(),
  via: text,
  settings: z.array(z.object({ name: z.string(), from: text, to: text })),
  summary: z.string(),
});

/** Each is absent when it was not searched to the end and nothing was found, so that an empty list means "none". */
export const trailFields = { errors: z.optional(z.array(error)), changes: z.optional(z.array(change)) };

export const trailJson = ({ errors, changes }: Finding) => ({
  errors: errors?.map(({ type, message, frame, cause, count, share, trend, group }) => {
    const isNew = trend === undefined ? undefined : trend === 'new';
    return { type, message, frame, cause, count, share: Number(share.toPrecision(3)), new: isNew, logGroup: group };
  }),
  changes: changes?.map(({ at, action, resource, who, via, settings, summary }) => {
    return { at: isoTime(at), action, resource, who, via, settings, summary };
  }),
});
