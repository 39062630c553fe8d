/** Every item of a paged list. */
export async function allPages<Item>(
  fetchPage: (token: string | undefined) => Promise<[items: Item[] | undefined, next: string | undefined]>,
): Promise<Item[]> {
  const all: Item[] = [];
  let token: string | undefined;
  do {
    const [items = [], next] = await fetchPage(token);
    all.push(...items);
    token = next;
  } while (token);
  return all;
}
