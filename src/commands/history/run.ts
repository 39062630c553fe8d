import { parseReference } from '../../aws/reference.ts';
import type { CommonOptions } from '../../cli/options.ts';
import { print, screenOf } from '../../cli/terminal.ts';
import { entryText, readHistory } from '../../guard/history.ts';
import { journalPath } from '../../guard/journal.ts';
import type { HistoryOutput } from '../../guard/schema.ts';
import { printable, printableJson } from '../../output/printable.ts';
import { plural } from '../../output/words.ts';

export async function run([typed]: string[], options: CommonOptions & { limit: number }): Promise<number> {
  const name = typed === undefined ? undefined : parseReference(typed).name;
  const { entries: all, skipped } = await readHistory();
  const matching = all.filter(({ plan }) => name === undefined || plan.queue.name === name);
  const entries = matching.slice(0, options.limit);
  const older = matching.length - entries.length;
  if (options.json) {
    print(printableJson({ schemaVersion: 1, journal: journalPath(), entries, older, skipped } satisfies HistoryOutput));
    return 0;
  }
  // The newest is last, where the eye is when the output ends.
  for (const entry of entries.toReversed()) print(entryText(entry, screenOf(options)));
  if (entries.length === 0) print(printable(`Nothing${name ? ` on ${name}` : ''} has been changed from this machine.`));
  if (older > 0) print(`${plural(older, 'older change')} not shown: raise --limit.`);
  if (skipped > 0) print(`${plural(skipped, 'line')} skipped: damaged, or written by a later release.`);
  print(printable(`Journal: ${journalPath()}`));
  return 0;
}
