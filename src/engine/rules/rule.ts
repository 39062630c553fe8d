import type { Step } from '../../steps/step.ts';
import type { Signals } from '../signals/signals.ts';

export type Category = 'duplicates' | 'stuck' | 'dead-letters' | 'loss' | 'fifo' | 'hygiene';
export type Severity = 'critical' | 'warning' | 'advice';
export type Confidence = 'confirmed' | 'likely' | 'possible';

/** A part of the snapshot that a rule reads. While one is missing, a rule that found nothing is "not checked". */
export type Need =
  | 'metrics'
  | 'history'
  | 'mappings'
  | 'functions'
  | 'functionMetrics'
  | 'dlq'
  | 'dlqMetrics'
  | 'sources'
  | 'moveTasks'
  | 'alarms'
  | 'tags';

export const UNITS = ['messages', 'per-minute', 'seconds', 'share', 'count', 'dollars-per-month'] as const;

export interface Evidence {
  name: string;
  value: number;
  unit: (typeof UNITS)[number];
}

export interface Deadline {
  at: number;
  text: string;
}

/** What a rule saw, with this queue's names and numbers. */
export interface Observation {
  severity: Severity;
  confidence: Confidence;
  symptom: string;
  rootCause: string;
  /** A number that is not known is left out. */
  evidence?: Record<string, [value: number | undefined, unit: Evidence['unit']] | undefined>;
  sinceAt?: number | undefined;
  /** The incident is over: it is advice, whatever it was. */
  endedAt?: number | undefined;
  deadline?: Deadline | undefined;
  /** The step that pushes the deadline back. It comes before every other fix, those of a cause included. */
  buysTime?: Step | undefined;
  /** Advice that messages meet now, or a series that has risen: `--symptom` makes it a warning. */
  felt?: boolean;
  /** The queue that it is about, where that is not the one diagnosed. */
  subject?: string;
  /** Where the rule's own effect and cause would mislead. */
  headline?: { effect: string; cause: string } | undefined;
  confirm: (Step | undefined)[];
  fix: (Step | false | undefined)[];
}

/** One row of the playbook. */
export interface Rule {
  id: string;
  category: Category;
  /** What people see, as a short sentence with no full stop. */
  effect: string;
  /** Why, as a clause. */
  cause: string;
  /** How it shows, and how severe that is. */
  sign: string;
  /** The look-alikes on which it stays quiet. */
  notThis?: string;
  confirm: string;
  fix: string;
  /** Topics of `explain` that go with it. */
  topics?: string[];
  needs: Need[];
  /** Rules whose findings this one can bring about. */
  explains?: string[];
  /** Rules that are a better account of the same sign. While one of them fires, this one is silent. */
  yieldsTo?: string[];
  /** Its sign takes a while to fade, so it also yields to those rules for a time after they are over. */
  lingers?: boolean;
  evaluate(signals: Signals): Observation | undefined;
}

export const defineRule = (rule: Rule): Rule => rule;

/** What a consumer that takes nothing leads to. */
export const BACKLOG_EFFECTS = ['under-capacity', 'too-old', 'retention-expiry'];

/** What failed deliveries lead to. */
export const FAILURE_EFFECTS = [
  ...BACKLOG_EFFECTS,
  'in-flight-limit',
  'fifo-group-blocked',
  'dead-letters-waiting',
  'dlq-expiry',
];

/** The causes that fail messages with nothing wrong in them, so that their repeats and dead letters are no poison. */
export const FAILING_GOOD_MESSAGES = [
  'recursion-stopped',
  'function-throttled',
  'redrive-bouncing',
  'function-timing-out',
  'function-failing',
  'visibility-too-short',
  'whole-batch-retry',
  'received-not-deleted',
];
