/** `Map.groupBy` for Node 20, where an item may have several keys. */
export function groupBy<Item>(items: Item[], keysOf: (item: Item) => string | string[]): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    for (const key of new Set([keysOf(item)].flat())) {
      const group = groups.get(key) ?? [];
      group.push(item);
      groups.set(key, group);
    }
  }
  return groups;
}
