import { parseArn } from '../../aws/address.ts';

/** An SNS topic or an EventBridge rule. */
export interface ProducerAddress {
  kind: 'topic' | 'rule';
  name: string;
  arn: string;
  region: string;
  account: string;
  /** A rule's event bus. */
  bus: string;
}

export const PRINCIPALS = { topic: 'sns.amazonaws.com', rule: 'events.amazonaws.com' } as const;

const RESOURCES = {
  sns: /^(?<name>[\w-]{1,256}(?:\.fifo)?)$/,
  // A partner's bus has slashes in its name.
  events: /^rule\/(?:(?<bus>[\w./-]{1,256})\/)?(?<name>[\w.-]{1,64})$/,
};

/** Absent for a pattern, and for the ARN of anything else. */
export function producerAt(arn: string): ProducerAddress | undefined {
  const { service, region, account, resource } = parseArn(arn);
  if ((service !== 'sns' && service !== 'events') || !/^[a-z\d-]+ \d{12}$/.test(`${region} ${account}`))
    return undefined;
  const { name, bus = 'default' } = RESOURCES[service].exec(resource)?.groups ?? {};
  return name ? { kind: service === 'sns' ? 'topic' : 'rule', name, arn, region, account, bus } : undefined;
}
