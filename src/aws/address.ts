/** Where a queue is. The URL is only ever a parameter: it never decides which host is called. */
export interface QueueAddress {
  name: string;
  arn: string;
  url: string;
}

export function parseArn(arn: string) {
  const [, partition = '', service = '', region = '', account = '', ...resource] = arn.split(':');
  return { partition, service, region, account, resource: resource.join(':') };
}

/** The address of a queue in the same region as `neighbour`, which saves a call to look it up. */
export function addressOf(arn: string, neighbour: QueueAddress): QueueAddress {
  const { account, resource: name } = parseArn(arn);
  return { name, arn, url: neighbour.url.replace(/[^/]+\/[^/]+$/, () => `${account}/${name}`) };
}

/** The address of the queue called `name` in the same account and region as `neighbour`. */
export const siblingOf = (name: string, neighbour: QueueAddress): QueueAddress =>
  addressOf(`${neighbour.arn.slice(0, neighbour.arn.lastIndexOf(':'))}:${name}`, neighbour);

export const isFifo = ({ name }: { name: string }): boolean => name.endsWith('.fifo');

/** `name` and `name:alias` from a function's ARN. */
export function parseFunctionArn(arn: string) {
  const [, name = arn, qualifier] = parseArn(arn).resource.split(':');
  return { name, qualifier, label: qualifier ? `${name}:${qualifier}` : name };
}
