import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { messageOf, UserError } from '../../output/errors.ts';
import { count } from '../../output/words.ts';
import { bytesOf } from '../message.ts';
import { badLine, readArchive } from './reader.ts';

/** Every id is kept in memory while the file is checked, at about 100 bytes each. */
const MOST_MESSAGES = 5_000_000;

/** What a whole archive holds, learnt before anything is sent. */
export interface Survey {
  path: string;
  /** Distinct messages. */
  messages: number;
  /** The lines whose id an earlier line has. */
  repeats: Set<number>;
  queueArns: Set<string>;
  /** The queues that dead-lettered them. */
  sourceArns: Set<string>;
  /** Of the messages, so that it survives a rename, other line endings and a pass through `jq -c .`. */
  contentHash: string;
  largest: { bytes: number; line: number };
  firstLineWithoutGroup?: number;
  unfinishedLine?: number;
  /** Differs once the file has been written to or replaced. */
  stamp: string;
}

export async function stampOf(path: string): Promise<string> {
  const stats = await stat(path);
  if (!stats.isFile()) {
    throw new UserError(`${path} is not a plain file.`, 'An archive is read twice, so save a pipe to a file first.');
  }
  return `${stats.ino}/${stats.size}/${stats.mtimeMs}`;
}

/** Reads the whole file, and throws at the first line that is damaged. */
export async function surveyArchive(path: string, onMessage?: (messages: number) => void): Promise<Survey> {
  try {
    const ids = new Set<string>();
    const hash = createHash('sha256');
    const survey: Omit<Survey, 'messages' | 'contentHash'> = {
      path,
      stamp: await stampOf(path),
      repeats: new Set(),
      queueArns: new Set(),
      sourceArns: new Set(),
      largest: { bytes: 0, line: 0 },
    };
    for await (const message of readArchive(path, (line) => (survey.unfinishedLine = line))) {
      const { id, line, group, attributes, body, system } = message;
      if (ids.has(id)) {
        survey.repeats.add(line);
        continue;
      }
      if (ids.add(id).size > MOST_MESSAGES) {
        throw badLine(path, line, `is past the limit of ${count(MOST_MESSAGES)} messages`, 'Divide it with split -l.');
      }
      const bytes = bytesOf(message);
      hash.update(JSON.stringify([id, group, Object.entries(attributes).sort(), bytes])).update(body);
      survey.queueArns.add(message.queueArn);
      if (system.DeadLetterQueueSourceArn) survey.sourceArns.add(system.DeadLetterQueueSourceArn);
      if (bytes > survey.largest.bytes) survey.largest = { bytes, line };
      if (!group) survey.firstLineWithoutGroup ??= line;
      onMessage?.(ids.size);
    }
    return { ...survey, messages: ids.size, contentHash: hash.digest('hex') };
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new UserError(`Could not read the archive: ${messageOf(error)}.`, 'Give a file from "purge --archive".');
  }
}
