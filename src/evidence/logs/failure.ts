import type { Exception } from './exceptions.ts';
import type { ErrorKind } from './schema.ts';

/** What one log entry says went wrong. Nothing in it is masked yet. */
export interface Failure extends Exception {
  kind: ErrorKind;
  cause?: Exception | undefined;
  requestId?: string | undefined;
  /** Lambda's report is the last line of an invocation. */
  isLast?: boolean;
}
