interface Limits<Item> {
  items: number;
  calls: number;
  bytes?: { max: number; of(item: Item): number };
}

interface Waiting<Item> {
  item: Item;
  resolve(): void;
  reject(error: unknown): void;
}

/**
 * Turns a call that takes many items into a function that takes one. Batches keep the order of arrival.
 * `call` gives the error of each item that failed, by its place in the batch, or throws for them all.
 */
export function batched<Item>(
  limits: Limits<Item>,
  call: (items: Item[]) => Promise<Map<number, unknown>>,
): (item: Item) => Promise<void> {
  const waiting: Waiting<Item>[] = [];
  let calls = 0;
  let scheduled = false;

  function nextBatch(): Waiting<Item>[] {
    let room = limits.bytes?.max ?? 0;
    const end = waiting.findIndex(({ item }, index) => {
      room -= limits.bytes?.of(item) ?? 0;
      return index === limits.items || (index > 0 && room < 0);
    });
    return waiting.splice(0, end === -1 ? waiting.length : end);
  }

  async function send(batch: Waiting<Item>[]): Promise<void> {
    calls += 1;
    try {
      const errors = await call(batch.map(({ item }) => item));
      for (const [index, { resolve, reject }] of batch.entries()) {
        if (errors.has(index)) reject(errors.get(index));
        else resolve();
      }
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
    calls -= 1;
    schedule();
  }

  function schedule(): void {
    if (scheduled || waiting.length === 0) return;
    scheduled = true;
    setImmediate(() => {
      scheduled = false;
      while (waiting.length > 0 && calls < limits.calls) void send(nextBatch());
    });
  }

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      schedule();
    });
}
