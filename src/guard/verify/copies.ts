import { createHash } from 'node:crypto';
import { type Message, sentAtMs } from '../../messages/message.ts';
import type { Sink } from '../../messages/pipeline.ts';

const digestOf = ({ body }: Message) => createHash('sha256').update(body).digest('base64');

/** The messages that a job has sent, so that they are known when they come back. */
export class Copies {
  size = 0;
  lastSentAtMs = Date.now();
  #ids = new Set<string>();
  #digests = new Set<string>();
  #sizeByArn = new Map<string, number>();

  /** `startedAtMs` is by AWS's clock. */
  constructor(readonly startedAtMs: number) {}

  get ids(): string[] {
    return [...this.#ids];
  }

  sentTo(arn: string): number {
    return this.#sizeByArn.get(arn) ?? 0;
  }

  track(arn: string, sink: Sink): Sink {
    return async (message) => {
      const id = (await sink(message)) ?? undefined;
      if (id) this.#ids.add(id);
      this.#digests.add(digestOf(message));
      this.#sizeByArn.set(arn, this.sentTo(arn) + 1);
      this.size += 1;
      this.lastSentAtMs = Date.now();
      return id;
    };
  }

  /** A redrive policy keeps a message's id. A framework sends the same body as a new message. */
  includes(message: Message): boolean {
    if (this.#ids.has(message.id)) return true;
    const resent = !message.system.DeadLetterQueueSourceArn && (sentAtMs(message) ?? 0) >= this.startedAtMs;
    return resent && this.#digests.has(digestOf(message));
  }
}
