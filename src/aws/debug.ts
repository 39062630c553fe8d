import { printable } from '../output/printable.ts';

/** One line of `--debug`: when something started, how long it took, and what it was. */
export function logDebug(startedMs: number, ...words: (string | undefined)[]): void {
  const took = String(Math.round(performance.now() - startedMs)).padStart(5);
  const what = printable(words.filter(Boolean).join(' '));
  process.stderr.write(`debug +${(startedMs / 1000).toFixed(3)} s ${took} ms  ${what}\n`);
}
