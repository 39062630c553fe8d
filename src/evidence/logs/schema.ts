import * as z from 'zod/mini';
import { amount, part, time } from '../snapshot/fields.ts';

/** Failures that differ only in their ids and numbers. All of its text is masked. */
const signature = z.object({
  type: z.string(),
  message: z.string(),
  frame: z.optional(z.string()),
  /** The deepest exception behind it. */
  cause: z.optional(z.string()),
  /** All but `logged` ended an invocation. `exit` is a runtime that stopped without naming an exception. */
  kind: z.enum(['thrown', 'logged', 'timeout', 'memory', 'exit']),
  count: amount,
  /** Against the time before the onset. Absent where too little of that was read to tell. */
  trend: z.optional(z.enum(['new', 'risen', 'usual'])),
});

const errorSample = z.object({
  fromAt: time,
  untilAt: time,
  /** `sampled`: enough of the newest errors were read. `cut-short`: the time or the pages ran out first. */
  search: z.enum(['complete', 'sampled', 'cut-short']),
  /** The failures read, of which `signatures` holds the likeliest causes. */
  total: amount,
  signatures: z.array(signature),
});

const logSearch = z.object({
  group: z.string(),
  region: z.optional(z.string()),
  /** Only this function's streams were read. */
  functionName: z.optional(z.string()),
  errors: part(errorSample),
});

export const logParts = { logs: z.optional(z.array(logSearch)) };

export type LogSearch = z.infer<typeof logSearch>;
export type ErrorSample = z.infer<typeof errorSample>;
export type Signature = z.infer<typeof signature>;
export type ErrorKind = Signature['kind'];
