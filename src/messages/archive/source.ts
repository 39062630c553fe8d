import type { Source } from '../pipeline.ts';
import { type ArchivedMessage, readArchive } from './reader.ts';
import type { Survey } from './survey.ts';

/** The distinct messages of an archive, from where an earlier run stopped. */
export class ArchiveSource implements Source<ArchivedMessage> {
  #messages: AsyncGenerator<ArchivedMessage>;
  #toSkip: number;
  /** The lines that were given out and are not yet part of the prefix, in order, and whether each is confirmed. */
  #open = new Map<number, boolean>();

  constructor(
    private readonly survey: Survey,
    /** How many messages, from the first and with no gap, are known to have arrived. */
    public confirmed: number,
  ) {
    this.#messages = readArchive(survey.path);
    this.#toSkip = confirmed;
  }

  get firstUnconfirmedLine(): number | undefined {
    return this.#open.keys().next().value;
  }

  async next(): Promise<ArchivedMessage | undefined> {
    for (;;) {
      const { value: message, done } = await this.#messages.next();
      if (done) return undefined;
      if (this.survey.repeats.has(message.line) || this.#toSkip-- > 0) continue;
      this.#open.set(message.line, false);
      return message;
    }
  }

  async finish({ line }: ArchivedMessage): Promise<void> {
    this.#open.set(line, true);
    for (const [first, arrived] of this.#open) {
      if (!arrived) break;
      this.#open.delete(first);
      this.confirmed += 1;
    }
  }

  leave(): void {}

  async close(): Promise<void> {
    await this.#messages.return(undefined);
  }
}
