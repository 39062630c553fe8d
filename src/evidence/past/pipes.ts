import { dataOf } from '../snapshot/part.ts';
import type { Snapshot } from '../snapshot/schema.ts';
import { type Moment, unknown } from './moment.ts';

/** A pipe that has changed since is taken to have been running if anything polled, and is otherwise unknown. */
export function pipesThen(moment: Moment, { pipes, queue }: Snapshot): Snapshot['pipes'] {
  const today = dataOf(pipes);
  const changed = today?.filter(({ modifiedAt = 0 }) => modifiedAt > moment.at) ?? [];
  if (!today || changed.length === 0) return pipes;
  const { received, emptyReceives } = dataOf(queue.metrics) ?? {};
  if (moment.lately(received) + moment.lately(emptyReceives) === 0) return unknown('one has changed since');
  for (const { name } of changed) moment.note('guessed', `that the pipe ${name} was running`, 'pipe');
  const running = { state: 'RUNNING', desiredState: 'RUNNING', reason: undefined, modifiedAt: undefined };
  return { data: today.map((pipe) => (changed.includes(pipe) ? { ...pipe, ...running } : pipe)) };
}
