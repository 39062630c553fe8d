/** One page of `items`, and the token of the next. */
export function pageOf(items, token, size) {
  const end = Number(token ?? 0) + size;
  return [items.slice(end - size, end), end < items.length ? String(end) : undefined];
}
