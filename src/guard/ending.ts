import type { Plan, Refusal, Result } from './action.ts';
import type { GuardedOutput, PlanRecord } from './schema.ts';

/** A plan after its preflight. */
export interface Review {
  plan: Plan;
  warnings: PlanRecord['warnings'];
}

export interface Ending extends Omit<Result, 'outcome'> {
  outcome: GuardedOutput['outcome'];
  review?: Review | undefined;
  refusals?: Refusal[];
  counts: Record<string, number>;
  error?: GuardedOutput['error'];
}
