import { randomUUID } from 'node:crypto';
import { invalid, SqsError } from './queue.js';

const TICK_MS = 50;
const USUAL_RATE = 2000;

/** AWS's move tasks. A task takes what is visible, up to the number that the DLQ held when it began. */
export function moveTasks(find, sourcesOf, changed) {
  const tasks = [];
  const timers = new Set();

  /** Gives the status that ends the task, if any does. */
  function step(task, dlq) {
    if (task.Status === 'CANCELLING') return 'CANCELLED';
    const seconds = (Date.now() - task.StartedTimestamp) / 1000;
    const due = Math.ceil(seconds * (task.MaxNumberOfMessagesPerSecond ?? USUAL_RATE));
    for (const { id, body, attributes, group, trace, sourceArn } of dlq.available()) {
      if (task.ApproximateNumberOfMessagesMoved >= task.ApproximateNumberOfMessagesToMove) break;
      if (task.ApproximateNumberOfMessagesMoved >= due) return undefined;
      const arn = task.DestinationArn ?? sourceArn;
      if (!find(arn)) {
        task.FailureReason = arn ? 'AWS.SimpleQueueService.NonExistentQueue' : 'CouldNotDetermineMessageSource';
        return 'FAILED';
      }
      find(arn).add({ body, attributes, group, trace }, id);
      dlq.remove(id);
      task.ApproximateNumberOfMessagesMoved += 1;
    }
    return 'COMPLETED';
  }

  const operations = {
    StartMessageMoveTask(input) {
      const dlq = find(input.SourceArn);
      if (!dlq || (input.DestinationArn && !find(input.DestinationArn))) {
        throw new SqsError('ResourceNotFoundException', 'The resource that you specified does not exist.', 404);
      }
      if (sourcesOf(dlq).length === 0) throw invalid('Source queue must be configured as a Dead Letter Queue.');
      if (tasks.some(({ SourceArn, Status }) => SourceArn === dlq.arn && /ING$/.test(Status))) {
        throw invalid('There is already a task running. Only one active task is allowed for a source queue arn.');
      }
      const task = {
        ...input,
        TaskHandle: randomUUID(),
        Status: 'RUNNING',
        StartedTimestamp: Date.now(),
        ApproximateNumberOfMessagesMoved: 0,
        ApproximateNumberOfMessagesToMove: dlq.counts().waiting,
      };
      tasks.unshift(task);
      const timer = setInterval(() => {
        const ended = step(task, dlq);
        changed();
        if (!ended) return;
        task.Status = ended;
        clearInterval(timer);
      }, TICK_MS);
      timers.add(timer);
      return { TaskHandle: task.TaskHandle };
    },

    ListMessageMoveTasks: ({ SourceArn, MaxResults = 1 }) => ({
      Results: tasks
        .filter((task) => task.SourceArn === SourceArn)
        .slice(0, MaxResults)
        .map((task) => ({ ...task, TaskHandle: task.Status === 'RUNNING' ? task.TaskHandle : undefined })),
    }),

    CancelMessageMoveTask({ TaskHandle }) {
      const task = tasks.find((other) => other.TaskHandle === TaskHandle && other.Status === 'RUNNING');
      if (!task) throw new SqsError('ResourceNotFoundException', 'Task does not exist.', 404);
      task.Status = 'CANCELLING';
      return { ApproximateNumberOfMessagesMoved: task.ApproximateNumberOfMessagesMoved };
    },
  };
  return { operations, close: () => timers.forEach(clearInterval) };
}
