/** Gives `work` a signal that ends with `outer`, or sooner, after these seconds. */
export async function withPatience<Result>(
  seconds: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const timeUp = new AbortController();
  const giveUp = () => timeUp.abort();
  const timer = setTimeout(giveUp, seconds * 1000);
  if (outer?.aborted) giveUp();
  outer?.addEventListener('abort', giveUp);
  try {
    return await work(timeUp.signal);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener('abort', giveUp);
  }
}
