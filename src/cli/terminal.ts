import { Chalk, supportsColor } from 'chalk';
import isUnicodeSupported from 'is-unicode-supported';
import type { Screen } from '../report/screen.ts';

const PIPED_COLUMNS = 80;
const FEWEST_COLUMNS = 60;
/** Longer lines of prose are hard to follow. */
const MOST_COLUMNS = 120;
/** A spinner that shows for less than this is only a flicker, and loading it would slow a quick run. */
const SPINNER_DELAY_MS = 300;

function hasUnicode(): boolean {
  const locale = process.env.LC_ALL || process.env.LC_CTYPE || process.env.LANG;
  return isUnicodeSupported() && (!locale || /utf-?8/i.test(locale));
}

export function screenOf({ color }: { color: boolean }): Screen {
  return {
    columns: Math.min(MOST_COLUMNS, Math.max(FEWEST_COLUMNS, process.stdout.columns || PIPED_COLUMNS)),
    unicode: hasUnicode(),
    paint: new Chalk({ level: color && supportsColor && !process.env.NO_COLOR ? 1 : 0 }),
  };
}

/** ora writes without end on a terminal that reports no columns. */
export const canAnimate = (): boolean => Boolean(process.stderr.isTTY && process.stderr.columns);

/** Runs `work` under a spinner, on a terminal only. `work` may change the spinner's text. */
export async function withSpinner<Result>(
  text: string,
  options: { color: boolean; debug?: boolean | undefined },
  work: (setText: (text: string) => void) => Promise<Result>,
): Promise<Result> {
  if (!canAnimate() || options.debug) return work(() => {});
  let shown: { text: string; stop(): void } = { text, stop() {} };
  let finished = false;
  const timer = setTimeout(async () => {
    const { default: ora } = await import('ora');
    const color = screenOf(options).paint.level > 0 && 'cyan';
    if (!finished)
      shown = ora({ text: shown.text, color, discardStdin: false, spinner: hasUnicode() ? 'dots' : 'line' }).start();
  }, SPINNER_DELAY_MS);
  try {
    return await work((next) => {
      shown.text = next;
    });
  } finally {
    finished = true;
    clearTimeout(timer);
    shown.stop();
  }
}

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}
