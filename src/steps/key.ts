import type { Step } from './step.ts';

const onKey = (call: string, arn: string) => ['kms', call, '--key-id', arn];

export const showKey = (arn: string): Step => ({
  text: 'Its state:',
  aws: [...onKey('describe-key', arn), '--query', 'KeyMetadata.KeyState'],
});

export const showKeyPolicy = (text: string, arn: string): Step => ({
  text,
  aws: [...onKey('get-key-policy', arn), '--policy-name', 'default', '--output', 'text'],
});

export const enableKey = (arn: string): Step => ({
  text: 'Once you know why it is off, enable it.',
  aws: onKey('enable-key', arn),
});

/** A key whose deletion is cancelled is left disabled. */
export const rescueKey = (arn: string): Step => ({
  text: 'Cancel its deletion, and enable it.',
  aws: onKey('cancel-key-deletion', arn),
  awsThen: onKey('enable-key', arn),
});
