// Stands in for src/aws/sdk.ts.
import { iamAction } from '../../../src/aws/operations.ts';
import { send } from './account.js';

export const sdkClients = () => ({
  send: (operation, input) => send(iamAction(operation).split(':')[0], operation, input),
  clockOffset: () => 0,
});
