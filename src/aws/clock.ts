/** Works out how far AWS's clock is from this machine's, from the `Date` header of its replies. */
export function awsClock() {
  let [minMs, maxMs] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  return {
    /** The header is cut to the second, and was written at some time between the request and the reply. */
    observe(header: string | undefined, sentAtMs: number, receivedAtMs: number): void {
      const dateMs = Date.parse(header ?? '');
      if (Number.isNaN(dateMs)) return;
      const [lowMs, highMs] = [dateMs - receivedAtMs, dateMs + 1000 - sentAtMs];
      // A reply that contradicts the earlier ones means that one of the clocks has been set since.
      const agrees = lowMs <= maxMs && highMs >= minMs;
      [minMs, maxMs] = agrees ? [Math.max(minMs, lowMs), Math.min(maxMs, highMs)] : [lowMs, highMs];
    },

    /** What to add to this machine's time. Nothing, as long as it may be right. */
    offsetMs: (): number => (minMs <= 0 && maxMs >= 0 ? 0 : Math.round((minMs + maxMs) / 2)),
  };
}
