import { randomUUID } from 'node:crypto';
import { isFifo, type QueueAddress } from '../../aws/address.ts';
import type { WritableAws } from '../../aws/session.ts';
import { sum } from '../../engine/stats/series.ts';
import { Bell } from '../bell.ts';
import { bytesOf, type Message, MIB, MOST_IN_A_BATCH, sentAtMs } from '../message.ts';
import type { Source } from '../pipeline.ts';
import { keepHeapSmall } from './heap.ts';
import type { Holds } from './holds.ts';
import { backoff, mayPass, replyWasLost } from './retries.ts';
import { fromReceived } from './wire.ts';

/** The shortest long poll. Any long poll asks all of SQS's servers, and Ctrl-C has to wait for those that are out. */
const WAIT_SECONDS = 1;
const EMPTY_POLLS = 3;
/** Enough to meet a kind of message that is one in a hundred, most times, in a second or so. */
const MAX_FIRST_LOOK = 200;
/** How long nothing may turn up before a scan ends: longer while SQS's count says that there is more. */
const QUIET_MS = { allFound: 900, someMissing: 2900 };
const MOST_AHEAD = { messages: 2500, bytes: 8 * MIB };
/** A reply is in memory several times over while it is parsed. */
const MOST_REPLY_BYTES = 2 * MIB;

interface Options {
  holds: Holds;
  /** SQS's approximate count. It makes a scan more patient, and never ends one. */
  expected: number;
  /** Whether a message is deleted once the sink has it. */
  deletes: boolean;
  mostPolls: number;
  halt: AbortController;
}

/** The messages of a queue. Each one that it gives stays hidden until it is deleted or the holds are released. */
export class QueueSource implements Source {
  /** Distinct messages from before the scan began. */
  found = 0;
  newer = 0;
  /** The ids of messages of which a copy would lack something. */
  uncopyable = new Set<string>();
  /** A receive went unanswered: it may have hidden messages that this run cannot release. */
  lostReceive = false;

  #startedAtMs: number;
  #collectGarbage = keepHeapSmall();
  #changed = new Bell();
  #buffer: Message[] = [];
  #ahead = 0;
  #unsettled = 0;
  #closed = false;
  #polls = { out: 0, asked: 0, allowed: 1 };
  /** Sizes are unknown until messages arrive, so the first poll goes alone and the rest assume the largest so far. */
  #largestBytes = 1;
  #quiet = { polls: 0, sinceMs: Date.now() };

  constructor(
    private readonly aws: WritableAws,
    private readonly queue: QueueAddress,
    private readonly options: Options,
  ) {
    this.#startedAtMs = aws.now();
  }

  isNewer(message: Message): boolean {
    return (sentAtMs(message) ?? 0) > this.#startedAtMs;
  }

  /** Shows the first messages to `passes`, and takes none. Gives how many it saw in vain, or 0 once one passes. */
  async lookFor(passes: (message: Message) => boolean): Promise<number> {
    let [looked, bytes] = [0, 0];
    while (looked < MAX_FIRST_LOOK && bytes < MOST_AHEAD.bytes && !this.#hasEnded() && !this.#stopped) {
      await this.#poll(MOST_IN_A_BATCH);
      for (const message of this.#buffer.slice(looked)) {
        if (passes(message)) return 0;
        looked += 1;
        bytes += bytesOf(message);
      }
    }
    return this.#stopped ? 0 : looked;
  }

  async next(ahead: number): Promise<Message | undefined> {
    this.#ahead = Math.min(ahead, MOST_AHEAD.messages);
    while (!this.options.halt.signal.aborted) {
      this.#fill();
      const message = this.#isCatchingUp() ? undefined : this.#buffer.shift();
      if (message) {
        this.#ahead -= 1;
        this.#unsettled += 1;
        this.#fill();
        return message;
      }
      // On FIFO, a message that is still under way locks the rest of its group.
      if (this.#polls.out === 0 && !(isFifo(this.queue) && this.#unsettled > 0)) {
        if (this.#hasEnded()) break;
        for (let poll = 0; poll < EMPTY_POLLS; poll += 1) void this.#poll(Math.max(1, this.#room() / EMPTY_POLLS));
      }
      await this.#changed.wait();
    }
    return undefined;
  }

  async finish(message: Message): Promise<void> {
    try {
      if (!this.options.deletes) return;
      await this.options.holds.delete(message.id);
      if (isFifo(this.queue)) this.#stir();
    } finally {
      this.leave();
    }
  }

  leave(): void {
    this.#unsettled -= 1;
    this.#changed.ring();
  }

  /** A poll is never cut off, since it may be carrying messages that would then stay hidden. */
  async close(): Promise<void> {
    this.#closed = true;
    while (this.#polls.out > 0) await this.#changed.wait();
  }

  get #stopped(): boolean {
    return this.#closed || this.options.halt.signal.aborted;
  }

  /** Near the end, receiving comes first, so that the wait for the empty polls passes while the work is being done. */
  #isCatchingUp(): boolean {
    const { out, asked, allowed } = this.#polls;
    const unasked = this.options.expected - this.found - asked;
    const flowing = out >= allowed && this.#quiet.polls === 0 && !isFifo(this.queue);
    return flowing && unasked > 0 && unasked <= this.#room();
  }

