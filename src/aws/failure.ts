import { messageOf, UserError } from '../text/errors.ts';
import { iamAction, type Operation } from './operations.ts';

/** `rejected`: AWS answered and did nothing. After `timeout`, `unreachable` or `server`, a write may have happened. */
export type FailureKind =
  'not-found' | 'denied' | 'credentials' | 'throttled' | 'rejected' | 'timeout' | 'unreachable' | 'server';

/** A failed call, in words for the user. */
export class AwsFailure extends UserError {
  constructor(
    readonly kind: FailureKind,
    readonly operation: Operation,
    /** AWS's name for the error, without the legacy prefix. */
    readonly code: string,
    message: string,
    hint: string | undefined,
    cause: unknown,
  ) {
    super(message, hint, { cause });
  }
}

export const failedAs = (error: unknown, ...kinds: FailureKind[]): error is AwsFailure =>
  error instanceof AwsFailure && kinds.includes(error.kind);

/** By name, never by status: `PurgeQueueInProgress` and `RequestThrottled` are 403s too. */
const KIND_BY_NAME: [RegExp, FailureKind][] = [
  [/^(QueueDoesNotExist|NonExistentQueue|ResourceNotFound)/, 'not-found'],
  [/AccessDenied/, 'denied'],
  [/Throttl|TooManyRequests/, 'throttled'],
  [
    /^(ExpiredToken|InvalidClientTokenId|UnrecognizedClient|.*Signature|CredentialsProvider|TokenProvider)/,
    'credentials',
  ],
  [/^(Timeout|Abort)Error$/, 'timeout'],
];

interface SdkError {
  name?: string;
  $metadata?: { httpStatusCode?: number };
}

export function translate(error: unknown, operation: Operation, timedOut: boolean): AwsFailure {
  const { name = 'Error', $metadata } = error as SdkError;
  const code = name.replace('AWS.SimpleQueueService.', '');
  const status = $metadata?.httpStatusCode;
  const byStatus = status === undefined ? 'unreachable' : status >= 400 && status < 500 ? 'rejected' : 'server';
  const kind = timedOut ? 'timeout' : (KIND_BY_NAME.find(([pattern]) => pattern.test(code))?.[1] ?? byStatus);
  const action = iamAction(operation);
  const said = messageOf(error);
  const words: Record<FailureKind, [string, string?]> = {
    'not-found': [`${operation} found nothing: ${said}`],
    denied: [`Access denied: ${action}.`, 'Run "sqs-triage permissions" for the policy that is needed.'],
    credentials: [`The AWS credentials did not work: ${said}`, 'Sign in again, or choose a profile with --profile.'],
    throttled: [`AWS throttled ${action}.`, 'Try again in a minute.'],
    rejected: [`AWS rejected ${operation} (${code}): ${said}`],
    timeout: [`No answer to ${operation} in time.`, 'Check the network, or allow longer with --timeout.'],
    unreachable: [`Could not reach AWS for ${operation}: ${said}`, 'Check the network, the region and the endpoint.'],
    server: [`AWS failed on ${operation} (${code}).`, 'Try again in a minute.'],
  };
  return new AwsFailure(kind, operation, code, words[kind][0], words[kind][1], error);
}
