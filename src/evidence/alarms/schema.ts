import * as z from 'zod/mini';
import { part } from '../snapshot/fields.ts';

const alarm = z.object({
  name: z.string(),
  state: z.string(),
  actionsEnabled: z.boolean(),
  /** The ARNs of what it does on entering the alarm state. */
  actions: z.optional(z.array(z.string())),
  /** The ECS services that it scales, each as cluster/service. */
  scales: z.optional(z.array(z.string())),
  comparison: z.optional(z.string()),
  threshold: z.optional(z.number()),
  /** True when the threshold applies to an expression, and not to the metric itself. */
  usesMath: z.boolean(),
  /** `subject` is the name of the queue or the function. */
  watches: z.array(z.object({ metric: z.string(), subject: z.string(), statistic: z.string() })),
});

export const alarmParts = { alarms: part(z.array(alarm)) };

export type Alarm = z.infer<typeof alarm>;
