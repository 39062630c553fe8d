import type { Diagnosis, Finding, Unchecked } from '../../../engine/diagnosis/types.ts';
import { clockTime } from '../../../output/durations.ts';
import { list, plural } from '../../../output/words.ts';

/** Two lines of the screen. */
const MAX_NOT_CHECKED = 140;

/** A queue that is open to anyone is no incident, but too grave for a word among the risks. */
export const exposureOf = ({ status, findings }: Diagnosis): string[] =>
  findings.flatMap(({ rule, symptom }) => (rule === 'policy-public' && status !== 'critical' ? [symptom] : []));

function overLine({ rule, sinceAt, endedAt = 0, change }: Finding, { takenAt: now, past }: Diagnosis): string {
  const from = sinceAt === undefined || sinceAt === endedAt ? '' : `from ${clockTime(sinceAt, now)} `;
  const until = `${sinceAt === endedAt ? 'at' : 'until'} ${clockTime(endedAt, now)}`;
  return `Over ${past ? 'by then' : 'now'}: ${rule}, ${from}${until}${change ? `; ${change}` : ''}.`;
}

/** All that is missing, in one sentence. What is denied goes together, and reasons give way when they are many. */
function notChecked(unchecked: readonly Unchecked[]): string {
  const gaps = unchecked.map(({ reason }) => {
    const [, what = reason, why = ''] = reason.match(/^(.*?) \((.*)\)$/s) ?? [];
    return { names: what.split(/, | and /), why, reason };
  });
  const namesOf = (some: typeof gaps) => [...new Set(some.flatMap(({ names }) => names))];
  const denied = gaps.filter(({ why }) => why.startsWith('needs '));
  const actions = [...new Set(denied.map(({ why }) => why.slice('needs '.length)))].join(', ');
  const inFull = [
    ...(denied.length > 0 ? [`${list(namesOf(denied))} (needs ${actions})`] : []),
    ...gaps.filter((gap) => !denied.includes(gap)).map(({ reason }) => reason),
  ].join('; ');
  return gaps.length === 1 || inFull.length <= MAX_NOT_CHECKED ? inFull : `${list(namesOf(gaps))} (--verbose says why)`;
}

function uncheckedLines(unchecked: readonly Unchecked[], verbose: boolean): string[] {
  if (!verbose) return unchecked.length > 0 ? [`Not checked: ${notChecked(unchecked)}`] : [];
  return unchecked.map(
    ({ reason, rules }) => `Not checked: ${reason}${rules.length > 0 ? `, so not ${list(rules, 'or')}` : ''}`,
  );
}

/** The lines that close a report: what was folded away, ignored, or not seen. */
export function closingLines(diagnosis: Diagnosis, verbose = false): string[] {
  const { status, findings, past, ignored, unchecked, notes, topology } = diagnosis;
  const advice = verbose ? [] : findings.filter(({ severity }) => severity === 'advice');
  const risks = advice.flatMap(({ rule, endedAt }) => (endedAt === undefined && status !== 'critical' ? [rule] : []));
  // An alarm is news only where no finding accounts for it.
  const isNews = verbose || status === 'ok' || status === 'unknown';
  const firing = (topology?.alarms ?? []).flatMap(({ name, state }) => (isNews && state === 'ALARM' ? [name] : []));
  return [
    ...advice.filter(({ endedAt }) => endedAt !== undefined).map((finding) => overLine(finding, diagnosis)),
    risks.length > 0 && `${plural(risks.length, 'risk')} (see --verbose): ${risks.join(', ')}`,
    firing.length > 0 && `In ALARM ${past ? 'then' : 'now'}: ${firing.join(', ')}`,
    ignored.length > 0 && `${ignored.length} ignored: ${ignored.join(', ')}`,
    ...uncheckedLines(unchecked, verbose),
    ...notes,
  ].filter((line) => line !== false);
}
