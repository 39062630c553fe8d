import { parseDuration, typedDuration } from '../output/durations.ts';
import { UserError } from '../output/errors.ts';

/** A queue's setting from the last words of a command line, where `2 min` is two words. */
export function wholeSeconds(words: string[], setting: string, mostSeconds: number): number {
  const typed = words.join(' ');
  const seconds = parseDuration(typed);
  if (seconds === undefined) {
    throw new UserError(`"${typed}" is not a duration.`, 'Give the queue, then one such as 90s, 4m, 1h30m or 14d.');
  }
  if (seconds > mostSeconds) {
    throw new UserError(`${typed} is too long.`, `SQS allows a ${setting} of at most ${typedDuration(mostSeconds)}.`);
  }
  // 1.1h is 3960.0000000000005 seconds.
  if (Math.abs(seconds - Math.round(seconds)) > 1e-6) {
    throw new UserError(`${typed} is not a whole number of seconds.`, `SQS keeps a ${setting} in whole seconds.`);
  }
  return Math.round(seconds);
}
