import { type Analysis, analyse } from '../../../engine/analyse.ts';
import type { Diagnosis, Finding } from '../../../engine/diagnosis/types.ts';
import type { Preferences } from '../../../engine/signals/preferences.ts';
import type { Signals } from '../../../engine/signals/signals.ts';
import { whyMissing } from '../../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../../evidence/snapshot/schema.ts';
import { clockTime, duration, MINUTE } from '../../../output/durations.ts';
import { UserError } from '../../../output/errors.ts';
import type { Invocation } from '../../../output/shell.ts';
import { list, plural } from '../../../output/words.ts';

/** A diagnosis with the signals behind it, which the report draws. */
export interface Report extends Analysis {
  signals: Signals;
}

export interface ReportOptions {
  invocation: Invocation;
  verbose?: boolean | undefined;
  terraform?: boolean | undefined;
}

export function reportOf(snapshot: Snapshot, preferences: Preferences): Report {
  const { signals, ...analysis } = analyse(snapshot, preferences);
  if (signals) return { ...analysis, signals };
  const { name, attributes } = snapshot.queue;
  throw new UserError(
    `The snapshot has no attributes for ${name} (${whyMissing(attributes)?.reason}).`,
    'Take a new one.',
  );
}

export const placeOf = ({ queue }: Signals): string =>
  `${queue.fifo ? 'FIFO' : 'standard'}, ${queue.region}, account ${queue.account}`;

/** Where messages come from and go to, as steps of a path. */
export function pathOf({ queue, lambdas = [], deadLetters, snapshot, role }: Signals): string[] {
  const names = deadLetters?.dlq.arn === queue.arn ? deadLetters.sourceNames : [];
  const sources = names.length > 3 ? `${names.length} sources` : list(names);
  const functions = lambdas.map(
    ({ label, batchSize, enabled }) => `Lambda ${label} (${enabled ? `batch ${batchSize}` : 'disabled'})`,
  );
  return [
    sources,
    role === 'work' ? queue.name : `${queue.name} (a DLQ)`,
    functions.length > 2 ? `${functions.length} Lambda functions` : list(functions),
    queue.redrive
      ? `${snapshot.dlq?.name ?? queue.redrive.dlqArn} after ${plural(queue.redrive.maxReceives, 'receive')}`
      : role === 'work'
        ? 'no DLQ'
        : '',
  ].filter(Boolean);
}

export function sinceOf({ sinceAt, endedAt, change }: Finding, now: number): string | undefined {
  const ended = endedAt === undefined ? '' : `over since ${clockTime(endedAt, now)}`;
  const began =
    sinceAt === undefined
      ? ''
      : `${clockTime(sinceAt, now)}, ${duration(Math.max(1, Math.round((now - sinceAt) / MINUTE)) * MINUTE)} ago`;
  const parts = [began, change, ended].filter(Boolean);
  return parts.length > 0 ? `${parts.join('; ')}.` : undefined;
}

/** The findings by how they are shown: each cause with its consequences, then incidents that are over, then risks. */
export function arrange({ findings }: Diagnosis, verbose = false) {
  const causes: { cause: Finding; consequences: Finding[] }[] = [];
  for (const finding of findings.filter(({ severity }) => verbose || severity !== 'advice')) {
    if (finding.causedBy && !verbose) causes.at(-1)?.consequences.push(finding);
    else causes.push({ cause: finding, consequences: [] });
  }
  const advice = verbose ? [] : findings.filter(({ severity }) => severity === 'advice');
  return {
    causes,
    over: advice.filter(({ endedAt }) => endedAt !== undefined),
    risks: advice.filter(({ endedAt }) => endedAt === undefined),
  };
}

/** The lines that close a report: what was folded away, ignored, or not seen. */
export function closingLines({ diagnosis, signals }: Report, verbose = false): string[] {
  const { takenAt, ignored, unchecked, notes } = diagnosis;
  const { over, risks } = arrange(diagnosis, verbose);
  const firing = (signals.alarms ?? []).flatMap(({ name, state }) => (state === 'ALARM' ? [name] : []));
  const ids = (findings: Finding[]) => findings.map(({ rule }) => rule).join(', ');
  return [
    ...over.map(({ rule, sinceAt, endedAt = takenAt, change }) => {
      const from = sinceAt === undefined || sinceAt === endedAt ? '' : `from ${clockTime(sinceAt, takenAt)} `;
      return `Over now: ${rule}, ${from}${sinceAt === endedAt ? 'at' : 'until'} ${clockTime(endedAt, takenAt)}${change ? `; ${change}` : ''}.`;
    }),
    ...(risks.length > 0
      ? [`${plural(risks.length, 'risk')} (--verbose shows ${risks.length === 1 ? 'it' : 'them'}): ${ids(risks)}`]
      : []),
    ...(firing.length > 0 ? [`In ALARM now: ${firing.join(', ')}`] : []),
    ...(ignored.length > 0 ? [`${ignored.length} ignored: ${ignored.join(', ')}`] : []),
    ...unchecked.map(
      ({ reason, rules }) =>
        `Not checked: ${reason}${verbose && rules.length > 0 ? `, so not ${list(rules, 'or')}` : ''}`,
    ),
    ...notes,
  ];
}

export const headingOf = ({ rule, category, severity, confidence, causedBy }: Finding, verbose = false): string[] => [
  rule,
  category,
  ...(verbose ? [severity] : []),
  confidence,
  ...(causedBy ? [`caused by ${causedBy}`] : []),
];

/** A consequence is folded under its cause, but its deadline never is. */
export const deadlinesOf = (cause: Finding, consequences: Finding[]): string[] => [
  ...new Set([cause, ...consequences].flatMap(({ deadline }) => deadline?.text ?? [])),
];
