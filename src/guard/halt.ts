import { messageOf, UserError } from '../output/errors.ts';

/** A controller that the pipeline can abort, and that Ctrl-C aborts too. */
export function haltOn(signal: AbortSignal): AbortController {
  const halt = new AbortController();
  if (signal.aborted) halt.abort(signal.reason);
  signal.addEventListener('abort', () => halt.abort(signal.reason));
  return halt;
}

/** Why a job stopped early, and what to do about it; nothing if it did not. */
export function whyHalted({ signal: { aborted, reason } }: AbortController): string[] {
  if (!aborted) return [];
  if (reason instanceof UserError) return [[reason.message, reason.hint].join(' ').trim()];
  return [`Unexpected failure: ${messageOf(reason)}`];
}
