import { dataOf } from '../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { type Context, type Refusal, refusal } from '../../guard/action.ts';
import { isFilling } from '../../guard/health.ts';
import { attributesOf, freshStart } from '../../guard/preflight.ts';
import { rest } from '../../guard/read-back.ts';
import type { Activity } from '../../guard/scans/activity.ts';
import { depthOf, readCounts } from '../../guard/verify/counts.ts';
import { perMinute } from '../../output/words.ts';
import { pause } from '../../steps/lambda.ts';
import { archive, diagnoseQueue } from '../../steps/messages.ts';
import { REFUSALS } from './refusals.ts';

/** A DLQ that was asleep publishes nothing for up to a quarter of an hour, so its live count is read twice. */
const SECOND_LOOK_MS = 2000;
/** The count of a deep queue wanders by about this share. */
const JITTER_SHARE = 0.002;

const later = (snapshot: Snapshot) => `try again from ${freshStart(snapshot)}, when the metrics will show it.`;

/** A queue that is in use is more likely the wrong queue than one to be emptied. */
export function inUseRefusals(snapshot: Snapshot, { deletedPerMinute, sentPerMinute }: Activity): Refusal[] {
  const { queue, consumers } = snapshot;
  const mappings = dataOf(consumers) ?? [];
  const pauses = mappings.flatMap((mapping) =>
    mapping.state === 'Disabled' ? [] : [pause(queue, mapping, mappings.length > 1)],
  );
  const stop = (what: string) => ({ text: `If this is the right queue, stop its ${what}, and ${later(snapshot)}` });
  const consuming = `A consumer is working through ${queue.name}, at ${perMinute(deletedPerMinute)}.`;
  const sending = `New messages are being sent to ${queue.name}, at ${perMinute(sentPerMinute)}.`;
  return [
    ...(deletedPerMinute > 0 ? [refusal(REFUSALS['consumer-active'], consuming, stop('consumer'), ...pauses)] : []),
    ...(sentPerMinute > 0 ? [refusal(REFUSALS['sends-arriving'], sending, stop('producers'))] : []),
  ];
}

/** Dead letters are not counted as sends, and AWS's purge would destroy the next minute's unseen. */
export async function fillingRefusals(context: Context, snapshot: Snapshot, activity: Activity): Promise<Refusal[]> {
  const { queue } = snapshot;
  if (dataOf(queue.sourceNames)?.length === 0) return [];
  const depth = depthOf(attributesOf(queue));
  const jitter = depth * JITTER_SHARE;
  const growsNow = async () => {
    await rest(SECOND_LOOK_MS, context.signal);
    return depthOf(await readCounts(context, queue)) > depth + jitter;
  };
  if (!(isFilling(snapshot) || activity.unsentGrowth > jitter || (await growsNow()))) return [];
  return [
    refusal(
      REFUSALS['sends-arriving'],
      `Dead letters are still arriving in ${queue.name}, and a purge would destroy those of the next minute too.`,
      diagnoseQueue(`Stop the failures, and ${later(snapshot)}`, queue),
      { ...archive(queue), text: 'Or keep a copy, which loses none:' },
    ),
  ];
}
