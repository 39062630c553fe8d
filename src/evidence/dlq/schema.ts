import * as z from 'zod/mini';
import { neighbour, queue } from '../queue/schema.ts';

export const dlqParts = {
  /** Absent when the queue has no redrive policy. */
  dlq: z.optional(queue),
  sources: z.array(neighbour),
};
