import type { Aws, CallOptions } from '../../../aws/session.ts';
import { UserError } from '../../../output/errors.ts';
import type { Pool } from './schema.ts';

export async function readPool(aws: Aws, options?: CallOptions): Promise<Pool> {
  const { ConcurrentExecutions: limit, UnreservedConcurrentExecutions: unreserved } =
    (await aws.read('GetAccountSettings', {}, options)).AccountLimit ?? {};
  if (limit === undefined || unreserved === undefined) throw new UserError('Lambda gave no limit for the account.');
  return { limit, unreserved: Math.max(0, unreserved) };
}
