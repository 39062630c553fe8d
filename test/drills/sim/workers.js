/** A pool of self-managed consumers (containers, VMs). No AWS API reveals it; only the queue's metrics do. */
export class Workers {
  #busy = 0;
  #received = 0;
  #generation = 0;

  constructor(world, queue, settings) {
    Object.assign(
      this,
      {
        count: 4,
        prefetch: 1,
        heartbeat: false,
        deletes: true,
        pollSeconds: 20,
        fails: (message) => message.poison,
      },
      settings,
    );
    this.clock = world.clock;
    this.queue = queue;
    queue.consumers.push(this);
    this.clock.every(60, () => this.#reportEmptyReceives(), 59.8);
  }

  /** Every worker dies, holding what it had received. */
  crash() {
    this.count = 0;
    this.#busy = 0;
    this.#generation += 1;
  }

  poll() {
    while (this.#busy < this.count && this.queue.hasReady) {
      const generation = this.#generation;
      const job = { alive: () => !job.done && generation === this.#generation, done: false };
      const receipts = this.queue.receive(this.prefetch, () => this.heartbeat && job.alive());
      if (receipts.length === 0) return;
      this.#busy += 1;
      this.#received += 1;
      this.#work(job, receipts);
    }
  }

  #work(job, [receipt, ...rest]) {
    this.clock.after(this.seconds(), () => {
      if (!job.alive()) return;
      const failed = this.fails(receipt.message);
      if (!failed) this.queue.noteProcessed(receipt.message);
      if (!failed && this.deletes) this.queue.delete([receipt]);
      if (rest.length > 0 && !(failed && this.queue.fifo)) return this.#work(job, rest);
      job.done = true;
      this.#busy -= 1;
      this.poll();
    });
  }

  #reportEmptyReceives() {
    const idle = Math.max(0, this.count - this.#busy);
    if (this.count > 0) this.queue.noteEmptyReceives(emptyPolls(idle, this.pollSeconds, this.#received));
    this.#received = 0;
  }
}

/** How many of a minute's polls come back empty when `served` of them were answered with messages. */
export function emptyPolls(pollers, pollSeconds, served) {
  const polls = (pollers * 60) / pollSeconds;
  return polls === 0 ? 0 : Math.round(polls * Math.exp(-served / polls));
}
