import { createReadStream } from 'node:fs';
import { MIB } from '../message.ts';

/** The largest message is 1 MiB, and JSON may write a byte as six. */
const MAX_LINE_BYTES = 8 * MIB;
const NEWLINE = 0x0a;

export class LineTooLong extends Error {
  constructor(readonly line: number) {
    super(`Line ${line} is too long.`);
  }
}

/** A file's lines, as bytes: readline would also break them at U+2028, which jq leaves unescaped, and has no limit. */
export async function* linesOf(path: string): AsyncGenerator<{ bytes: Buffer; line: number; ended: boolean }> {
  let line = 1;
  let length = 0;
  const pieces: Buffer[] = [];
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline === -1 ? chunk.length : newline;
      pieces.push(chunk.subarray(start, end));
      length += end - start;
      start = end + 1;
      if (length > MAX_LINE_BYTES) throw new LineTooLong(line);
      if (newline === -1) break;
      yield { bytes: Buffer.concat(pieces.splice(0)), line, ended: true };
      line += 1;
      length = 0;
    }
  }
  if (length > 0) yield { bytes: Buffer.concat(pieces), line, ended: false };
}
