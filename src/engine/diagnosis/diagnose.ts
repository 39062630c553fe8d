import { dataOf, whyMissing } from '../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { duration } from '../../output/durations.ts';
import { count, list, plural } from '../../output/words.ts';
import { RULES } from '../rules/index.ts';
import { type Preferences, withTags } from '../signals/preferences.ts';
import { readSignals, type Signals } from '../signals/signals.ts';
import { type Observed, observe } from './observe.ts';
import { rank } from './rank.ts';
import type { Diagnosis, Finding, Status } from './types.ts';
import { awaitsData, uncheckedOf } from './unchecked.ts';

function statusOf([worst]: Finding[], signals: Signals): Status {
  if (worst && worst.severity !== 'advice') return worst.severity;
  return whyMissing(signals.snapshot.queue.metrics) || awaitsData(signals) ? 'unknown' : 'ok';
}

/** Why what may look alarming is not. */
function calmVerdict({ queue, minutes, backlog, polling, isParked, flows }: Signals, ignored: string[]): string {
  if (ignored.length > 0) return 'Nothing is wrong, apart from what is ignored.';
  if (isParked && queue.held === 0) return 'This DLQ is empty.';
  if (minutes.length === 0 || (queue.held === 0 && flows.sent === 0 && flows.received === 0))
    return 'The queue is empty and idle.';
  if (polling.onSchedule && queue.waiting > 0) {
    return `${plural(queue.waiting, 'message waits', 'messages wait')} for a consumer that runs on a schedule, and is not overdue.`;
  }
  if (backlog.drainSeconds !== undefined && queue.waiting > flows.deleted) {
    return `A backlog of ${count(queue.waiting)} is draining, and will be gone in about ${duration(Math.ceil(backlog.drainSeconds / 60) * 60)}.`;
  }
  return 'Nothing is wrong.';
}

function verdictOf(status: Status, [first]: Finding[], signals: Signals, ignored: string[]): string {
  if (status === 'ok') return calmVerdict(signals, ignored);
  if (status === 'unknown' || !first) {
    return awaitsData(signals)
      ? 'There are messages but no recent metrics. Try again in 15 minutes.'
      : 'Its metrics could not be read, and the live counts alone cannot show that it is well.';
  }
  return `${first.effect}: ${first.confidence === 'possible' ? 'it may be that ' : ''}${first.title}.`;
}

export function diagnoseSignals(signals: Signals): Diagnosis {
  const { queue, preferences, now } = signals;
  const { observed, unexplained } = observe(signals);
  const { dlq } = signals.snapshot;
  const ignoredOnDlq = withTags({}, dataOf(dlq?.tags)).preferences.ignore;
  const isIgnored = ({ rule, subject }: Observed) =>
    preferences.ignore?.includes(rule.id) || (subject === dlq?.name && ignoredOnDlq?.includes(rule.id));
  const findings = rank(
    observed.filter((found) => !isIgnored(found)),
    signals,
  );
  const ignored = observed.filter(isIgnored);
  const status = statusOf(findings, signals);
  const strays = (preferences.ignore ?? []).filter((id) => !RULES.some((rule) => rule.id === id));
  return {
    queue: { name: queue.name, arn: queue.arn, url: queue.url },
    takenAt: now,
    status,
    verdict: verdictOf(
      status,
      findings,
      signals,
      ignored.filter(({ severity }) => severity !== 'advice').map(({ rule }) => rule.id),
    ),
    findings,
    unchecked: uncheckedOf(
      signals,
      observed.map(({ rule }) => rule.id),
    ),
    ignored: ignored.map(({ rule }) => rule.id),
    notes: [
      ...signals.notes,
      ...(strays.length > 0 ? [`The tag sqs-triage:ignore names no such rule: ${list(strays)}.`] : []),
      ...(unexplained ? [`Nothing visible explains the symptom "${preferences.symptom}".`] : []),
    ],
  };
}

/** What is wrong with a queue, from its snapshot alone. */
export function diagnose(snapshot: Snapshot, preferences: Preferences = {}): Diagnosis {
  const signals = readSignals(snapshot, preferences);
  if (signals) return diagnoseSignals(signals);
  const { name, arn, url, attributes } = snapshot.queue;
  const reason = whyMissing(attributes)?.reason;
  return {
    queue: { name, arn, url },
    takenAt: snapshot.takenAt,
    status: 'unknown',
    verdict: `The queue could not be read (${reason}).`,
    findings: [],
    unchecked: [{ rules: RULES.map(({ id }) => id), reason: `the queue (${reason})` }],
    ignored: [],
    notes: [],
  };
}
