import { INCIDENTS, type Incident, incidentAt } from '../demo/incidents.ts';
import { reportOf } from '../report/report.ts';
import { UserError } from '../text/errors.ts';
import { didYouMean } from '../text/suggest.ts';
import { invocationOf } from './options.ts';
import { render, type ShowOptions } from './show.ts';
import { print } from './terminal.ts';

const NAMES = Object.keys(INCIDENTS) as Incident[];

export async function run([typed = 'duplicates']: string[], options: ShowOptions): Promise<number> {
  const incident = NAMES.find((name) => name === typed.trim().toLowerCase());
  if (!incident) {
    throw new UserError(
      `There is no demo "${typed}".`,
      didYouMean(typed.trim(), NAMES) ?? `There are:\n${NAMES.join('\n')}`,
    );
  }
  const report = reportOf(await incidentAt(incident, Date.now() / 1000), {});
  const others = NAMES.filter((name) => name !== incident);
  report.diagnosis.notes.push(`This queue is simulated; AWS was not called. Other demos: ${others.join(', ')}.`);
  // The queue is made up, so no printed command may carry the user's own profile or endpoint.
  const { program } = invocationOf({});
  print(render(report, options, { program, region: report.signals.queue.region }));
  return 0;
}
