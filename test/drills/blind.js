import { isHealthy, unfounded } from './judge.js';
import { simulate } from './simulate.js';

/** Without these, the queue's own state is not known. */
const ESSENTIAL = ['GetQueueAttributes', 'GetMetricData'];

/**
 * Runs each case again with each kind of call denied in turn. Less evidence may give a vaguer answer, but never
 * an alarm on a healthy queue, a false "confirmed" cause, or "ok" for an incident whose own queue could not be read.
 */
export async function scoreBlind(names, seeds, diagnose) {
  let runs = 0;
  let misses = 0;
  for (const name of names) {
    for (const seed of seeds) {
      const story = simulate(name, seed);
      const { world, expected } = story;
      const whole = await diagnose(story);
      const known = new Set(whole.report?.findings?.map(({ rule }) => rule));
      const answered = whole.meter.calls.filter(({ service }) => !world.denied.has(service));
      for (const operation of new Set(answered.map((call) => call.operation))) {
        world.denied.add(operation);
        const { report = {}, fault } = await diagnose(story);
        world.denied.delete(operation);
        const { status, findings = [] } = report;
        const invented = unfounded(findings, expected).find(
          ({ rule, confidence }) => confidence === 'confirmed' && !known.has(rule),
        );
        const falseAlarm =
          isHealthy(expected) && whole.report?.status === 'ok' && ['warning', 'critical'].includes(status);
        const falseCalm = !isHealthy(expected) && status === 'ok' && ESSENTIAL.includes(operation);
        const miss =
          fault ??
          (falseAlarm || falseCalm || invented ? `said ${status}, ${(invented ?? findings[0])?.rule}` : undefined);
        if (miss) console.log(`${name} --seed ${seed} without ${operation}: ${miss}`);
        runs += 1;
        misses += miss ? 1 : 0;
      }
    }
  }
  console.log(`${runs - misses}/${runs} right with one kind of call denied`);
  return misses === 0;
}
