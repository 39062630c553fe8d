import type { Signals } from '../../engine/signals/signals.ts';
import { peak } from '../../engine/stats/series.ts';
import type { Attributes, Snapshot } from '../../evidence/snapshot/schema.ts';
import { nothingToDo, type Proposal, type Refusal, refuse, type Settled } from '../../guard/action.ts';
import { signalsNow } from '../../guard/health.ts';
import { lambdaUnchecked, metricsUnchecked, watchStep } from '../../guard/preflight.ts';
import { changeSetting } from '../../guard/verify.ts';
import { duration, MINUTE, typedDuration } from '../../output/durations.ts';
import { queueArgument } from '../../output/shell.ts';
import { count, plural } from '../../output/words.ts';
import { diagnoseQueue } from '../../steps/messages.ts';
import { MOST_RETENTION_SECONDS, setRetention, setVisibility } from '../../steps/queue.ts';

const ACTION = 'set-visibility';
const UNKNOWN_TIME = 'unknown-processing-time';
/** Near enough to the quota of 120,000 that ordinary work would fill the rest. */
const MOST_IN_FLIGHT = 100_000;

const SETTING = {
  name: 'VisibilityTimeout',
  of: ({ visibilitySeconds }: Attributes) => String(visibilitySeconds),
} as const;

export interface VisibilityOptions {
  seconds: number | 'auto';
  /** The p99 of a consumer that AWS cannot see. */
  processingSeconds: number | undefined;
}

export function proposeVisibility(snapshot: Snapshot, options: VisibilityOptions): Proposal | Settled {
  const signals = signalsNow(snapshot, { processingSeconds: options.processingSeconds });
  const { queue, lambdas: consumers = [] } = signals;
  const blind = [...lambdaUnchecked(snapshot), ...metricsUnchecked(snapshot)];
  const current = queue.visibilitySeconds;
  const auto = options.seconds === 'auto';
  const seconds = options.seconds === 'auto' ? signals.proposedVisibility : options.seconds;
  if (seconds === undefined) {
    return refuse(
      { action: ACTION, queue, summary: 'Choose a visibility timeout.' },
      {
        id: 'no-proposal',
        reason: blind[0]?.reason ?? `Nothing shows how long the slowest work from ${queue.name} takes.`,
        next: [{ text: 'Give a duration in place of auto, or add the p99 as --processing-time.' }],
      },
    );
  }
  const [before, after] = [typedDuration(current), typedDuration(seconds)];
  if (seconds === current || (auto && seconds < current)) {
    const enough = seconds < current ? `. ${after} would do, but auto never lowers it` : '';
    return nothingToDo(ACTION, queue, `The visibility timeout of ${queue.name} is already ${before}${enough}.`);
  }

  const { text: summary, terraform } = setVisibility(queue, seconds);
  const undo = setVisibility(queue, current);
  // Going back to what the queue had is no slip of the finger, which is all that this refusal guards against.
  if (current < seconds && !isWorkKnown(signals)) undo.command?.push('--force', UNKNOWN_TIME);
  return {
    plan: {
      action: ACTION,
      summary,
      queue,
      changes: [{ setting: 'visibility timeout', before, after }],
      notes: [
        `Messages in flight keep their old timer: ${count(queue.inFlight)} now.`,
        ...(consumers.length === 0 ? ['A consumer that is not Lambda may set its own timeout on each receive.'] : []),
      ],
      undo,
      terraform,
    },
    refusals: [...tooShort(signals, seconds), ...(seconds > current ? tooLong(signals, seconds) : []), ...blind],
    consent: 'yes',
    async apply(context) {
      const notes = await changeSetting(context, queue, SETTING, queue, { visibilitySeconds: seconds });
      const done = `The visibility timeout of ${queue.name} is now ${after}.`;
      return { outcome: 'done', summary: done, notes, next: [watchStep(queue)] };
    },
  };
}

/** A function's timeout bounds its work, so that counts as knowing. */
const isWorkKnown = ({ lambdas: consumers = [], preferences, processingSeconds }: Signals) =>
  preferences.processingSeconds !== undefined ||
  (consumers.length > 0 ? consumers.every((consumer) => consumer.function) : Boolean(processingSeconds));

/** Time in flight is a mean, and the slow end of most work takes about this many times as long. */
const SLOW_END_FACTOR = 2;

function tooShort(signals: Signals, seconds: number): Refusal[] {
  const { queue, lambdas: consumers = [], preferences, processingSeconds = 0 } = signals;
  const twice = 'so messages would be delivered again while they are worked on';
  const next = signals.proposedVisibility
    ? [{ text: 'Take the value that fits:', command: [ACTION, queueArgument(queue), 'auto'] }]
    : [];
  const timeout = peak(consumers, (consumer) => consumer.function?.timeoutSeconds ?? 0);
  const slowest = consumers.find((consumer) => consumer.function?.timeoutSeconds === timeout);
  if (slowest && seconds < timeout) {
    const reason = `${slowest.label} may run for ${duration(timeout)}, ${twice}.`;
    return [{ id: 'below-function-timeout', reason, next }];
  }
  const lowers = seconds < queue.visibilitySeconds;
  const stated = preferences.processingSeconds;
  const slowEnd = stated ?? processingSeconds * (lowers && consumers.length === 0 ? SLOW_END_FACTOR : 1);
  if (seconds < slowEnd) {
    const takes = stated
      ? `takes ${duration(stated)}`
      : `takes ${duration(processingSeconds)} on average, and some longer`;
    return [{ id: 'below-processing-time', reason: `The work ${takes}, ${twice}.`, next }];
  }
  if (!lowers || isWorkKnown(signals)) return [];
  return [
    {
      id: UNKNOWN_TIME,
      reason: `This lowers it to ${plural(seconds, 'second')}, and nothing shows how long the work takes. Too low, and it is done twice.`,
      next: [
        { text: 'Check the unit: 6 is six seconds, 6m six minutes. If it is meant, add the p99 as --processing-time.' },
      ],
    },
  ];
}

function tooLong({ queue, repeats, flows }: Signals, seconds: number): Refusal[] {
  const refusals: Refusal[] = [];
  const receives = queue.redrive?.maxReceives ?? 0;
  if (receives * seconds >= queue.retentionSeconds) {
    const longer = setRetention(queue);
    refusals.push({
      id: 'expires-before-dlq',
      reason: `${plural(receives, 'receive')} would take ${duration(receives * seconds)}, and messages are kept for ${duration(queue.retentionSeconds)}: one that fails would expire before it reached the DLQ.`,
      next: [
        receives * seconds < MOST_RETENTION_SECONDS ? longer : { text: 'Choose a shorter timeout, or fewer receives.' },
      ],
    });
  }
  // A failed delivery stays in flight for the whole timeout, but no more can than there are messages.
  const failing = ((repeats?.perMinute ?? 0) * seconds) / MINUTE;
  const inFlight = Math.min(failing, queue.depth + ((flows?.sent ?? 0) * seconds * Math.max(1, receives)) / MINUTE);
  if (inFlight >= MOST_IN_FLIGHT) {
    refusals.push({
      id: 'in-flight-limit',
      reason: `Failed deliveries would hold about ${count(inFlight)} messages in flight, and at 120,000 SQS delivers no more.`,
      next: [diagnoseQueue('Find what fails first:', queue)],
    });
  }
  return refusals;
}
