/** An error that the server sends in AWS's own form. `legacyCode` is the name from the older query protocol. */
export class AwsError extends Error {
  constructor(status, type, message, legacyCode) {
    super(message);
    Object.assign(this, { status, type, legacyCode });
  }
}

/** One page of `items`; the token is an offset. */
export function page(items, token, size) {
  const start = Number(token ?? 0);
  return {
    items: items.slice(start, start + size),
    next: start + size < items.length ? String(start + size) : undefined,
  };
}
