import type { Output } from '../../aws/operations.ts';
import { UserError } from '../../output/errors.ts';
import { type Attribute, isBinary, type Message } from '../message.ts';

type Received = NonNullable<Output<'ReceiveMessage'>['Messages']>[number];

const mapValues = <From, To>(record: Record<string, From>, change: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

export function fromReceived(received: Received): { message: Message; handle: string; whole: boolean } {
  const { MessageId: id, ReceiptHandle: handle, Body: body, Attributes = {}, MessageAttributes = {} } = received;
  if (!id || !handle || body === undefined) throw new UserError('SQS gave a message with no id, handle or body.');
  const { MessageGroupId: group, AWSTraceHeader: traceHeader, ...system } = Attributes;
  // SQS allows an attribute named __proto__, and the SDK drops its value.
  const readable = Object.entries(MessageAttributes).filter(([, value]) => value);
  const attributes = mapValues(
    Object.fromEntries(readable),
    ({ DataType: type = 'String', StringValue = '', BinaryValue }) => ({
      type,
      value: BinaryValue && isBinary({ type }) ? Buffer.from(BinaryValue).toString('base64') : StringValue,
    }),
  );
  const whole = readable.length === Object.keys(MessageAttributes).length;
  return { message: { id, body, attributes, group, traceHeader, system }, handle, whole };
}

const attributeValue = ({ type, value }: Attribute) =>
  isBinary({ type })
    ? { DataType: type, BinaryValue: Buffer.from(value, 'base64') }
    : { DataType: type, StringValue: value };

/** All of a message that a copy can keep. On a standard queue the group id names a tenant of a fair queue. */
export const toEntry = ({ body, attributes, group, traceHeader }: Message) => ({
  MessageBody: body,
  MessageAttributes: Object.keys(attributes).length > 0 ? mapValues(attributes, attributeValue) : undefined,
  MessageGroupId: group,
  MessageSystemAttributes: traceHeader
    ? { AWSTraceHeader: { DataType: 'String', StringValue: traceHeader } }
    : undefined,
});
