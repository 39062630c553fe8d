import type { Analysis } from '../analyse.ts';
import { runRule } from '../diagnosis/observe.ts';
import { RULES, type RuleId } from '../rules/index.ts';
import { dependenciesOf } from '../rules/inputs.ts';
import type { Rule } from '../rules/rule.ts';
import { inputsOf } from '../signals/define.ts';
import type { Look, Screen } from './screen.ts';

const byItself =
  (rule: Rule<RuleId>): Screen =>
  async (_, look) =>
    (runRule(rule, await look(...inputsOf(dependenciesOf(rule)))).seen?.severity ?? 'advice') === 'advice';

const SCREENS = [...new Set(RULES.flatMap((rule) => (rule.screens === 'itself' ? byItself(rule) : rule.screens)))];

/** Whether every rule's screens rule it out. `settings` is the analysis of the settings and live counts alone. */
export async function passesScreens({ diagnosis, signals }: Analysis, look: Look): Promise<boolean> {
  if (!signals || diagnosis.status !== 'ok') return false;
  let sawAll = true;
  const checkedLook: Look = async (...inputs) => {
    const seen = await look(...inputs);
    sawAll &&= inputs.every((input) => seen.read(input).gaps.every(({ missing }) => missing.cause === 'skipped'));
    return seen;
  };
  const passes = await Promise.all(SCREENS.map((screen) => screen(signals, checkedLook)));
  return sawAll && passes.every(Boolean);
}
