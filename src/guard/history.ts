import { open } from 'node:fs/promises';
import { messageOf, UserError } from '../output/errors.ts';
import { printable } from '../output/printable.ts';
import type { Screen } from '../output/screen.ts';
import { journalPath } from './journal.ts';
import { type HistoryEntry, journalLineSchema } from './schema.ts';
import { changeText, countsText, layout } from './text.ts';

/** Newest first. `skipped` counts the lines that are damaged, or come from a later release. */
export async function readHistory(): Promise<{ entries: HistoryEntry[]; skipped: number }> {
  const entries = new Map<string, HistoryEntry>();
  let skipped = 0;
  try {
    for await (const text of (await open(journalPath())).readLines()) {
      if (text.trim() === '') continue;
      const line = parseLine(text.trim());
      if (!line) skipped += 1;
      else if (line.event === 'started') {
        const { id, at, profile, plan } = line;
        entries.set(id, { id, startedAt: at, profile, plan, outcome: 'unfinished', counts: {} });
      } else {
        const { id, at, outcome, summary, counts, details } = line;
        const started = entries.get(id);
        if (started) entries.set(id, { ...started, endedAt: at, outcome, summary, counts, details });
      }
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') {
      throw new UserError(`Could not read the journal ${journalPath()}: ${messageOf(error)}`, 'Check its permissions.');
    }
  }
  return { entries: [...entries.values()].reverse(), skipped };
}

function parseLine(text: string) {
  try {
    return journalLineSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

const UNFINISHED = 'It is still running, or was killed. The change may have been made.';

export function entryText(
  { startedAt, profile, plan, outcome, summary, counts }: HistoryEntry,
  screen: Screen,
): string {
  const { prose, row } = layout(screen);
  const when = `${startedAt.slice(0, 10)} ${startedAt.slice(11, 16)} UTC`;
  const changed = outcome !== 'failed' && outcome !== 'refused';
  const forced = plan.warnings.filter((warning) => warning.forced).map(({ id }) => id);
  return [
    screen.paint.bold(printable(`${when}  ${plan.action} ${plan.queue.name}  (${outcome})`)),
    ...row('Where', prose(`${plan.region}, account ${plan.account}${profile ? `, profile ${profile}` : ''}`)),
    ...row('Change', changed ? plan.changes.flatMap((change) => prose(changeText(change, screen))) : []),
    ...row('Result', prose(summary ?? UNFINISHED)),
    ...row('Counts', outcome === 'done' ? [] : countsText(counts).flatMap(prose)),
    ...row('Forced', forced.length > 0 ? prose(forced.join(', ')) : []),
    ...row('Undo', changed && plan.undo?.command ? [printable(plan.undo.command)] : []),
    '',
  ].join('\n');
}
