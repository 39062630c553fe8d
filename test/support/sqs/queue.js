import { randomUUID } from 'node:crypto';

const DEDUPLICATION_MS = 5 * 60_000;
const DEFAULTS = {
  VisibilityTimeout: '30',
  MessageRetentionPeriod: '345600',
  MaximumMessageSize: '1048576',
  DelaySeconds: '0',
  ReceiveMessageWaitTimeSeconds: '0',
  SqsManagedSseEnabled: 'true',
};

/** An error in SQS's own form. */
export class SqsError extends Error {
  constructor(code, message, status = 400) {
    super(message);
    Object.assign(this, { code, status });
  }
}

export const invalid = (message) => new SqsError('InvalidParameterValue', message);

/**
 * One queue. A message is `{ id, body, attributes, group, trace, sentAt, keptFrom, receives, visibleAt, handle,
 * sourceArn }`, with times in epoch milliseconds.
 */
export class Queue {
  #messages = new Map();
  #usedIds = new Map();
  #countsSince = [];
  /** How many left by each way. */
  totals = { deleted: 0, expired: 0, deadLettered: 0, deduplicated: 0 };

  /** `find` gives a queue by its ARN. */
  constructor({ name, url, arn }, attributes, tags, find) {
    const now = String(Math.floor(Date.now() / 1000));
    Object.assign(this, { name, url, arn, tags, find, fifo: name.endsWith('.fifo') });
    this.attributes = { ...DEFAULTS, CreatedTimestamp: now, LastModifiedTimestamp: now, ...attributes };
  }

  get redrive() {
    return this.attributes.RedrivePolicy ? JSON.parse(this.attributes.RedrivePolicy) : undefined;
  }

  /** Oldest first, without those that have passed the retention period. */
  get messages() {
    const oldest = Date.now() - this.attributes.MessageRetentionPeriod * 1000;
    for (const { id, keptFrom } of this.#messages.values()) if (keptFrom <= oldest) this.remove(id, 'expired');
    return [...this.#messages.values()];
  }

  /** The counts as they were `lagMs` ago, as far as `noteCounts` was called. */
  counts(lagMs = 0) {
    if (lagMs > 0)
      return (this.#countsSince.findLast(({ at }) => at <= Date.now() - lagMs) ?? this.#countsSince[0]).counts;
    const { messages } = this;
    const hidden = messages.filter(({ visibleAt }) => visibleAt > Date.now());
    const inFlight = hidden.filter(({ handle }) => handle).length;
    return { waiting: messages.length - hidden.length, inFlight, delayed: hidden.length - inFlight };
  }

  noteCounts() {
    this.#countsSince.push({ at: Date.now(), counts: this.counts() });
  }

  /** A FIFO queue answers a deduplication id that it has seen with success, and delivers nothing. */
  add(fields, deduplicationId) {
    const now = Date.now();
    const message = { id: randomUUID(), sentAt: now, keptFrom: now, receives: 0, visibleAt: 0, ...fields };
    if (this.fifo) {
      const earlier = this.#usedIds.get(deduplicationId);
      if (earlier && now - earlier.at < DEDUPLICATION_MS) {
        this.totals.deduplicated += 1;
        return earlier.id;
      }
      this.#usedIds.set(deduplicationId, { id: message.id, at: now });
    }
    this.#messages.set(message.id, { ...message, deduplicationId });
    return message.id;
  }

  /** It keeps its id and its receive count and, on a standard queue, the clock of its retention. */
  addDeadLetter(message, sourceArn) {
    const restarted = this.fifo && { keptFrom: Date.now() };
    return this.add({ ...message, ...restarted, sourceArn, visibleAt: 0, handle: undefined }, message.id);
  }

  remove(id, how) {
    if (this.#messages.delete(id) && how) this.totals[how] += 1;
  }

  purge() {
    this.#messages.clear();
    this.#usedIds.clear();
  }

  /** What a receive could be given now. On FIFO, a hidden message locks its group. */
  available() {
    const now = Date.now();
    const { messages } = this;
    const locked = new Set(this.fifo ? messages.filter((m) => m.visibleAt > now).map(({ group }) => group) : []);
    return messages.filter(({ visibleAt, group }) => visibleAt <= now && !locked.has(group));
  }

  /** A message that has used up its receives goes to the DLQ, and the receive carries on to the next. */
  receive(most, visibilitySeconds = Number(this.attributes.VisibilityTimeout)) {
    const { deadLetterTargetArn, maxReceiveCount } = this.redrive ?? {};
    const dlq = this.find(deadLetterTargetArn);
    const taken = [];
    for (const message of this.available()) {
      if (taken.length === most) break;
      if (dlq && message.receives >= Number(maxReceiveCount)) {
        this.remove(message.id, 'deadLettered');
        dlq.addDeadLetter(message, this.arn);
        continue;
      }
      message.receives += 1;
      message.firstReceivedAt ??= Date.now();
      message.visibleAt = Date.now() + visibilitySeconds * 1000;
      message.handle = `${message.id}/${randomUUID()}`;
      taken.push({ ...message });
    }
    return taken;
  }

  /** The message, if this handle is its latest and its visibility timeout has not run out. */
  #heldBy(handle) {
    if (!/^[^/]+\/[^/]+$/.test(handle))
      throw new SqsError('ReceiptHandleIsInvalid', 'The receipt handle is not valid.');
    const message = this.#messages.get(handle.split('/')[0]);
    return message?.handle === handle && message.visibleAt > Date.now() ? message : undefined;
  }

  /** On a standard queue an outdated handle succeeds, and may delete nothing: here it never does. */
  delete(handle) {
    const message = this.#heldBy(handle);
    if (message) this.remove(message.id, 'deleted');
    else if (this.fifo && this.#messages.has(handle.split('/')[0])) throw invalid('The receipt handle has expired.');
  }

  changeVisibility(handle, seconds) {
    const message = this.#heldBy(handle);
    if (!message) throw invalid('Message does not exist or is not available for visibility timeout change.');
    message.visibleAt = Date.now() + seconds * 1000;
  }
}
