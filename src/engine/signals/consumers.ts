import type { Consumer } from './consumer.ts';
import { defineSignal } from './define.ts';
import { LAMBDAS } from './lambdas.ts';

export const CONSUMERS = defineSignal({
  name: 'consumers',
  about: 'the consumers that AWS shows, of every kind; there may be others',
  uses: [LAMBDAS],
  read: ({ lambdas = [] }): Consumer[] => [...lambdas],
});
