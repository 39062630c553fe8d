import { MINUTE } from '../../output/durations.ts';
import { bySeverity } from '../diagnosis/rank.ts';
import type { Diagnosis, Finding } from '../diagnosis/types.ts';
import { RULES } from '../rules/index.ts';

/** One finding, from its onset to its end. */
export interface Incident {
  /** As it was at its worst, which was at `worstAt`. */
  finding: Finding;
  worstAt: number;
  /** Absent when it is older than the data. */
  sinceAt: number | undefined;
  /** Absent while it goes on. */
  endedAt: number | undefined;
  /** Messages were purged or expired in it, and not just about to be. */
  hasLost: boolean;
}

interface Followed extends Incident {
  firstSeenAt: number;
  lastSeenAt: number;
  /** It was at some time more than a consequence of another. */
  isCause: boolean;
  /** The engine itself called it over, and did not just stop seeing it. */
  isOver: boolean;
}

/** An incident stays in a diagnosis for ten clean minutes, so none fits between two looks. */
export const STEP_SECONDS = 10 * MINUTE;

/** More findings than one diagnosis has. */
const NEARBY = 10;

const CONFIDENCES = ['confirmed', 'likely', 'possible'];

const keyOf = ({ rule, subject }: Finding) => `${rule} ${subject}`;
const isTrouble = ({ severity }: Finding) => severity !== 'advice';
const hasLost = ({ evidence }: Finding) => evidence.some(({ name }) => name === 'vanished' || name === 'expired');
const isWorse = (a: Finding, b: Finding) =>
  (Number(hasLost(b)) - Number(hasLost(a)) ||
    Number(Boolean(a.causedBy)) - Number(Boolean(b.causedBy)) ||
    bySeverity(a, b) ||
    CONFIDENCES.indexOf(a.confidence) - CONFIDENCES.indexOf(b.confidence)) < 0;

/** The first minute at which something holds that did not at `fromAt`, and does at `untilAt`. */
function firstMinute(fromAt: number, untilAt: number, holds: (at: number) => boolean): number {
  if (untilAt - fromAt <= MINUTE) return untilAt;
  const middle = fromAt + Math.ceil((untilAt - fromAt) / MINUTE / 2) * MINUTE;
  return holds(middle) ? firstMinute(fromAt, middle, holds) : firstMinute(middle, untilAt, holds);
}

/** Whether the first began while the second went on. */
export const beganIn = ({ sinceAt = 0 }: Incident, other: Incident): boolean =>
  sinceAt >= (other.sinceAt ?? 0) - STEP_SECONDS && sinceAt < (other.endedAt ?? Infinity);

/** An incident's first minutes can pass for a look-alike, and so can its traces once it has left the window's end. */
function isLookAlike(one: Followed, other: Followed): boolean {
  if (one === other || !other.isCause) return false;
  const wasGlimpsed = one.firstSeenAt === one.lastSeenAt && one.endedAt !== undefined && !one.isOver;
  const wasReplaced = (other.sinceAt ?? 0) <= one.lastSeenAt && other.lastSeenAt > one.lastSeenAt;
  const yields = RULES.find(({ id }) => id === one.finding.rule)?.yieldsTo?.includes(other.finding.rule) ?? false;
  return (wasGlimpsed && wasReplaced) || (yields && beganIn(one, other));
}

/**
 * The incidents that diagnoses at these times show, oldest first. An onset or an end that the engine gives stands.
 * Otherwise it is the minute in which the finding came or went.
 */
export function incidentsOver(times: readonly number[], diagnoseAt: (at: number) => Diagnosis): Incident[] {
  const all: Followed[] = [];
  const latest = new Map<string, Followed>();
  const shows = (key: string, at: number) =>
    diagnoseAt(at).findings.some((one) => keyOf(one) === key && isTrouble(one));
  let previousAt: number | undefined;

  function begin(finding: Finding, at: number, sinceAt: number | undefined): Followed {
    const seen = { firstSeenAt: at, lastSeenAt: at, isCause: false, isOver: false };
    const incident = { finding, worstAt: at, sinceAt, endedAt: undefined, hasLost: hasLost(finding), ...seen };
    latest.set(keyOf(finding), incident);
    all.push(incident);
    return incident;
  }

  function follow(finding: Finding, at: number) {
    const key = keyOf(finding);
    const known = latest.get(key);
    const cameAt = () => previousAt && firstMinute(previousAt, at, (then) => shows(key, then));
    const goesOn = known && (finding.sinceAt ?? at - STEP_SECONDS) <= (known.endedAt ?? at);
    const incident = goesOn ? known : begin(finding, at, finding.sinceAt ?? cameAt());
    Object.assign(incident, { lastSeenAt: at, endedAt: finding.endedAt, isOver: finding.endedAt !== undefined });
    incident.hasLost ||= hasLost(finding);
    incident.isCause ||= !finding.causedBy;
    if (isWorse(finding, incident.finding)) Object.assign(incident, { finding, worstAt: at });
  }

  function end(finding: Finding, at: number, endedAt: number) {
    const known = latest.get(keyOf(finding));
    const isKnown = known && (finding.sinceAt ?? 0) <= (known.endedAt ?? at);
    if (!isKnown && endedAt < (times[0] ?? at)) return;
    if (isKnown && known.isOver) return;
    const incident = isKnown ? known : Object.assign(begin(finding, at, finding.sinceAt), { isCause: true });
    Object.assign(incident, { endedAt, isOver: true });
  }

  for (const at of times) {
    const { findings, status } = diagnoseAt(at);
    // What cannot be seen has not been seen to end.
    if (status === 'unknown' && findings.length === 0) continue;
    for (const finding of findings) {
      if (isTrouble(finding)) follow(finding, at);
      else if (finding.endedAt !== undefined) end(finding, at, finding.endedAt);
    }
    for (const [key, incident] of latest) {
      if (incident.endedAt === undefined && incident.lastSeenAt < at)
        incident.endedAt = firstMinute(incident.lastSeenAt, at, (then) => !shows(key, then));
    }
    previousAt = at;
  }
  const near = (index: number) => all.slice(Math.max(0, index - NEARBY), index + NEARBY);
  return all
    .filter((one, index) => one.hasLost || (one.isCause && !near(index).some((other) => isLookAlike(one, other))))
    .sort((a, b) => (a.sinceAt ?? 0) - (b.sinceAt ?? 0));
}
