import * as z from 'zod/mini';
import { part, time } from '../snapshot/fields.ts';

const key = z.object({
  /** As the queue gives it, where the key was not found. */
  arn: z.string(),
  /** KMS's word for it, or `NotFound`. */
  state: z.string(),
  isAwsManaged: z.boolean(),
  deletionAt: z.optional(time),
});

export const keyParts = {
  /** The KMS key that the queue names. */
  key: z.optional(part(key)),
  /** Those of SNS and EventBridge that the key's policy does not let use it, by their principals. */
  keyRefuses: z.optional(part(z.array(z.string()))),
};

export type Key = z.infer<typeof key>;
