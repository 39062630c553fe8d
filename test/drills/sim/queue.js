import { gaugeOffset } from './gauges.js';
import { FifoOrder, StandardOrder, State } from './order.js';

const IN_FLIGHT_LIMIT = 120_000;
const INACTIVE_AFTER = 6 * 3600;
const SECOND_COPY_CHANCE = 0.0002;

/** One SQS queue: the visibility state machine, redrive, retention, and its CloudWatch metrics. */
export class Queue {
  counts = { delayed: 0, visible: 0, inFlight: 0, gone: 0 };
  /** What really happened, which no API reports. Cases assert on it so that they stay honest. */
  truth = { expired: 0, healthyExpired: 0, deadLettered: 0, healthyDeadLettered: 0, processedTwice: 0 };
  consumers = [];
  modifiedAt = 0;
  #arrivals = [];
  #oldestKept = 0;
  #oldestCounted = 0;
  #usedAt = 0;
  #wokeAt = -Infinity;

  constructor(world, name, settings = {}) {
    Object.assign(
      this,
      { visibility: 30, retention: 345_600, delay: 0, waitTime: 20, attributes: {}, moveTasks: [] },
      settings,
    );
    this.clock = world.clock;
    this.quirks = world.quirks;
    this.random = world.random;
    this.name = name;
    this.arn = world.arn('sqs', name);
    this.url = `https://sqs.${world.region}.amazonaws.com/${world.account}/${name}`;
    this.fifo = name.endsWith('.fifo');
    this.order = this.fifo ? new FifoOrder() : new StandardOrder();
    const names = [
      'NumberOfMessagesSent',
      'NumberOfMessagesReceived',
      'NumberOfMessagesDeleted',
      'NumberOfEmptyReceives',
      'ApproximateNumberOfMessagesVisible',
      'ApproximateNumberOfMessagesNotVisible',
      'ApproximateNumberOfMessagesDelayed',
      'ApproximateAgeOfOldestMessage',
      'SentMessageSize',
      'NumberOfDeduplicatedSentMessages',
      'ApproximateNumberOfGroupsWithInflightMessages',
    ];
    this.metrics = Object.fromEntries(
      names.map((metric) => [metric, world.series('AWS/SQS', { QueueName: name }, metric)]),
    );
    this.clock.every(60, () => this.#planSamples(), 0);
    this.clock.every(60, () => this.#closeMinute(), 59.9);
  }

  get hasReady() {
    return this.counts.inFlight < IN_FLIGHT_LIMIT && this.order.hasReady;
  }

  send({ duplicate = false, size = 900, ...traits } = {}) {
    this.#touch();
    if (!duplicate || this.quirks.duplicatesCountAsSent) this.metrics.NumberOfMessagesSent.add(1);
    if (duplicate) return this.metrics.NumberOfDeduplicatedSentMessages.add(1);
    this.metrics.SentMessageSize.add(size);
    this.enqueue(traits, this.clock.now, this.delay);
    if (!this.fifo && this.random.chance(SECOND_COPY_CHANCE)) this.enqueue(traits, this.clock.now, this.delay);
  }

  /** Arrival without a SendMessage call, as by dead-lettering: the Sent metric does not count it. */
  enqueue({ group = 0, poison = false, filtered = false }, sentAt, delay = 0) {
    const message = {
      group,
      poison,
      filtered,
      sentAt,
      arrivedAt: this.clock.now,
      state: State.delayed,
      receives: 0,
      runs: 0,
    };
    this.#touch();
    this.counts.delayed += 1;
    this.#arrivals.push(message);
    if (sentAt < message.arrivedAt) this.#expireBySendTime(message);
    const show = () => {
      if (message.state !== State.delayed) return;
      this.#move(message, State.visible);
      this.order.add(message);
      this.#wake();
    };
    if (delay > 0) this.clock.after(delay, show);
    else show();
  }

  /** Returns receipts. A message that has used up its receives goes to the DLQ instead. */
  receive(limit, keepHidden = () => false) {
    const receipts = [];
    while (receipts.length === 0 && this.hasReady) {
      for (const message of this.order.take(limit)) {
        if (this.dlq && message.receives >= this.maxReceives) {
          this.#deadLetter(message);
          continue;
        }
        message.receives += 1;
        this.#move(message, State.inFlight);
        receipts.push({ message, attempt: message.receives });
      }
    }
    if (receipts.length > 0) {
      this.metrics.NumberOfMessagesReceived.add(receipts.length);
      this.#hide(receipts, keepHidden);
    }
    return receipts;
  }

  /** A standard queue counts a late delete too; a FIFO queue rejects an expired receipt. */
  delete(receipts) {
    const accepted = this.fifo ? receipts.filter(isCurrent) : receipts;
    if (accepted.length > 0) this.metrics.NumberOfMessagesDeleted.add(accepted.length);
    for (const { message } of accepted) this.#move(message, State.gone);
    if (this.fifo) this.#wake();
  }

  noteProcessed(message) {
    message.runs += 1;
    if (message.runs === 2) this.truth.processedTwice += 1;
  }

  noteEmptyReceives(count) {
    this.#touch();
    for (let index = 0; index < count; index += 1) this.metrics.NumberOfEmptyReceives.add(1);
  }

  /** Takes one waiting message out with no receive or delete, as a move task does. */
  remove() {
    const [message] = this.order.take(1);
    if (message) this.#move(message, State.gone);
    return message;
  }

  purge() {
    for (const message of this.#arrivals) this.#move(message, State.gone);
  }

  /** A queue that has just woken from inactivity has not delivered its new data points yet. */
  withholdLateMetrics() {
    const late = this.clock.now - this.#wokeAt <= this.quirks.wakeLagSeconds;
    for (const series of Object.values(this.metrics))
      series.withheldFrom = late ? Math.floor(this.#wokeAt / 60) : Infinity;
  }

  get #active() {
    return this.clock.now - this.#usedAt <= INACTIVE_AFTER;
  }

  #touch() {
    if (!this.#active) this.#wokeAt = this.clock.now;
    this.#usedAt = this.clock.now;
  }

  #hide(receipts, keepHidden) {
    this.clock.after(this.visibility, () => {
      const held = receipts.filter(isCurrent);
      if (held.length === 0) return;
      if (keepHidden()) return this.#hide(held, keepHidden);
      for (const { message } of held) this.#move(message, State.visible);
      this.#wake();
    });
  }

  #deadLetter(message) {
    this.#move(message, State.gone);
    this.truth.deadLettered += 1;
    if (!message.poison) this.truth.healthyDeadLettered += 1;
    this.dlq.enqueue(message, this.fifo ? this.clock.now : message.sentAt);
  }

  /** A dead letter keeps its first send time. Retention may have been raised by the time that it is due. */
  #expireBySendTime(message) {
    const { retention } = this;
    this.clock.at(Math.max(this.clock.now, message.sentAt + retention), () =>
      this.retention > retention ? this.#expireBySendTime(message) : this.#expire(message),
    );
  }

