import { MAX_RETENTION_SECONDS } from '../../steps/queue.ts';
import { missingAlarms } from '../rules/hygiene/alarm-missing.ts';
import type { RuleId } from '../rules/index.ts';
import type { Signals } from '../signals/signals.ts';
import type { Diagnosis } from './types.ts';

export type Mark = 'passed' | 'failed' | 'question' | 'not checked' | 'not visible';

interface Item {
  text: string;
  /** The item fails if any of these fired. */
  rules: RuleId[];
  /** What it takes to judge it at all. Without that, the item does not apply. */
  about?: 'lambda' | 'work' | 'dlq';
  /** The mark where no rule fired, if that is not simply a pass. */
  judge?(signals: Signals): Mark | undefined;
}

const alarmed =
  (of: 'queue' | 'function', suffixes: string[]) =>
  (signals: Signals): Mark => {
    const missing = missingAlarms(signals);
    return !missing
      ? 'not checked'
      : missing.some(([, plan]) => plan.of === of && suffixes.includes(plan.suffix))
        ? 'failed'
        : 'passed';
  };

const VISIBLE: Item[] = [
  {
    text: 'The visibility timeout fits the function',
    about: 'lambda',
    rules: ['visibility-too-short', 'visibility-below-guidance', 'visibility-too-long'],
  },
  {
    text: 'Batches report partial failures',
    about: 'lambda',
    rules: ['partial-batch-off', 'whole-batch-retry'],
  },
  { text: 'A DLQ is attached', about: 'work', rules: ['dlq-missing', 'dlq-unreachable', 'dlq-on-function'] },
  {
    text: 'The receive count is sensible',
    about: 'work',
    rules: ['max-receives-low', 'receives-outlast-retention'],
    judge: ({ queue }) => (queue.redrive ? undefined : 'failed'),
  },
  {
    text: 'The DLQ keeps messages for 14 days',
    about: 'dlq',
    rules: [],
    judge: ({ deadLetters }) => (deadLetters?.dlq.retentionSeconds === MAX_RETENTION_SECONDS ? 'passed' : 'failed'),
  },
  { text: "An alarm watches the DLQ's depth", about: 'dlq', rules: [], judge: alarmed('queue', ['not-empty']) },
  {
    text: 'An alarm watches the age of the oldest message',
    about: 'work',
    rules: [],
    judge: alarmed('queue', ['age']),
  },
  {
    text: "Alarms watch the function's errors and throttles",
    about: 'lambda',
    rules: [],
    judge: alarmed('function', ['errors', 'throttles']),
  },
  { text: 'Every alarm can do its job', rules: ['alarm-blind'] },
  {
    text: 'Consumers use long polling',
    about: 'work',
    rules: ['short-polling'],
    // A consumer can ask for a wait of its own on each receive.
    judge: ({ queue, lambdas }) => (queue.waitTimeSeconds === 0 && !lambdas?.length ? 'not visible' : undefined),
  },
  { text: 'Messages are encrypted at rest', rules: ['unencrypted'] },
  { text: 'The access policy is narrow', rules: ['policy-public', 'policy-too-broad'] },
  {
    text: 'Concurrency is capped, if something downstream must be protected',
    about: 'lambda',
    rules: [],
    judge: ({ lambdas }) =>
      lambdas?.every((consumer) => consumer.maximumConcurrency ?? consumer.maximumPollers) ? 'passed' : 'question',
  },
];

export const VISIBLE_ITEMS = VISIBLE.map(({ text }) => text);

export const INVISIBLE_ITEMS = [
  'The consumer is idempotent, with uniqueness enforced where the effect happens',
  'FIFO is used only where order matters, with fine groups',
  'Payloads are validated before they are sent',
  'Private subnets reach SQS through a VPC endpoint with a policy',
  'The DLQ has an owner, who can inspect, decide, replay without doubling, and track the replay',
];

export const FAILURE_PATHS = [
  'a crash half-way, and one just after the side effect',
  'a slow database',
  'a timeout that is too short',
  'one bad record in a batch',
  'the same message twice',
  'poison all the way to the DLQ',
  'a replay',
  'a restart during work',
];

/** The production checklist, for this queue. */
export function checklistOf(
  signals: Signals,
  { findings, ignored, unchecked }: Diagnosis,
): { text: string; mark: Mark }[] {
  const { lambdas, deadLetters, isParked, queue } = signals;
  const fired = [...findings.filter(({ endedAt }) => endedAt === undefined).map(({ rule }) => rule), ...ignored];
  const blind = unchecked.flatMap(({ rules }) => rules);
  const applies = {
    work: !isParked,
    lambda: lambdas && lambdas.length > 0,
    dlq: deadLetters ? true : queue.redrive ? undefined : false,
  };
  const visible = VISIBLE.flatMap(({ text, rules, about, judge }): { text: string; mark: Mark }[] => {
    if (about && applies[about] === false) return [];
    if (about && applies[about] === undefined) return [{ text, mark: 'not checked' }];
    if (rules.some((rule) => fired.includes(rule))) return [{ text, mark: 'failed' }];
    return [
      { text, mark: judge?.(signals) ?? (rules.some((rule) => blind.includes(rule)) ? 'not checked' : 'passed') },
    ];
  });
  return [...visible, ...INVISIBLE_ITEMS.map((text) => ({ text, mark: 'not visible' as const }))];
}
