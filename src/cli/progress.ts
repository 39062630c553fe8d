import type { Context } from '../guard/action.ts';
import { duration } from '../output/durations.ts';
import { printable } from '../output/printable.ts';
import { count } from '../output/words.ts';
import type { CommonOptions } from './options.ts';
import { canAnimate, screenOf, withSpinner } from './terminal.ts';

const BAR_CELLS = 20;
/** Often enough to show a log's reader that the job is alive. */
const LOG_EVERY_MS = 15_000;
/** A rate taken over less than this swings too much to print. */
const SETTLING_MS = 2000;

/** Runs `work` with a progress bar on a terminal, and an occasional line elsewhere. */
export function withProgress<Value>(
  title: string,
  options: CommonOptions,
  work: (progress: Context['progress']) => Promise<Value>,
): Promise<Value> {
  const [full, empty] = screenOf(options).unicode ? ['█', '░'] : ['#', '.'];
  let first: { text: string; at: number; done: number } | undefined;
  let loggedAt = Date.now();

  function describe(text: string, done: number, total: number | undefined): string {
    if (first?.text !== text) first = { text, at: Date.now(), done };
    if (!total) return `${text} ${count(done)}`;
    const cells = Math.floor(Math.min(1, done / total) * BAR_CELLS);
    const elapsed = Date.now() - first.at;
    const known = elapsed >= SETTLING_MS && done > first.done && done < total;
    const left = known ? `, ${duration(Math.ceil(((total - done) * elapsed) / (done - first.done) / 1000))} left` : '';
    return `${text} ${full.repeat(cells)}${empty.repeat(BAR_CELLS - cells)} ${count(done)} of ${count(total)}${left}`;
  }

  return withSpinner(title, options, (setText) =>
    work((text, done, total) => {
      const line = printable(done === undefined ? text : describe(text, done, total));
      setText(line);
      if (canAnimate() || Date.now() - loggedAt < LOG_EVERY_MS) return;
      loggedAt = Date.now();
      process.stderr.write(`${line}\n`);
    }),
  );
}
