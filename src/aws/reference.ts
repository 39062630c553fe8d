import { parseArn } from '../snapshot/address.ts';
import { UserError } from '../text/errors.ts';

/** What the user typed, taken apart. A bare name that no queue has may still be an alarm's. */
export interface Reference {
  kind: 'queue' | 'alarm';
  name: string;
  region?: string | undefined;
  account?: string | undefined;
  url?: string | undefined;
}

export const QUEUE_NAME = /^([\w-]{1,80}|[\w-]{1,75}\.fifo)$/i;
const REGION = /(?:^|[./])([a-z]{2,4}(?:-[a-z]+){1,2}-\d+)(?=[./]|$)/;
const FORMS = 'Give a queue name, URL, ARN or console link.';

export function parseReference(typed: string): Reference {
  const text = typed.replace(/^[\s"'`“”‘’<]+|[\s"'`“”‘’>/]+$/g, '');
  if (text === '') throw new UserError('The queue is blank.', FORMS);
  if (/^arn:/i.test(text)) return fromArn(text);
  if (/^https?:\/\//i.test(text)) return fromUrl(text);
  if (/^[\w.:-]+\/\d{12}\/[^/]+$/.test(text)) return fromUrl(`https://${text}`);
  return { kind: QUEUE_NAME.test(text) ? 'queue' : 'alarm', name: text };
}

function fromArn(arn: string): Reference {
  const { service, region, account, resource } = parseArn(arn);
  const place = { region: region.toLowerCase(), account };
  if (REGION.test(place.region) || region === 'elasticmq') {
    if (service.toLowerCase() === 'sqs' && QUEUE_NAME.test(resource))
      return { kind: 'queue', name: resource, ...place };
    if (resource.startsWith('alarm:')) return { kind: 'alarm', name: resource.slice('alarm:'.length), ...place };
  }
  throw new UserError(`${arn} is not the ARN of a queue.`, 'One looks like arn:aws:sqs:eu-west-1:123456789012:orders.');
}

function fromUrl(text: string): Reference {
  const url = URL.parse(text);
  const inConsoleLink = url?.hash.match(/\/queues\/(https?(?:%3A|:)[^?]+)/i)?.[1];
  if (inConsoleLink) {
    // What follows the queue's name is a tab of the console, such as /send-receive.
    const queueUrl = new URLSearchParams(`url=${inConsoleLink}`).get('url')?.split('/').slice(0, 5).join('/');
    return fromUrl(queueUrl ?? '');
  }
  const [account = '', name = ''] = url?.pathname.split('/').filter(Boolean).slice(-2) ?? [];
  if (!url || !/^(\d+|queue)$/.test(account) || !QUEUE_NAME.test(name)) {
    throw new UserError(`${text} is not the URL of a queue.`, FORMS);
  }
  const legacyRegion = url.hostname === 'queue.amazonaws.com' ? 'us-east-1' : undefined;
  const region = `${url.hostname}${url.pathname.slice(0, -name.length)}`.match(REGION)?.[1] ?? legacyRegion;
  return {
    kind: 'queue',
    name,
    region,
    account: account === 'queue' ? undefined : account,
    url: url.origin + url.pathname,
  };
}
