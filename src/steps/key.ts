import type { Step } from './step.ts';

const onKey = (call: string, key: string) => ['kms', call, '--key-id', key];

export const showKey = (key: string): Step => ({
  text: 'Its state:',
  verbose: true,
  aws: [...onKey('describe-key', key), '--query', 'KeyMetadata.KeyState'],
});

export const showKeyPolicy = (text: string, key: string): Step => ({
  text,
  aws: [...onKey('get-key-policy', key), '--policy-name', 'default', '--output', 'text'],
});

export const enableKey = (key: string): Step => ({
  text: 'Once you know why it is off, enable it.',
  aws: onKey('enable-key', key),
});

/** A key whose deletion is cancelled is left disabled. */
export const rescueKey = (key: string): Step => ({
  text: 'Cancel its deletion, and enable it.',
  aws: onKey('cancel-key-deletion', key),
  awsThen: onKey('enable-key', key),
});