  #hasEnded(): boolean {
    const neededMs = this.found >= this.options.expected ? QUIET_MS.allFound : QUIET_MS.someMissing;
    return this.#quiet.polls >= EMPTY_POLLS && Date.now() - this.#quiet.sinceMs >= neededMs;
  }

  #stir(): void {
    this.#quiet = { polls: 0, sinceMs: Date.now() };
  }

  #batch(): number {
    return Math.min(MOST_IN_A_BATCH, Math.ceil(MOST_REPLY_BYTES / this.#largestBytes));
  }

  #room(): number {
    return Math.min(this.#ahead, MOST_AHEAD.bytes / this.#largestBytes) - this.#buffer.length - this.#polls.asked;
  }

  #fill(): void {
    const polls = this.#polls;
    while (!this.#stopped && this.#quiet.polls === 0) {
      // Polls beyond what SQS counts will wait and come back empty, and the end needs only a few of those.
      const left = this.options.expected - this.found;
      if (left >= 0 && polls.asked >= left + EMPTY_POLLS * MOST_IN_A_BATCH) return;
      // Once the rest is asked for, those few go out beside it, since their wait is the last thing that a job does.
      const ending = left >= 0 && polls.asked >= left && polls.allowed > EMPTY_POLLS;
      if (polls.out >= polls.allowed + (ending ? EMPTY_POLLS : 0)) return;
      const idle = polls.out === 0 && this.#buffer.length === 0;
      if (this.#room() < (idle ? 1 : this.#batch())) return;
      void this.#poll(this.#room());
    }
  }

  async #poll(room: number): Promise<void> {
    const polls = this.#polls;
    const asked = Math.min(this.#batch(), Math.floor(room));
    polls.out += 1;
    polls.asked += asked;
    try {
      if (await this.#receive(asked)) {
        this.#stir();
        polls.allowed = Math.min(this.options.mostPolls, isFifo(this.queue) ? polls.allowed + 2 : Infinity);
      } else {
        this.#quiet.polls += 1;
        polls.allowed = Math.max(EMPTY_POLLS, Math.floor(polls.allowed / 2));
      }
    } catch (error) {
      this.options.halt.abort(error);
    }
    polls.out -= 1;
    polls.asked -= asked;
    this.#fill();
    this.#changed.ring();
  }

  /** True if it found anything that the scan is for. */
  async #receive(MaxNumberOfMessages: number): Promise<boolean> {
    const { holds } = this.options;
    const input = {
      QueueUrl: this.queue.url,
      MaxNumberOfMessages,
      VisibilityTimeout: holds.seconds,
      WaitTimeSeconds: WAIT_SECONDS,
      MessageAttributeNames: ['All'],
      MessageSystemAttributeNames: ['All' as const],
      // Some emulators know only this older name.
      AttributeNames: ['All' as const],
      // With the same id, a FIFO queue answers a retry with the messages of the reply that was lost.
      ReceiveRequestAttemptId: isFifo(this.queue) ? randomUUID() : undefined,
    };
    for (const again = backoff(this.aws); ; ) {
      const askedAtMs = Date.now();
      try {
        const { Messages = [] } = await this.aws.write('ReceiveMessage', input, { waitSeconds: WAIT_SECONDS });
        const fresh = Messages.map(fromReceived).filter(({ message, handle }) =>
          holds.add(message.id, handle, askedAtMs),
        );
        for (const { message, whole } of fresh) if (!whole) this.uncopyable.add(message.id);
        return this.#keep(fresh.map(({ message }) => message));
      } catch (error) {
        this.lostReceive ||= replyWasLost(error);
        if (!mayPass(error) || !(await again())) throw error;
        if (this.#stopped) return false;
      }
    }
  }

  #keep(messages: Message[]): boolean {
    const newer = messages.filter((message) => this.isNewer(message)).length;
    this.newer += newer;
    this.found += messages.length - newer;
    this.#buffer.push(...messages);
    const sizes = messages.map(bytesOf);
    this.#largestBytes = Math.max(this.#largestBytes, ...sizes);
    // Every poll that was out when large messages began may bring a reply like this one.
    if (sum(sizes, Number) > 2 * MOST_REPLY_BYTES) this.#collectGarbage();
    return messages.length > newer;
  }
}
