// What feeds a queue. Each has `send`, so that a producer can be pointed at it.

/** An SNS topic. Its metrics cover all of its subscriptions together. */
export class Topic {
  subscriptions = [];
  principal = 'sns.amazonaws.com';

  constructor(world, name) {
    Object.assign(this, { world, name, arn: world.arn('sns', name) });
    this.count = world.counter('AWS/SNS', { TopicName: name });
  }

  /** With no queue, the subscriber is a web hook. `passes` is the share that its filter lets through. */
  subscribe(queue, settings) {
    const subscription = {
      queue,
      arn: `${this.arn}:${this.world.uuid(this.world.ink)}`,
      passes: 1,
      failing: false,
      ...settings,
    };
    this.subscriptions.push(subscription);
    return subscription;
  }

  unsubscribe(subscription) {
    this.subscriptions = this.subscriptions.filter((other) => other !== subscription);
  }

  send(traits) {
    this.count('NumberOfMessagesPublished');
    for (const { queue, passes, failing, pending, dlq } of this.subscriptions) {
      if (pending) continue;
      if (!this.world.ink.chance(passes)) {
        this.count('NumberOfNotificationsFilteredOut');
        this.count('NumberOfNotificationsFilteredOut-MessageAttributes');
        continue;
      }
      this.count('NumberOfNotificationsFailed', Number(failing));
      this.count('NumberOfNotificationsDelivered', Number(!failing));
      if (!failing) queue?.send(traits);
      else if (dlq) this.count('NumberOfNotificationsRedrivenToDlq');
    }
  }
}

/** An EventBridge rule with one queue as its target. */
export class Rule {
  principal = 'events.amazonaws.com';

  constructor(world, name, queue, settings) {
    Object.assign(this, { name, queue, bus: 'default', enabled: true, failing: false }, settings);
    const custom = this.bus !== 'default';
    this.arn = world.arn('events', `rule/${custom ? `${this.bus}/` : ''}${name}`);
    this.count = world.counter('AWS/Events', { RuleName: name, ...(custom && { EventBusName: this.bus }) });
  }

  send(traits) {
    if (!this.enabled) return;
    this.count('MatchedEvents');
    this.count('TriggeredRules');
    if (!this.queue) return;
    this.count('Invocations');
    if (this.failing) this.count('FailedInvocations');
    else this.queue.send(traits);
  }
}

/** Gives the queue a policy that admits exactly these topics and rules. */
export function admit(queue, ...senders) {
  const Statement = senders.map(({ principal, arn }) => ({
    Effect: 'Allow',
    Principal: { Service: principal },
    Action: 'sqs:SendMessage',
    Resource: queue.arn,
    Condition: { ArnEquals: { 'aws:SourceArn': arn } },
  }));
  queue.attributes.Policy = JSON.stringify({ Version: '2012-10-17', ...(senders.length > 0 && { Statement }) });
}
