import { UserError } from '../output/errors.ts';

/** Every item of a paged list. */
export async function allPages<Item>(
  fetchPage: (token: string | undefined) => Promise<[items: Item[] | undefined, next: string | undefined]>,
): Promise<Item[]> {
  const all: Item[] = [];
  let token: string | undefined;
  do {
    const [items = [], next] = await fetchPage(token);
    if (next && next === token) throw new UserError('A list from AWS gave the same page again, and would never end.');
    all.push(...items);
    token = next;
  } while (token);
  return all;
}
