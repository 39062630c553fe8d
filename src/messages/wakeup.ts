/** Lets one loop sleep until something changes. */
export class Wakeup {
  #resolve = () => {};

  wait(): Promise<void> {
    return new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  notify(): void {
    this.#resolve();
  }
}
