import { writeTraceback } from './logs.js';

/**
 * An ECS service, as its APIs describe it. `workers` does its work, if it consumes a queue.
 * `mentions` puts a queue's URL in its environment, which producers do as well.
 */
export class Service {
  events = [];
  stoppedTasks = [];
  revision = 17;
  deployedAt = 0;
  failedTasks = 0;

  constructor(world, name, settings) {
    Object.assign(this, { world, name, cluster: 'production', desired: 2, memory: 1024 }, settings);
    this.running ??= this.desired;
    this.arn = world.arn('ecs', `service/${this.cluster}/${name}`);
    this.logGroup = `/ecs/${name}`;
    this.say('has reached a steady state.');
  }

  say(text) {
    this.events.unshift({ at: this.world.clock.now, message: `(service ${this.name}) ${text}` });
  }

  /** Scales on an alarm of the queue, which is what ties the two together for an observer. */
  scaleOn(queue, { minimum = 1, maximum, threshold = 100 }) {
    Object.assign(this, { minimum, maximum, scaledBy: queue });
    this.policyArn = this.world.arn(
      'autoscaling',
      `scalingPolicy:${this.world.uuid(this.world.ink)}:resource/ecs/service/${this.cluster}/${this.name}:policyName/backlog`,
    );
    this.world.alarm(queue, 'ApproximateNumberOfMessagesVisible', {
      name: `${this.name}-scale-out`,
      threshold,
      actionArn: this.policyArn,
    });
  }

  /** One task ends. With `error`, that is the last thing in its log. */
  stopTask({
    stopCode = 'EssentialContainerExited',
    stoppedReason = 'Essential container in task exited',
    exitCode,
    reason,
    error,
  }) {
    const { world } = this;
    const id = world.uuid(world.ink).replaceAll('-', '');
    this.stoppedTasks.unshift({
      id,
      at: world.clock.now,
      revision: this.revision,
      stopCode,
      stoppedReason,
      exitCode,
      reason,
    });
    if (error) writeTraceback(world.logGroup(this.logGroup), world.clock.now - 1, `ecs/app/${id}`, error);
  }

  /** From now on every task ends in this way before it does any work. */
  crashLoop(ending) {
    this.workers?.crash();
    this.running = 0;
    this.world.clock.every(
      100,
      () => {
        this.failedTasks += 1;
        this.say('has started 1 tasks.');
        if (this.failedTasks % 5 === 0) this.say('is unable to consistently start tasks successfully.');
        this.stopTask(ending);
      },
      20,
    );
  }
}
