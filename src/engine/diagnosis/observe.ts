import { MINUTE } from '../../output/durations.ts';
import { RULES } from '../rules/index.ts';
import type { Observation, Rule } from '../rules/rule.ts';
import type { Signals } from '../signals/signals.ts';
import { MEANINGS } from './symptoms.ts';

export interface Observed extends Observation {
  rule: Rule;
  /** It explains the symptom that was reported. */
  lifted: boolean;
}

const isTrouble = ({ severity }: Observation) => severity !== 'advice';

/** The clean minutes that end an incident, as many again, and the lag of the metrics. */
const LINGER_SECONDS = 25 * MINUTE;

function beats(winner: Observed, loser: Observed, now: number): boolean {
  if (!loser.rule.yieldsTo?.includes(winner.rule.id)) return false;
  if (isTrouble(winner)) return winner.confidence !== 'possible' || !isTrouble(loser);
  if (winner.endedAt === undefined) return false;
  const lingering =
    loser.rule.lingers && now - winner.endedAt < LINGER_SECONDS && (loser.sinceAt ?? 0) < winner.endedAt;
  return lingering || loser.endedAt !== undefined;
}

/** Runs every rule, and settles between them: what is over, what the symptom lifts, and which look-alike gives way. */
export function observe(signals: Signals): { observed: Observed[]; unexplained: boolean } {
  const meaning = signals.preferences.symptom && MEANINGS[signals.preferences.symptom];
  const all = RULES.flatMap((rule): Observed[] => {
    const observation = rule.evaluate(signals);
    if (!observation) return [];
    const explains = meaning?.explainedBy.includes(rule.id) ?? false;
    const severity = observation.endedAt === undefined ? observation.severity : 'advice';
    // An incident that is over still explains what people report of it.
    const felt = explains && severity === 'advice' && (observation.felt ?? false);
    return [
      {
        ...observation,
        rule,
        severity: felt ? 'warning' : severity,
        lifted: explains && (felt || severity !== 'advice'),
      },
    ];
  });

  const stands = (candidate: Observed): boolean =>
    !all.some((other) => beats(other, candidate, signals.now) && stands(other));
  const standing = all.filter(stands);
  if (!meaning) return { observed: standing, unexplained: false };

  const visible = standing.filter(({ rule }) => rule.id !== meaning.invisibleCause);
  const explained = visible.some(
    (found) => found.lifted || (isTrouble(found) && meaning.accountedBy.includes(found.rule.id)),
  );
  // With no metrics, "nothing visible explains it" would be a guess.
  const blind = 'missing' in signals.snapshot.queue.metrics;
  return {
    observed: explained || blind ? visible : standing,
    unexplained: !explained && !blind && !meaning.invisibleCause,
  };
}
