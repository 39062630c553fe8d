import { parseFunctionArn } from '../../aws/address.ts';
import { between } from '../../engine/stats/series.ts';
import { snapshotOf } from '../../evidence/collect/one.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { ConsumerRecord, Snapshot } from '../../evidence/snapshot/schema.ts';
import type { Context, Proposal, Refusal, Settled } from '../../guard/action.ts';
import { lastFailingAt } from '../../guard/deliveries.ts';
import { readHistory } from '../../guard/history.ts';
import { readOwnTraffic } from '../../guard/own-traffic.ts';
import {
  attributesOf,
  cannotRun,
  lambdaUnchecked,
  metricsUnchecked,
  minutesOf,
  PREFLIGHT_MINUTES,
  watchStep,
} from '../../guard/preflight.ts';
import {
  alreadyUnderWay,
  chooseTrigger,
  driftNotes,
  labelOf,
  switchTrigger,
  type Trigger,
} from '../../guard/trigger.ts';
import { clockTime, HOUR, MINUTE } from '../../output/durations.ts';
import { list } from '../../output/words.ts';
import { Block, resource } from '../../steps/hcl.ts';
import { pause, setMaximumConcurrency } from '../../steps/lambda.ts';
import { MOST_RETENTION_SECONDS } from '../../steps/queue.ts';

export interface ResumeOptions {
  function?: string | undefined;
  maxConcurrency?: number | undefined;
}

export async function proposeResume(
  snapshot: Snapshot,
  context: Context,
  options: ResumeOptions,
): Promise<Proposal | Settled> {
  const trigger = chooseTrigger('resume', snapshot, options.function);
  if ('plan' in trigger) return trigger;
  const { mapping, others } = trigger;
  const cap = options.maxConcurrency === mapping.maximumConcurrency ? undefined : options.maxConcurrency;
  const onlyCap = cap !== undefined && mapping.state === 'Enabled';
  const underWay = onlyCap ? undefined : await alreadyUnderWay('resume', snapshot, mapping, cap ? undefined : context);
  if (underWay) return underWay;

  const { queue } = snapshot;
  const label = labelOf(mapping);
  const { waiting } = attributesOf(queue);
  const past = onlyCap ? { refusals: [], notes: [] } : await judgeThePause(snapshot, mapping, context);
  const refusals = [
    ...past.refusals,
    ...(onlyCap ? [] : [...cannotRun(mapping), ...(await sharedFilter(snapshot, trigger))]),
  ];
  if (cap && mapping.maximumPollers !== undefined) {
    const reason = 'This trigger has provisioned pollers, which Lambda does not combine with --max-concurrency.';
    refusals.push({ id: 'provisioned-pollers', kind: 'final', reason });
  }
  const oldCap = mapping.maximumConcurrency;
  const uncap = oldCap
    ? setMaximumConcurrency(mapping, oldCap)
    : {
        text: 'Remove the maximum concurrency.',
        aws: ['lambda', 'update-event-source-mapping', '--uuid', mapping.uuid, '--scaling-config', '{}'],
      };
  const gentle = cap || oldCap || mapping.maximumPollers || waiting === 0;
  return {
    plan: {
      action: 'resume',
      summary: onlyCap ? `Hold ${label} to ${cap} at a time.` : `Deliver from ${queue.name} to ${label} again.`,
      queue,
      changes: [
        ...(onlyCap ? [] : [{ setting: `trigger of ${label}`, before: mapping.state, after: 'Enabled' }]),
        ...(cap ? [{ setting: 'maximum concurrency', before: String(oldCap ?? 'none'), after: String(cap) }] : []),
      ],
      messages: waiting,
      notes: [
        ...(gentle ? [] : ['They replay as fast as Lambda scales up. To go gently, add --max-concurrency N.']),
        ...past.notes,
        ...driftNotes(snapshot, mapping),
      ],
      undo: onlyCap ? uncap : pause(queue, mapping, others.length > 0),
      terraform: resource('aws_lambda_event_source_mapping', parseFunctionArn(mapping.functionArn).name, {
        enabled: true,
        scaling_config: cap && new Block({ maximum_concurrency: cap }),
      }),
    },
    refusals,
    consent: 'yes',
    async apply(applying) {
      await switchTrigger('resume', applying, mapping, cap);
      return {
        outcome: 'done',
        summary: `${label} gets messages from ${queue.name}${cap ? `, at most ${cap} batches at a time` : ' again'}.`,
        next: [watchStep(queue), ...(cap ? [{ ...uncap, text: 'The cap stays until you put it back:' }] : [])],
      };
    },
  };
}

