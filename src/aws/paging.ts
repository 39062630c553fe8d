import { UserError } from '../output/errors.ts';

/** At 100 items a page, more mappings or alarms than an account has. */
const MAX_PAGES = 1000;
/** AWS filters some lists after cutting them into pages, so a few empty pages with a token are normal. */
const MAX_EMPTY_PAGES_IN_A_ROW = 50;

/** Every item of a paged list. One that does not end is an error, never a shorter list. */
export async function allPages<Item>(
  fetchPage: (token: string | undefined) => Promise<[items: Item[] | undefined, next: string | undefined]>,
): Promise<Item[]> {
  const all: Item[] = [];
  const tokens = new Set<string>();
  let token: string | undefined;
  let emptyPages = 0;
  for (;;) {
    const [items = [], next] = await fetchPage(token);
    all.push(...items);
    if (!next) return all;
    if (tokens.has(next)) throw new UserError('A list from AWS gave the same page again, and would never end.');
    emptyPages = items.length > 0 ? 0 : emptyPages + 1;
    if (tokens.add(next).size >= MAX_PAGES || emptyPages >= MAX_EMPTY_PAGES_IN_A_ROW) {
      throw new UserError(`A list from AWS had not ended after ${tokens.size} pages.`);
    }
    token = next;
  }
}
