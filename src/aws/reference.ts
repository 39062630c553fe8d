import { UserError } from '../output/errors.ts';
import { parseArn } from './address.ts';
import { isRegion } from './regions.ts';

/** What the user typed, taken apart. A bare name that no queue has may still be an alarm's. */
export interface Reference {
  kind: 'queue' | 'alarm';
  name: string;
  region?: string | undefined;
  account?: string | undefined;
  url?: string | undefined;
}

export const QUEUE_NAME = /^([\w-]{1,80}|[\w-]{1,75}\.fifo)$/i;
const FORMS = 'Give a queue name, URL, ARN or console link.';
/** Several times the longest console link. */
const LONGEST_REFERENCE = 4000;
/** What a copy from chat, JSON or a web page brings with it, invisible marks included. */
const WRAPPING = /^[\s\p{Cf}"'`“”‘’<]+|[\s\p{Cf}"'`“”‘’>/,]+$/gu;

export function parseReference(typed: string): Reference {
  if (typed.length > LONGEST_REFERENCE) throw new UserError('The queue is too long to be one.', FORMS);
  const text = typed.replace(WRAPPING, '');
  if (text === '') throw new UserError('The queue is blank.', FORMS);
  if (/^arn:/i.test(text)) return fromArn(text);
  if (/^https?:\/\//i.test(text)) return fromUrl(text);
  if (/^[\w.:-]+\/(\d{12}\/[^/]+$|sqs\/v\d\/|cloudwatch\/\S+#)/.test(text)) return fromUrl(`https://${text}`);
  return { kind: QUEUE_NAME.test(text) ? 'queue' : 'alarm', name: text };
}

function fromArn(arn: string): Reference {
  const { service, region, account, resource } = parseArn(arn);
  const place = { region: region.toLowerCase(), account };
  if (region && /^\d+$/.test(account)) {
    if (/^sqs$/i.test(service) && QUEUE_NAME.test(resource)) return { kind: 'queue', name: resource, ...place };
    if (/^alarm:./.test(resource)) return { kind: 'alarm', name: resource.slice('alarm:'.length), ...place };
  }
  throw new UserError(`${arn} is not the ARN of a queue.`, 'One looks like arn:aws:sqs:eu-west-1:123456789012:orders.');
}

const decode = (text: string) => new URLSearchParams(`text=${text}`).get('text') ?? '';

function fromUrl(text: string): Reference {
  const url = URL.parse(text);
  if (!url) throw new UserError('The queue is not a valid URL.', FORMS);
  const inConsoleLink = url.hash.match(/\/(https?(?:%3A|:)[^?]+)/i)?.[1];
  // What follows the queue's name is a tab of the console, such as /send-receive.
  if (inConsoleLink) return fromUrl(decode(inConsoleLink).split('/').slice(0, 5).join('/'));

  const segments = url.pathname.split('/').filter(Boolean);
  const legacyRegion = url.hostname === 'queue.amazonaws.com' ? 'us-east-1' : undefined;
  const places = [url.searchParams.get('region') ?? '', ...url.hostname.split('.'), ...segments.slice(0, -1)];
  const region = places.find(isRegion) ?? legacyRegion;
  const alarm = url.hash.match(/^#(?:alarmsV2:)?alarm\/([^?]+)/)?.[1];
  if (alarm) return { kind: 'alarm', name: decode(alarm), region };

  const [account = '', name = ''] = segments.slice(-2);
  const plain = `${url.origin}/${segments.join('/')}`;
  if (!/^(\d+|queue)$/.test(account) || !QUEUE_NAME.test(name)) {
    throw new UserError(`${plain} is not the URL of a queue.`, FORMS);
  }
  return { kind: 'queue', name, region, account: account === 'queue' ? undefined : account, url: plain };
}
