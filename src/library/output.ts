// The package's declarations of these two are generated from the JSON Schemas, so that they need no other package.
export type { CheckJson as Check } from '../commands/check/json-schema.ts';
export type { DiagnosisJson as Diagnosis } from '../commands/diagnose/report/json-schema.ts';
