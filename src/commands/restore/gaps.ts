import { pastRuns } from '../../guard/history.ts';
import type { Survey } from '../../messages/archive/survey.ts';
import { count, plural } from '../../output/words.ts';

export const cutShort = ({ unfinishedLine }: Survey): string[] =>
  unfinishedLine === undefined
    ? []
    : [
        `The file is cut short in line ${unfinishedLine}, which cannot be sent. If a copy or a full disk cut it, more is missing: find the whole file. If a purge crashed there, the rest stayed in its queue.`,
      ];

/** A file that was cut between two lines looks whole, or filtered on purpose. Only its purge's journal entry differs. */
export async function fewerThanWritten({ path, keys, repeats }: Survey): Promise<string[]> {
  const entries = await pastRuns();
  const written = Number(entries.find(({ details }) => details?.archive === path)?.details?.archived);
  const lines = keys.size + repeats;
  return written > lines
    ? [`The purge wrote ${plural(written, 'message')} to this file, and it now holds ${count(lines)}.`]
    : [];
}
