import { createReadStream } from 'node:fs';
import { UserError } from '../../output/errors.ts';
import { type Message, MIB } from '../message.ts';
import { ARCHIVE_VERSION, archiveLineSchema } from './format.ts';

/** The largest message is 1 MiB, and JSON may write a byte as six. */
const MOST_LINE_BYTES = 8 * MIB;
const NEWLINE = 0x0a;
const utf8 = new TextDecoder('utf-8', { fatal: true });

export interface ArchivedMessage extends Message {
  queueArn: string;
  line: number;
}

/** A line's number and never its text, which may be a customer's data. */
export const badLine = (path: string, line: number, problem: string, hint = 'Mend or remove that line.') =>
  new UserError(`Line ${line} of ${path} ${problem}.`, hint);

/** The messages of an archive, as a stream. `onCutShort` hears of a last line that a crash left unfinished. */
export async function* readArchive(path: string, onCutShort?: (line: number) => void): AsyncGenerator<ArchivedMessage> {
  let line = 1;
  const pieces: Buffer[] = [];
  const takeLine = () => Buffer.concat(pieces.splice(0));

  // Lines are split as bytes, because readline would also break them at U+2028, which jq leaves unescaped.
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      pieces.push(chunk.subarray(start, end));
      const json = parse(takeLine());
      if (json instanceof Unreadable) throw badLine(path, line, json.problem, json.hint);
      if (json !== undefined) yield toMessage(json, path, line);
      line += 1;
      start = end + 1;
    }
    pieces.push(chunk.subarray(start));
    if (pieces.reduce((bytes, piece) => bytes + piece.length, 0) > MOST_LINE_BYTES) {
      throw badLine(path, line, 'is longer than any message can be', ONE_A_LINE);
    }
  }

  const last = takeLine();
  const json = parse(last);
  if (!(json instanceof Unreadable)) {
    if (json !== undefined) yield toMessage(json, path, line);
  } else if (isUnfinished(last)) onCutShort?.(line);
  else throw badLine(path, line, json.problem, json.hint);
}

const ONE_A_LINE = 'An archive has one JSON object on each line: with jq, use -c.';

class Unreadable {
  constructor(
    readonly problem: string,
    readonly hint: string,
  ) {}
}

/** Undefined for a blank line. */
function parse(bytes: Buffer): unknown {
  try {
    const text = utf8.decode(bytes).trim();
    return text === '' ? undefined : JSON.parse(text);
  } catch (error) {
    return error instanceof SyntaxError
      ? new Unreadable('is not valid JSON', `Mend or remove that line. ${ONE_A_LINE}`)
      : new Unreadable('is not UTF-8 text', 'Unpack the file if it is compressed, or save it again as UTF-8.');
  }
}

/** The start of one line as this tool writes it, or the zeros that a power cut leaves. */
function isUnfinished(bytes: Buffer): boolean {
  const opening = '{"archiveVersion"';
  const start = bytes.subarray(0, opening.length).toString().replace(/\0.*/s, '');
  return opening.startsWith(start) && !bytes.includes(opening, 1);
}

function toMessage(json: unknown, path: string, line: number): ArchivedMessage {
  const { data, error } = archiveLineSchema.safeParse(json);
  if (data) return { ...data, group: data.group ?? undefined, traceHeader: data.traceHeader ?? undefined, line };
  const { archiveVersion } = Object(json) as { archiveVersion?: unknown };
  if (typeof archiveVersion === 'number' && archiveVersion > ARCHIVE_VERSION) {
    throw badLine(path, line, `has format version ${archiveVersion}`, 'Upgrade sqs-triage to read it.');
  }
  if (archiveVersion === undefined) throw badLine(path, line, 'is not a message from "purge --archive"', ONE_A_LINE);
  const field = String(error.issues[0]?.path[0]);
  const hint = field === 'body' ? 'The body is a string: in jq, end an edit with tojson.' : undefined;
  throw badLine(path, line, `has no valid "${field}"`, hint);
}
