import * as z from 'zod/mini';
import { UNITS } from '../../../engine/rules/rule.ts';
import { trailFields } from './trail-json.ts';

const text = z.optional(z.string());
const time = z.optional(z.iso.datetime());

const step = z.object({ text: z.string(), or: z.optional(z.literal(true)), command: text, aws: text, terraform: text });

const finding = z.object({
  rule: z.string(),
  state: z.enum(['ongoing', 'recovering', 'over']),
  category: z.enum(['duplicates', 'stuck', 'dead-letters', 'loss', 'fifo', 'hygiene']),
  severity: z.enum(['critical', 'warning', 'advice']),
  confidence: z.enum(['confirmed', 'likely', 'possible']),
  subject: z.string(),
  title: z.string(),
  symptom: z.string(),
  rootCause: z.string(),
  evidence: z.array(z.object({ name: z.string(), value: z.number(), unit: z.enum(UNITS) })),
  since: time,
  ended: time,
  change: text,
  ...trailFields,
  deadline: time,
  deadlineText: text,
  causedBy: text,
  confirm: z.array(step),
  fix: z.array(step),
});

/** What `diagnose --json` prints. */
export const diagnosisSchema = z.object({
  schemaVersion: z.literal(1),
  queue: z.object({ name: z.string(), arn: z.string(), url: z.string() }),
  takenAt: z.iso.datetime(),
  status: z.enum(['ok', 'warning', 'critical', 'unknown']),
  verdict: z.string(),
  findings: z.array(finding),
  unchecked: z.array(z.object({ rules: z.array(z.string()), reason: z.string() })),
  ignored: z.array(z.string()),
  notes: z.array(z.string()),
});

export type DiagnosisJson = z.infer<typeof diagnosisSchema>;
