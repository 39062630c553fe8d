/** Ten seconds' worth at full speed and hours' at a gentle rate, in a few megabytes. */
const IDS_A_GENERATION = 30_000;

/** The latest ids that were added, so that memory does not grow with the job. */
export class RecentIds {
  #newer = new Set<string>();
  #older = new Set<string>();

  add(id: string): void {
    if (this.#newer.size === IDS_A_GENERATION) [this.#older, this.#newer] = [this.#newer, new Set()];
    this.#newer.add(id);
  }

  has(id: string): boolean {
    return this.#newer.has(id) || this.#older.has(id);
  }
}
