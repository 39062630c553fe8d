import pLimit from 'p-limit';
import type { QueueAddress } from '../../aws/address.ts';
import type { WritableAws } from '../../aws/session.ts';
import { messageOf, UserError } from '../../output/errors.ts';
import { count } from '../../output/words.ts';
import { batched } from '../batched.ts';
import { MOST_IN_A_BATCH } from '../message.ts';
import { MessageRejected } from '../pipeline.ts';
import { confirmEach } from './retries.ts';

/** At 120,000 in flight, long polls come back empty, which would look like the end of the queue. */
const MOST_HELD = 110_000;
const MOST_CALLS = 20;
/** As shares of a hold: how often they are looked at, and how much is left when one is renewed or the job stops. */
const SHARE = { look: 1 / 12, renew: 1 / 2, stop: 1 / 6 };
/** AWS also says this under `InvalidParameterValue`, as of a message that reached its retention while held. */
const NO_LONGER_HELD =
  /MessageNotInflight|ReceiptHandleIsInvalid|does not exist or is not available|handle has expired/;

interface Hold {
  handle: string;
  untilMs: number;
}

/**
 * The messages that this run has received and not deleted. A hold is short and renewed, so that after a crash
 * they are soon visible again.
 */
export class Holds {
  #held = new Map<string, Hold>();
  #renewal: Promise<unknown> | undefined;
  #failure: unknown;
  #timer: NodeJS.Timeout;
  #delete: (handle: string) => Promise<void>;

  constructor(
    private readonly aws: WritableAws,
    private readonly queue: QueueAddress,
    readonly seconds: number,
    private readonly halt: AbortController,
  ) {
    this.#timer = setInterval(() => this.#keep(), seconds * SHARE.look * 1000);
    this.#delete = batched({ items: MOST_IN_A_BATCH, calls: Infinity }, (handles) =>
      confirmEach(
        aws,
        handles.map((ReceiptHandle) => ({ ReceiptHandle })),
        (Entries) => aws.write('DeleteMessageBatch', { QueueUrl: queue.url, Entries }),
      ),
    );
  }

  /** False for a message that is held already: a standard queue may deliver twice, and only the last handle works. */
  add(id: string, handle: string, askedAtMs: number): boolean {
    const isNew = !this.#held.has(id);
    this.#held.set(id, { handle, untilMs: askedAtMs + this.seconds * 1000 });
    if (this.#held.size > MOST_HELD) {
      this.halt.abort(new UserError(`${count(MOST_HELD)} messages are held, and SQS allows few more in flight.`));
    }
    return isNew;
  }

  async delete(id: string): Promise<void> {
    const hold = this.#held.get(id);
    if (hold) await this.#delete(hold.handle);
    this.#held.delete(id);
  }

  /** Makes them all visible again, and gives the number that stay hidden, with the reason. */
  async release(): Promise<{ hidden: number; error: unknown }> {
    clearInterval(this.#timer);
    await this.#renewal;
    const holds = [...this.#held.values()];
    await this.#change(holds, 0);
    return { hidden: holds.filter(({ untilMs }) => untilMs > Date.now()).length, error: this.#failure };
  }

  #keep(): void {
    const within = (share: number) => {
      const limit = Date.now() + this.seconds * share * 1000;
      return [...this.#held.values()].filter(({ untilMs }) => untilMs < limit);
    };
    if (within(SHARE.stop).length > 0) {
      const why = this.#failure ? ` ${messageOf(this.#failure)}` : '';
      this.halt.abort(new UserError(`The hold on messages was about to run out, and could not be renewed.${why}`));
    }
    this.#renewal ??= this.#change(within(SHARE.renew), this.seconds).then(() => {
      this.#renewal = undefined;
    });
  }

  async #change(holds: Hold[], VisibilityTimeout: number): Promise<void> {
    const batches = Array.from({ length: Math.ceil(holds.length / MOST_IN_A_BATCH) }, (_, index) =>
      holds.slice(index * MOST_IN_A_BATCH, (index + 1) * MOST_IN_A_BATCH),
    );
    // Thousands of calls must not each wait out a dead network.
    let hopeless = false;
    await pLimit(MOST_CALLS).map(batches, async (batch) => {
      if (hopeless) return;
      const untilMs = Date.now() + VisibilityTimeout * 1000;
      const errors = await confirmEach(
        this.aws,
        batch.map(({ handle }) => ({ ReceiptHandle: handle, VisibilityTimeout })),
        (Entries) => this.aws.write('ChangeMessageVisibilityBatch', { QueueUrl: this.queue.url, Entries }),
      );
      for (const [index, hold] of batch.entries()) {
        const error = errors.get(index);
        if (!error) hold.untilMs = untilMs;
        // As when a release is repeated after a lost reply.
        else if (NO_LONGER_HELD.test(messageOf(error))) hold.untilMs = 0;
        else {
          this.#failure = error;
          hopeless ||= !(error instanceof MessageRejected);
        }
      }
    });
  }
}
