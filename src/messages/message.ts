/** `value` is base64 when the type is `Binary` or `Binary.custom`. */
export interface Attribute {
  type: string;
  value: string;
}

/** Everything that SQS tells about a message. */
export interface Message {
  id: string;
  body: string;
  attributes: Record<string, Attribute>;
  group?: string | undefined;
  traceHeader?: string | undefined;
  /** The other system attributes, under AWS's names. None of them can be set on a copy. */
  system: Record<string, string>;
}

export const MIB = 1024 * 1024;
/** SQS's limit for one message, and for all those of one batch together. */
export const MAX_SEND_BYTES = 1_048_576;
export const MAX_BATCH_MESSAGES = 10;

export const isBinary = ({ type }: { type: string }): boolean => type.startsWith('Binary');

/** The size that SQS holds against its limits. */
export function bytesOf({ body, attributes }: Message): number {
  let bytes = Buffer.byteLength(body);
  for (const [name, attribute] of Object.entries(attributes)) {
    bytes += Buffer.byteLength(name + attribute.type);
    bytes += Buffer.byteLength(attribute.value, isBinary(attribute) ? 'base64' : 'utf8');
  }
  return bytes;
}

export const sentAtMs = ({ system }: Message): number | undefined => Number(system.SentTimestamp) || undefined;

/** Across every queue that it has been in, the receive that fetched it included. */
export const receivesOf = ({ system }: Message): number => Number(system.ApproximateReceiveCount ?? 1);
