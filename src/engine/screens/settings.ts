import type { Screen } from './screen.ts';

export const dlqIsEmpty: Screen = ({ deadLetters }) => !deadLetters?.dlq.depth;

export const triggersAreOn: Screen = ({ queue, lambdas = [] }) =>
  queue.depth === 0 || lambdas.every(({ enabled }) => enabled);

export const noFilter: Screen = ({ enabledLambdas = [] }) => !enabledLambdas.some(({ filtered }) => filtered);

export const noZeroReserve: Screen = ({ enabledLambdas = [] }) =>
  enabledLambdas.every((lambda) => lambda.function?.reservedConcurrency !== 0);
