import { parseArn } from './aws/address.ts';
import { diagnosisJson } from './commands/diagnose/report/json.ts';
import type { DiagnosisJson } from './commands/diagnose/report/json-schema.ts';
import { analyse as analyseSnapshot } from './engine/analyse.ts';
import type { Preferences } from './engine/signals/preferences.ts';
import { readSnapshot } from './evidence/snapshot/read.ts';

export type AnalyseOptions = Pick<Preferences, 'symptom' | 'processingSeconds' | 'maxAgeSeconds' | 'ignore'>;
export type Diagnosis = DiagnosisJson;

/** What `diagnose --from FILE --json` prints, given that file parsed. It throws if that is not a snapshot. */
export function analyse(snapshot: unknown, options: AnalyseOptions = {}): Diagnosis {
  const { diagnosis } = analyseSnapshot(readSnapshot(snapshot, 'The argument'), options);
  const invocation = { program: ['sqs-triage'], region: parseArn(diagnosis.queue.arn).region };
  return JSON.parse(JSON.stringify(diagnosisJson(diagnosis, invocation)));
}