async function judgeThePause(recent: Snapshot, { uuid, modifiedAt }: ConsumerRecord, { aws }: Context) {
  const { queue, takenAt } = recent;
  const pausedAt = modifiedAt ?? takenAt;
  const windowSeconds = Math.min(MOST_RETENTION_SECONDS, takenAt - pausedAt + HOUR);
  const inView = takenAt - windowSeconds >= recent.minutes.startAt;
  const snapshot = inView ? recent : await snapshotOf(aws, { ...queue, own: true }, { windowSeconds });
  const mapping = dataOf(snapshot.consumers)?.find((candidate) => candidate.uuid === uuid);
  const refusals: Refusal[] = [...lambdaUnchecked(snapshot), ...metricsUnchecked(snapshot)];
  if (!mapping || refusals.length > 0) return { refusals, notes: [] };

  const label = labelOf(mapping);
  const failingAt = lastFailingAt(snapshot, mapping, pausedAt);
  if (failingAt === undefined) {
    const seen = [dataOf(snapshot.queue.metrics)?.received, dataOf(mapping.functionMetrics)?.invocations];
    const judged = seen.some((points) => points?.some(Boolean));
    return { refusals, notes: judged ? [] : [`No metrics show whether ${label} was working before the pause.`] };
  }
  const failing = `${label} was failing up to ${clockTime(failingAt, takenAt)}`;
  if (await changedSince(mapping, Math.min(pausedAt, failingAt + MINUTE))) {
    return { refusals, notes: [`${failing}, and has been changed since.`] };
  }
  const reason = `${failing}, and has not changed since, so the waiting messages would fail too.`;
  const next = [
    { text: 'Roll back or fix the function, then run this again. A fix elsewhere cannot be seen from here: force it.' },
  ];
  return { refusals: [{ id: 'still-failing', reason, next }], notes: [] };
}

/** An alias that is rolled back points at an older version, so only what `pause` saw can show that change. */
async function changedSince(mapping: ConsumerRecord, at: number): Promise<boolean> {
  const modifiedAt = dataOf(mapping.function)?.modifiedAt ?? 0;
  if (modifiedAt >= at) return true;
  const { entries } = await readHistory().catch(() => ({ entries: [] }));
  const paused = entries.find(({ details }) => details?.mapping === mapping.uuid);
  const seenAt = paused?.details?.functionModifiedAt;
  return typeof seenAt === 'number' && seenAt !== modifiedAt && Date.parse(paused?.endedAt ?? '') / 1000 >= at - MINUTE;
}

async function sharedFilter(snapshot: Snapshot, { mapping, others }: Trigger): Promise<Refusal[]> {
  if (!mapping.filtered) return [];
  const isOwn = await readOwnTraffic(snapshot.queue);
  const stoppedAt = (mapping.modifiedAt ?? snapshot.takenAt) + PREFLIGHT_MINUTES * MINUTE;
  const strangers = between(minutesOf(snapshot), stoppedAt).some(
    ({ at, received }) => received > 0 && !isOwn('received', at),
  );
  if (others.length === 0 && !strangers) return [];
  const rivals = others.length > 0 ? list(others.map(labelOf)) : 'another consumer';
  return [
    {
      id: 'filter-shares-queue',
      reason: `This trigger has a filter, and deletes every message that does not match it, those meant for ${rivals} too.`,
      next: [{ text: 'Give each consumer a queue of its own. For more:', command: ['explain', 'filter-discarding'] }],
    },
  ];
}
