import { parseArn } from '../aws/address.ts';
import { type Attribute, type Message, sentAtMs } from './message.ts';

export type Envelope = 'sns' | 'eventbridge' | 's3' | 's3-test-event' | 'lambda-failure';

/** A message as `--where` and `peek` see it. */
export interface View {
  id: string;
  /** The payload inside any SNS envelope, parsed if it is JSON. */
  body: unknown;
  attributes: Record<string, string | number>;
  group: string | null;
  /** The name of the queue that dead-lettered it. */
  source: string | null;
  sentAt: string | null;
  /** Before the receive that fetched it. */
  receives: number | null;
  /** The innermost wrapping of AWS's own. */
  envelope: Envelope | null;
}

export const VIEW_FIELDS = ['id', 'body', 'attributes', 'group', 'source', 'sentAt', 'receives', 'envelope'];

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function parsed(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return text;
  }
}

export function viewOf(message: Message): View {
  const outer = parsed(message.body);
  const sns = notificationIn(outer);
  const body = sns ? sns.payload : outer;
  const attributes = Object.entries({ ...sns?.attributes, ...message.attributes });
  const { DeadLetterQueueSourceArn: sourceArn, ApproximateReceiveCount: receives } = message.system;
  const sentAt = sentAtMs(message);
  return {
    id: message.id,
    body,
    attributes: Object.fromEntries(attributes.map(([name, attribute]) => [name, plainValue(attribute)])),
    group: message.group ?? null,
    source: sourceArn ? parseArn(sourceArn).resource : null,
    sentAt: sentAt ? new Date(sentAt).toISOString() : null,
    receives: receives ? Number(receives) - 1 : null,
    envelope: envelopeOf(body) ?? (sns ? 'sns' : null),
  };
}

/** SQS's numbers have up to 38 digits. One that JavaScript would round stays a string. */
const plainValue = ({ type, value }: Attribute): string | number =>
  type.startsWith('Number') && Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER ? Number(value) : value;

function notificationIn(body: unknown) {
  if (!isObject(body) || body.Type !== 'Notification' || !body.TopicArn || typeof body.Message !== 'string') return;
  const attributes = Object.entries(isObject(body.MessageAttributes) ? body.MessageAttributes : {}).flatMap(
    ([name, given]): [string, Attribute][] =>
      isObject(given) && typeof given.Type === 'string' && typeof given.Value === 'string'
        ? [[name, { type: given.Type, value: given.Value }]]
        : [],
  );
  return { payload: parsed(body.Message), attributes: Object.fromEntries(attributes) };
}

function envelopeOf(body: unknown): Envelope | undefined {
  if (!isObject(body)) return undefined;
  if (body.Event === 's3:TestEvent') return 's3-test-event';
  if ('detail-type' in body && 'detail' in body) return 'eventbridge';
  if (isObject(body.requestContext) && 'requestPayload' in body) return 'lambda-failure';
  const [record] = Array.isArray(body.Records) ? body.Records : [];
  return isObject(record) && record.eventSource === 'aws:s3' ? 's3' : undefined;
}
