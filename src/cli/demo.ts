import { INCIDENTS, type Incident, incidentAt } from '../demo/incidents.ts';
import { reportOf } from '../report/report.ts';
import { UserError } from '../text/errors.ts';
import { nearMatches } from '../text/suggest.ts';
import { list } from '../text/words.ts';
import { invocationOf } from './options.ts';
import { render, type ShowOptions } from './show.ts';
import { print } from './terminal.ts';

const NAMES = Object.keys(INCIDENTS) as Incident[];

export async function run([typed = 'duplicates']: string[], options: ShowOptions): Promise<number> {
  const incident = NAMES.find((name) => name === typed.trim().toLowerCase());
  if (!incident) {
    const near = nearMatches(typed.trim(), NAMES);
    throw new UserError(
      `There is no demo "${typed}".`,
      near.length > 0 ? `Did you mean ${list(near, 'or')}?` : `There are:\n${NAMES.join('\n')}`,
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
