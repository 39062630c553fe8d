import { defineSource } from '../source.ts';
import { customerKeyOf } from './reference.ts';

export const key = defineSource({
  stage: 'trail',
  calls: ['DescribeKey', 'GetKeyPolicy'],
  inputs: {
    keyState: {
      label: "the queue's key",
      hidesHarm: 'never',
      parts: (snapshot) => (customerKeyOf(snapshot) ? [snapshot.key] : []),
    },
    keyPolicy: {
      label: "the key's policy",
      hidesHarm: 'never',
      parts: ({ keyRefuses }) => (keyRefuses ? [keyRefuses] : []),
    },
  },
  load: () => import('./collect.ts'),
});