  #expire(message) {
    if (message.state !== State.gone) this.truth.expired += 1;
    if (message.state !== State.gone && !message.poison) this.truth.healthyExpired += 1;
    this.#move(message, State.gone);
  }

  #move(message, state) {
    const from = message.state;
    this.counts[from] -= 1;
    this.counts[state] += 1;
    message.state = state;
    if (state === State.inFlight) this.order.hold(message);
    if (from === State.inFlight) this.order.release(message);
  }

  #wake() {
    if (this.consumers.length > 1) this.consumers.push(this.consumers.shift());
    for (const consumer of [...this.consumers]) consumer.poll();
  }

  #closeMinute() {
    const { counts } = this;
    while (this.#arrivals[this.#oldestKept]?.arrivedAt + this.retention <= this.clock.now)
      this.#expire(this.#arrivals[this.#oldestKept++]);
    this.#wake();
    if (counts.visible + counts.inFlight + counts.delayed > 0) this.#touch();
    if (!this.#active) return;
    for (const flow of [
      'NumberOfMessagesSent',
      'NumberOfMessagesReceived',
      'NumberOfMessagesDeleted',
      'NumberOfEmptyReceives',
    ]) {
      this.metrics[flow].zeroIfSilent();
    }
  }

  /** Gauges are sampled once or twice a minute, at no fixed second. A stale reading can be from before its minute began. */
  #planSamples() {
    const nextMinute = this.clock.now + 60;
    if (this.quirks.staleGauges)
      return this.clock.at(nextMinute + gaugeOffset(this.random), () => this.#sample(nextMinute));
    for (let left = this.random.pick([1, 1, 2]); left > 0; left -= 1)
      this.clock.after(this.random.between(0, 59), () => this.#sample());
  }

  #sample(stamp = this.clock.now) {
    if (!this.#active) return;
    const { metrics, counts } = this;
    const roughly = (count) => Math.max(0, Math.round(count + 0.2 * Math.sqrt(count) * this.random.normal()));
    metrics.ApproximateNumberOfMessagesVisible.add(roughly(counts.visible), stamp);
    metrics.ApproximateNumberOfMessagesNotVisible.add(roughly(counts.inFlight), stamp);
    metrics.ApproximateNumberOfMessagesDelayed.add(roughly(counts.delayed), stamp);
    metrics.ApproximateAgeOfOldestMessage.add(this.#oldestAge(), stamp);
    if (this.fifo) metrics.ApproximateNumberOfGroupsWithInflightMessages.add(this.order.groupsInFlight, stamp);
  }

  /** A standard queue's age metric leaves out messages that were received again and again. */
  #oldestAge() {
    const skipped = (message) =>
      message.state === State.gone || (!this.fifo && message.receives >= this.quirks.ageSkipsAtReceives);
    while (this.#oldestCounted < this.#arrivals.length && skipped(this.#arrivals[this.#oldestCounted]))
      this.#oldestCounted += 1;
    const oldest = this.#arrivals[this.#oldestCounted];
    const uncounted = this.quirks.ageCountsDelay ? 0 : this.delay;
    return oldest ? Math.max(0, Math.floor(this.clock.now - oldest.arrivedAt - uncounted)) : 0;
  }
}

const isCurrent = ({ message, attempt }) => message.state === State.inFlight && message.receives === attempt;
