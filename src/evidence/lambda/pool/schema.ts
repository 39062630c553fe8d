import * as z from 'zod/mini';
import { amount, part } from '../../snapshot/fields.ts';

const pool = z.object({ limit: amount, unreserved: amount });

export const poolParts = {
  /** The account's Lambda concurrency in this region. */
  pool: z.optional(part(pool)),
  /** The mappings that are on, of any alias or version of the queue's functions. They share one reservation. */
  poolMappings: z.optional(
    part(z.array(z.object({ uuid: z.string(), functionName: z.string(), maximumConcurrency: z.optional(amount) }))),
  ),
};

export type Pool = z.infer<typeof pool>;
