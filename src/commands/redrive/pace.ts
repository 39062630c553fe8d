import type { Pace } from '../../guard/scans/expiry.ts';
import type { Step } from '../../steps/step.ts';

/** Time to read the plan, say yes and start. */
const HEADROOM = 2;

/** `withRate` gives the same redrive at another rate, which must lie between this one's and `maxPerSecond`. */
export const paceOf = (
  job: { messages: number; seconds: number; perSecond: number; maxPerSecond: number },
  withRate: (text: string, perSecond: number) => Step,
): Pace => ({
  seconds: job.seconds,
  faster(withinSeconds) {
    const needed = Math.min(job.maxPerSecond, Math.ceil((HEADROOM * job.messages) / Math.max(1, withinSeconds)));
    return needed > job.perSecond ? withRate('faster, if the consumer can take it:', needed) : undefined;
  },
});
