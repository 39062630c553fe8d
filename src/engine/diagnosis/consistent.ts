import type { Step } from '../../steps/step.ts';
import type { Finding } from './types.ts';

/** Findings that give one value for each setting. The first to name a setting decides it, since causes come first. */
export function withOneValueEach(findings: readonly Finding[]): Finding[] {
  const deciders = new Map<string, Step>();
  function agreed(step: Step): Step {
    const settings = Object.entries(step.sets ?? {});
    const [rival] = settings.flatMap(([name, value]) => {
      const decider = deciders.get(name);
      return decider && decider.sets?.[name] !== value ? decider : [];
    });
    if (!rival) for (const [name] of settings) deciders.set(name, step);
    return rival ?? step;
  }
  return findings.map((finding) => ({ ...finding, fix: [...new Set(finding.fix.map(agreed))] }));
}
