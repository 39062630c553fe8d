import { diagnose, diagnoseSignals } from '../../engine/diagnosis/diagnose.ts';
import type { Diagnosis } from '../../engine/diagnosis/types.ts';
import { awaitsData } from '../../engine/diagnosis/unchecked.ts';
import type { Preferences } from '../../engine/signals/preferences.ts';
import { readSignals, type Signals } from '../../engine/signals/signals.ts';
import { whyMissing } from '../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import type { Report } from '../diagnose/report/report.ts';
import type { Pass } from './screen.ts';
import type { Place, SelectedQueue } from './select.ts';

export interface Ignore {
  rule: string;
  /** Absent for every queue. */
  queues: RegExp | undefined;
}

/** What the user says of all the queues. */
export interface Wishes extends Omit<Preferences, 'symptom' | 'ignore'> {
  ignores: Ignore[];
}

/** A queue that has been read. Its series live only as long as its batch. */
export interface Reading {
  queue: SelectedQueue;
  place: Place;
  snapshot: Snapshot;
  /** Set if it passed the screen, and the snapshot holds its settings alone. */
  pass: Pass | undefined;
}

/** What is kept of a queue. */
export interface Entry {
  diagnosis: Diagnosis;
  place: Place;
  /** Why it cannot be called well, whatever is set aside: its attributes or its metrics could not be read. */
  blind: string | undefined;
  screened: boolean;
  /** It is not known to be in the caller's account. */
  foreign?: boolean;
  waiting?: number | undefined;
  oldestSeconds?: number | undefined;
  /** Its DLQ, and whether what that holds can be this queue's doing. */
  dlq?: { name: string; arn: string; held: number; accountable: boolean } | undefined;
  /** For a DLQ: the sources under which some of its findings are shown instead. */
  shownUnder?: string[] | undefined;
  /** In a soak: the rules whose findings were set aside, as they are from before it. */
  earlier?: string[] | undefined;
}

/** The engine's report under the user's wishes; absent if the queue's attributes could not be read. */
export function reportOn(queue: SelectedQueue, snapshot: Snapshot, wishes: Wishes): Report | undefined {
  const { ignores, maxAgeSeconds } = wishes;
  const ignoredOn = (name: string) =>
    ignores.filter(({ queues }) => queues?.test(name) ?? true).map(({ rule }) => rule);
  const preferences: Preferences = { ...wishes, ignore: ignoredOn(queue.name) };
  const first = readSignals(snapshot, preferences);
  if (!first) return undefined;
  const diagnosis = diagnoseSignals(first);

  const aboutItsDlq = diagnosis.findings.filter(({ rule, subject }) => ignoredOn(subject).includes(rule));
  // Old messages are a DLQ's job, so a promise for a whole selection is not about its DLQs.
  const exempt = maxAgeSeconds !== undefined && first.isParked && !queue.named;
  if (aboutItsDlq.length === 0 && !exempt) return { diagnosis, signals: first };
  const signals = readSignals(snapshot, {
    ...wishes,
    maxAgeSeconds: exempt ? undefined : maxAgeSeconds,
    ignore: [...ignoredOn(queue.name), ...aboutItsDlq.map(({ rule }) => rule)],
  }) as Signals;
  return { diagnosis: diagnoseSignals(signals), signals };
}

function whyBlind(signals: Signals): string | undefined {
  const missing = whyMissing(signals.snapshot.queue.metrics);
  if (missing) return `No metrics (${missing.reason}).`;
  return awaitsData(signals) ? 'No recent metrics. Try again in 15 minutes.' : undefined;
}

export function entryOf({ queue: { own }, snapshot, place, pass }: Reading, report: Report | undefined): Entry {
  if (!report) {
    const diagnosis = diagnose(snapshot);
    return { diagnosis, place, blind: diagnosis.verdict, screened: false, foreign: !own };
  }
  const { queue, deadLetters, age } = report.signals;
  const { dlq, accountable = false } = deadLetters ?? {};
  return {
    diagnosis: pass
      ? { ...report.diagnosis, status: 'ok', verdict: 'The screen found no sign of trouble.' }
      : report.diagnosis,
    place,
    blind: pass ? undefined : whyBlind(report.signals),
    screened: pass !== undefined,
    foreign: !own,
    waiting: queue.waiting,
    oldestSeconds: (queue.held > 0 && age.seconds) || undefined,
    dlq: dlq && dlq.arn !== queue.arn ? { name: dlq.name, arn: dlq.arn, held: dlq.held, accountable } : undefined,
  };
}
