import { parseFunctionArn } from '../../snapshot/address.ts';
import { dataOf } from '../../snapshot/part.ts';
import type { Points, Snapshot } from '../../snapshot/schema.ts';
import { MINUTE } from '../../text/durations.ts';
import { readHistory } from '../history.ts';
import { PREFLIGHT_MINUTES } from '../preflight.ts';

/** CloudWatch is often this many minutes behind. */
const LAG_MINUTES = 3;
const OWN_TRAFFIC = ['peek', 'purge', 'redrive', 'restore'];

/** What others have been doing with a queue in the last few complete minutes. */
export interface Activity {
  sentPerMinute: number;
  deletedPerMinute: number;
  /** The functions whose trigger is not disabled. */
  functions: string[];
  /** Something deletes, keeps polling, or is set up to. */
  consumed: boolean;
  /** When a stop that is made now will show in them, in epoch seconds. */
  quietAt: number;
}

/** This tool's own scans look like a consumer in the metrics, so the minutes of those in the journal are left out. */
export async function readActivity({ queue, consumers, minutes, takenAt }: Snapshot): Promise<Activity> {
  const { entries } = await readHistory().catch(() => ({ entries: [] }));
  const stepAt = (time: string) => Math.floor((Date.parse(time) / 1000 - minutes.startAt) / MINUTE);
  const own = entries
    .filter(({ plan }) => plan.queue.arn === queue.arn && OWN_TRAFFIC.includes(plan.action))
    .map(({ startedAt, endedAt = startedAt }) => ({ first: stepAt(startedAt), last: stepAt(endedAt) }));

  const { sent, received, deleted, emptyReceives } = dataOf(queue.metrics) ?? {};
  const complete = Array.from({ length: minutes.points - 1 }, (_, step) => step);
  const published = (step: number) => [sent, received, deleted].some((points) => typeof points?.[step] === 'number');
  const steps = complete
    .slice(0, Math.max(complete.findLastIndex(published) + 1, complete.length - LAG_MINUTES))
    .filter((step) => !own.some(({ first, last }) => step >= first && step <= last))
    .slice(-PREFLIGHT_MINUTES);

  const perMinute = (points: Points = []) =>
    steps.reduce((sum, step) => sum + (points[step] ?? 0), 0) / PREFLIGHT_MINUTES;
  const functions = (dataOf(consumers) ?? [])
    .filter(({ state }) => state !== 'Disabled')
    .map(({ functionArn }) => parseFunctionArn(functionArn).label);
  // One minute of polls is someone looking in the console.
  const keepsPolling = steps.filter((step) => received?.[step] || emptyReceives?.[step]).length > 1;
  return {
    sentPerMinute: perMinute(sent),
    deletedPerMinute: perMinute(deleted),
    functions,
    consumed: functions.length > 0 || keepsPolling || perMinute(deleted) > 0,
    quietAt: takenAt + (PREFLIGHT_MINUTES + 2) * MINUTE,
  };
}
