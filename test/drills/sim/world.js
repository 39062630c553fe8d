import { Clock } from './clock.js';
import { Lambda } from './lambda.js';
import { LogGroup } from './logs.js';
import { Queue } from './queue.js';
import { createRandom } from './random.js';
import { Series } from './series.js';
import { Service } from './service.js';
import { Rule, Topic } from './upstream.js';
import { Workers } from './workers.js';

export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86_400;

const HEX_DIGITS = '0123456789abcdef';

export const seriesKey = (namespace, dimensions, metric) =>
  `${namespace}|${Object.entries(dimensions).sort().join(';')}|${metric}`;

/** One account and region: queues, producers and consumers, whose story takes `duration` seconds. */
export class World {
  account = '123456789012';
  clock = new Clock();
  queues = new Map();
  lambdas = [];
  alarms = [];
  metrics = new Map();
  logGroups = new Map();
  changes = [];
  topics = [];
  rules = [];
  services = [];
  pipes = [];
  keys = [];
  concurrencyLimit = 1000;
  duration = 6 * HOUR;
  /** When the incident began, if it has a beginning. */
  faultAt = undefined;
  /** Services and operations that answer with an access error. A case that models the whole account clears it. */
  denied = new Set(['sns', 'events', 'kms']);

  constructor(seedText) {
    this.random = createRandom(seedText);
    /** Draws what does not move messages, such as ids, so that logging a story does not change it. */
    this.ink = createRandom(`${seedText}/ink`);
    if (this.ink.chance(0.5))
      for (const service of ['logs', 'cloudtrail', 'ecs', 'application-autoscaling', 'pipes']) this.denied.add(service);
    this.endMinute = createRandom(`${seedText}/end`).int(0, 59);
    this.region = this.random.pick(['us-east-1', 'eu-west-1', 'ap-south-1']);
    /** Where the sources on AWS's behaviour disagree, each world picks a side: a rule must hold on both. */
    this.quirks = {
      lagMinutes: this.random.int(1, 3),
      wakeLagSeconds: this.random.between(5, 15) * MINUTE,
      newestMinuteShare: this.random.between(0.3, 1),
      ageSkipsAtReceives: this.random.pick([3, 3, 4, Infinity]),
      ageCountsDelay: this.random.chance(0.5),
      duplicatesCountAsSent: this.random.chance(0.5),
      trailIndexesAll: this.ink.chance(0.5),
      staleGauges: this.ink.chance(0.5),
    };
  }

  get now() {
    return this.clock.now;
  }

  arn(service, resource) {
    return `arn:aws:${service}:${this.region}:${this.account}:${resource}`;
  }

  uuid(random = this.random) {
    let id = '';
    for (const place of 'xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx')
      id += place === 'x' ? HEX_DIGITS[random.int(0, 15)] : place;
    return id;
  }

  series(namespace, dimensions, metric, keepSamples = false) {
    const key = seriesKey(namespace, dimensions, metric);
    if (!this.metrics.has(key)) this.metrics.set(key, new Series(this.clock, { keepSamples }));
    return this.metrics.get(key);
  }

  /** A function that adds to any metric under `dimensions`. */
  counter(namespace, dimensions) {
    const known = {};
    return (metric, value = 1) => {
      known[metric] ??= this.series(namespace, dimensions, metric);
      known[metric].add(value);
    };
  }

  /** Publishes every metric under `dimensions` a second time, under `others`. */
  mirror(namespace, dimensions, others) {
    const prefix = seriesKey(namespace, dimensions, '');
    for (const [key, series] of [...this.metrics]) {
      if (key.startsWith(prefix)) this.metrics.set(seriesKey(namespace, others, key.slice(prefix.length)), series);
    }
  }

  queue(name, settings) {
    const queue = new Queue(this, name, settings);
    this.queues.set(name, queue);
    return queue;
  }

  workers(queue, settings) {
    return new Workers(this, queue, settings);
  }

  lambda(queue, settings) {
    const lambda = new Lambda(this, queue, { name: `${queue.name.replace('.fifo', '')}-handler`, ...settings });
    this.lambdas.push(lambda);
    return lambda;
  }

  topic(name) {
    return this.topics[this.topics.push(new Topic(this, name)) - 1];
  }

  rule(name, queue, settings) {
    return this.rules[this.rules.push(new Rule(this, name, queue, settings)) - 1];
  }

  service(name, settings) {
    return this.services[this.services.push(new Service(this, name, settings)) - 1];
  }

  /** Encrypts the queue with a customer key whose policy admits these service principals. */
  key(queue, principals = []) {
    const id = this.uuid(this.ink);
    const key = { id, arn: this.arn('kms', `key/${id}`), state: 'Enabled', principals };
    Object.assign(queue.attributes, { KmsMasterKeyId: key.arn, KmsDataKeyReusePeriodSeconds: 300 });
    this.keys.push(key);
    return key;
  }

  logGroup(name) {
    if (!this.logGroups.has(name)) this.logGroups.set(name, new LogGroup());
    return this.logGroups.get(name);
  }

  /** Writes one of `CHANGES` to CloudTrail. It changes nothing itself. */
  record(actor, change) {
    this.changes.push({ at: this.clock.now, id: this.uuid(this.ink), actor, ...change });
  }

  /** Poisson arrivals. `rate` (per second) and `traits()` may be changed while the world runs. */
  producer(queue, rate, traits = () => ({})) {
    const producer = { rate, traits };
    const phase = this.random.between(0, 2 * Math.PI);
    this.clock.every(
      10,
      () => {
        const drifting = producer.rate * (1 + 0.1 * Math.sin(phase + this.clock.now / 1500));
        if (drifting <= 0) return;
        for (let offset = this.random.gap(drifting); offset < 10; offset += this.random.gap(drifting)) {
          this.clock.after(offset, () => queue.send(producer.traits()));
        }
      },
      0,
    );
    return producer;
  }

  alarm(queue, metric, settings = {}) {
    this.alarms.push({ queue, metric, statistic: 'Maximum', threshold: 0, actions: true, ...settings });
  }

  /** Runs `action` this many seconds before the end. */
  ago(seconds, action) {
    this.clock.at(this.duration - seconds, action);
  }

  /** The same, for the action that begins the incident. */
  fault(seconds, action) {
    this.faultAt = this.duration - seconds;
    this.ago(seconds, action);
  }

  /** Runs on to a whole minute, which may be before or after the story's end. The APIs then show that minute. */
  run(until = this.duration) {
    this.clock.runUntil(until);
    for (const queue of this.queues.values()) queue.withholdLateMetrics();
    return this;
  }
}
