import { failedAs } from '../../aws/failure.ts';
import type { Operation } from '../../aws/operations.ts';
import type { Aws } from '../../aws/session.ts';

/**
 * A view of `aws` that gives up on an operation once it has gone a whole timeout with no answer to any call. Where a
 * firewall drops CloudWatch, as in a VPC with an endpoint for SQS alone, each batch would wait out a timeout of its own.
 */
export function impatient(aws: Aws): Aws {
  const operations = new Map<Operation, { answers: number; stop: AbortController }>();
  return {
    ...aws,
    async read(name, input, options) {
      const operation = operations.get(name) ?? { answers: 0, stop: new AbortController() };
      operations.set(name, operation);
      const answersBefore = operation.answers;
      try {
        const output = await aws.read(name, input, { ...options, signal: options?.signal ?? operation.stop.signal });
        operation.answers += 1;
        return output;
      } catch (error) {
        if (failedAs(error, 'timeout') && operation.answers === answersBefore) operation.stop.abort();
        throw error;
      }
    },
  };
}
