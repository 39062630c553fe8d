import * as z from 'zod/mini';
import { part, time } from '../snapshot/fields.ts';

const pipe = z.object({
  name: z.string(),
  arn: z.string(),
  /** Whether the queue is its source or its target. */
  role: z.enum(['consumer', 'producer']),
  state: z.string(),
  desiredState: z.string(),
  /** Masked. */
  reason: z.optional(z.string()),
  modifiedAt: z.optional(time),
});

export const pipeParts = { pipes: z.optional(part(z.array(pipe))) };

export type PipeRecord = z.infer<typeof pipe>;
