import { defineSource } from '../source.ts';

/** A pipe that has stopped leaves messages waiting, which the queue's own series show without it. */
export const pipes = defineSource({
  stage: 'always',
  calls: ['ListPipes'],
  inputs: { pipeList: { label: 'pipes', hidesHarm: 'never', parts: ({ pipes }) => (pipes ? [pipes] : []) } },
  load: () => import('./collect.ts'),
});
