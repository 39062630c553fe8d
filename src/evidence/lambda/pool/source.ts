import { defineSource } from '../../source.ts';

/** How much concurrency a function could be given. It sizes a fix, and decides no finding. */
export const pool = defineSource({
  stage: 'trail',
  calls: ['GetAccountSettings', 'ListEventSourceMappings'],
  inputs: {
    accountPool: { label: "the account's concurrency", hidesHarm: 'never', parts: ({ pool }) => [pool] },
    poolMappings: { label: "other aliases' triggers", hidesHarm: 'never', parts: ({ poolMappings }) => [poolMappings] },
  },
  load: () => import('./collect.ts'),
});
