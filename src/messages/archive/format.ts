import * as z from 'zod/mini';
import { printable } from '../../output/printable.ts';
import { isBinary, type Message } from '../message.ts';

export const ARCHIVE_VERSION = 1;

/** Several times the longest id, group, ARN or trace header that SQS gives. */
export const MAX_NAME_LENGTH = 4096;

const text = z.string().check(z.minLength(1));
const name = text.check(z.maxLength(MAX_NAME_LENGTH));
/** An edit with jq leaves null where a field was absent. */
const optionalName = z.nullish(name);

const attribute = z
  .object({
    /** `String`, `Number` or `Binary`, perhaps with a custom suffix such as `.gzip`. */
    type: z.string().check(z.regex(/^(String|Number|Binary)/)),
    /** Base64 for a binary type. */
    value: z.string(),
  })
  .check(z.refine((given) => !isBinary(given) || z.base64().safeParse(given.value).success, { path: ['value'] }));

/** One line of an archive. Each stands alone, so that a file stays valid when it is filtered or joined to another. */
export const archiveLineSchema = z.object({
  archiveVersion: z.literal(ARCHIVE_VERSION),
  /** The queue that the message was taken from. */
  queueArn: name.check(z.regex(/^arn:[^:]+:sqs:[^:]+:[^:]+:[\w-]+(\.fifo)?$/)),
  id: name,
  group: optionalName,
  traceHeader: optionalName,
  /** The other system attributes, as SQS gave them. */
  system: z.record(z.string(), z.string()),
  attributes: z.record(z.string(), attribute),
  body: text,
});

/** Controls and Unicode's line breaks are escaped too, so that the file is safe in a terminal and in line tools. */
export function archiveLine({ id, group, traceHeader, system, attributes, body }: Message, queueArn: string): string {
  const line = { archiveVersion: ARCHIVE_VERSION, queueArn, id, group, traceHeader, system, attributes, body };
  return `${printable(JSON.stringify(line))}\n`;
}
