/** One kind of refusal, as `explain` and the manual describe it. */
export interface RefusalEntry<Id extends string = string> {
  /** What `--force` takes. */
  id: Id;
  /** What is refused, and why. */
  when: string;
  wayOut: string;
  /**
   * `forceable`: `--force` with its id lifts it. `final`: nothing does.
   * `unchecked`: a check could not be made. That is a warning at a prompt, and otherwise a forceable refusal.
   */
  kind: 'forceable' | 'final' | 'unchecked';
}

/** A catalogue, by id. It is plain data, so that reading it loads no SDK. */
export const defineRefusals = <Id extends string>(entries: Record<Id, Omit<RefusalEntry, 'id'>>) =>
  Object.fromEntries(
    Object.entries<Omit<RefusalEntry, 'id'>>(entries).map(([id, entry]) => [id, { id, ...entry }]),
  ) as { [Key in Id]: RefusalEntry<Key> };
