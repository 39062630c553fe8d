import { printable, printableJson } from '../../output/printable.ts';
import type { Invocation } from '../../output/shell.ts';
import { diagnosisJson } from '../diagnose/report/json.ts';
import type { Cost } from './cost.ts';
import type { CheckJson } from './json-schema.ts';
import { foundNothing, type Outcome, type Row } from './outcome.ts';
import { summaryOf } from './text.ts';

function rowJson(row: Row, invocation: Invocation): CheckJson['queues'][number] {
  const { diagnosis, place, standing, screened, waiting, oldestSeconds, shownUnder, earlier } = row;
  return {
    ...diagnosisJson(diagnosis, { ...invocation, ...place }),
    ...{ standing, screened, waiting, oldestSeconds, shownUnder, earlier, ...place },
  };
}

/** The JSON, with a line for each queue. That of a large account is never held as one string. */
export function* jsonLines(outcome: Outcome, cost: Cost, invocation: Invocation): Generator<string> {
  const { status, rows, problems, note } = outcome;
  const summary = summaryOf(outcome);
  const { message = rows[0]?.diagnosis.verdict ?? summary, hint = rows[0]?.diagnosis.notes[0] } = problems[0] ?? {};
  const head: Omit<CheckJson, 'queues'> = {
    ...{ schemaVersion: 1, status, summary, note, cost, problems },
    error: foundNothing(outcome) ? { message, hint } : undefined,
  };
  yield `${printableJson(head).slice(0, -'\n}'.length)},\n  "queues": [`;
  for (const [index, row] of rows.entries()) {
    yield `    ${printable(JSON.stringify(rowJson(row, invocation)))}${index < rows.length - 1 ? ',' : ''}`;
  }
  yield '  ]\n}';
}
