import { parseArn } from './aws/address.ts';
import { invocationOf } from './cli/options.ts';
import { checkJson } from './commands/check/json.ts';
import { checker } from './commands/check/request.ts';
import { diagnosisJson } from './commands/diagnose/report/json.ts';
import { reportOf } from './commands/diagnose/report/report.ts';
import { preferencesOf, snapshotFromAws } from './commands/diagnose/request.ts';
import { readSnapshot } from './evidence/snapshot/read.ts';
import type { AnalyseOptions, CheckOptions, DiagnoseOptions, Selection } from './library/options.ts';
import type { Check, Diagnosis } from './library/output.ts';
import { requestOf, selectionOf } from './library/request.ts';

export type * from './library/options.ts';
export type * from './library/output.ts';

/** Exactly as it would be printed, with no key left `undefined`. */
const asPrinted = <Json>(json: Json): Json => JSON.parse(JSON.stringify(json));

/** What `diagnose --from FILE --json` prints, given that file parsed. It throws if that is not a snapshot. */
export function analyse(snapshot: unknown, options: AnalyseOptions = {}): Diagnosis {
  const { diagnosis } = reportOf(readSnapshot(snapshot, 'The argument'), preferencesOf(requestOf(options)));
  return asPrinted(diagnosisJson(diagnosis, { program: ['sqs-triage'], region: parseArn(diagnosis.queue.arn).region }));
}

/** What `diagnose QUEUE --json` prints. It only reads, and rejects where the command would print an error. */
export async function diagnose(queue: string, options: DiagnoseOptions = {}): Promise<Diagnosis> {
  const request = requestOf(options);
  const { snapshot, notes, region } = await snapshotFromAws(queue, request).finally(() =>
    options.signal?.throwIfAborted(),
  );
  const { diagnosis } = reportOf(snapshot, preferencesOf(request));
  diagnosis.notes.push(...notes);
  return asPrinted(diagnosisJson(diagnosis, invocationOf(request, region)));
}

/** What `check --json` prints. It only reads. A queue or region that cannot be read is in the result, as `unknown`. */
export async function check(selection: Selection, options: CheckOptions = {}): Promise<Check> {
  const { queues, ...selectors } = selectionOf(selection);
  const request = { ...requestOf(options), ...selectors };
  const { look, cost } = checker(queues, request);
  const outcome = await look().finally(() => options.signal?.throwIfAborted());
  return asPrinted(checkJson(outcome, cost(true), invocationOf(request)));
}
