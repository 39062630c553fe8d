import type { Signals } from '../../../engine/signals/signals.ts';
import { between, mean } from '../../../engine/stats/series.ts';
import { dataOf } from '../../../evidence/snapshot/part.ts';
import type { Points } from '../../../evidence/snapshot/schema.ts';
import { duration, MINUTE } from '../../../output/durations.ts';
import { amount, count } from '../../../output/words.ts';

/** A number as it is now, and its shape over the snapshot's window. */
interface Figure {
  label: string;
  value: string;
  sparkline: string;
}

const SPARKLINE_WIDTH = 16;
const BARS = { unicode: '▁▂▃▄▅▆▇█', ascii: '_.:-=+*#' };
/** So that a count of one or two does not fill the height, and look like an incident. */
const MIN_SCALE = { count: 8, seconds: 30, rate: 1 };
const UNKNOWN = '?';

interface Sample {
  at: number;
  value: number;
}

/** The four state numbers, then the flows and the DLQ. A stretch with no data is left blank, not drawn as zero. */
function figuresOf(signals: Signals, unicode: boolean): Figure[] {
  const { snapshot, queue, minutes = [], flows, age, deadLetters } = signals;
  const { startAt, points } = snapshot.minutes;
  const bars = BARS[unicode ? 'unicode' : 'ascii'];
  const endAt = (minutes.at(-1)?.at ?? startAt + points * MINUTE) + MINUTE;
  const step = (endAt - startAt) / SPARKLINE_WIDTH;

  const levelsOf = (samples: Sample[]) =>
    Array.from({ length: SPARKLINE_WIDTH }, (_, index) => {
      const bucket = between(samples, startAt + index * step, startAt + (index + 1) * step);
      return bucket.length > 0 ? mean(bucket, 'value') : undefined;
    });
  const topOf = (samples: Sample[]) => Math.max(...levelsOf(samples).map((level) => level ?? 0));
  const draw = (samples: Sample[], leastTop: number) => {
    const top = Math.max(leastTop, topOf(samples));
    const barFor = (level: number) => bars[Math.max(0, Math.ceil((level / top) * (bars.length - 1) - 0.2))];
    return levelsOf(samples)
      .map((level) => (level === undefined ? ' ' : barFor(level)))
      .join('');
  };
  const samplesOf = (name: 'waiting' | 'inFlight' | 'delayed' | 'ageSeconds' | 'sent' | 'received' | 'deleted') =>
    minutes.map((minute) => ({ at: minute.at, value: minute[name] }));
  const pointsOf = (series: Points = []) =>
    series.flatMap((value, index) => (value === null ? [] : [{ at: startAt + index * MINUTE, value }]));

  const gauge = (label: string, name: 'waiting' | 'inFlight' | 'delayed') => ({
    label,
    value: count(queue[name]),
    sparkline: draw(samplesOf(name), MIN_SCALE.count),
  });
  // The three flows share a scale, so that a gap between them shows. The headroom keeps a steady flow off the ceiling.
  const busiest = Math.max(...(['sent', 'received', 'deleted'] as const).map((name) => topOf(samplesOf(name))));
  const flow = (name: 'sent' | 'received' | 'deleted') => ({
    label: name,
    value: flows ? `${amount(flows[name])}/min` : UNKNOWN,
    sparkline: draw(samplesOf(name), Math.max(MIN_SCALE.rate, 1.3 * busiest)),
  });

  const hasOwnDlq = queue.redrive !== undefined && deadLetters?.dlq.arn !== queue.arn;
  return [
    gauge('waiting', 'waiting'),
    gauge('in flight', 'inFlight'),
    gauge('delayed', 'delayed'),
    {
      label: 'oldest',
      value: age ? duration(age.seconds) : UNKNOWN,
      sparkline: draw(samplesOf('ageSeconds'), MIN_SCALE.seconds),
    },
    flow('sent'),
    flow('received'),
    flow('deleted'),
    {
      label: 'in DLQ',
      value: !hasOwnDlq ? '-' : deadLetters ? count(deadLetters.dlq.depth) : UNKNOWN,
      sparkline: draw(hasOwnDlq ? pointsOf(dataOf(snapshot.dlq?.metrics)?.waiting) : [], MIN_SCALE.count),
    },
  ];
}

/** Two columns where they fit, with the time axis under the first. */
export function figureLines(signals: Signals, columns: number, unicode: boolean): string[] {
  const figures = figuresOf(signals, unicode);
  const cells = (group: Figure[]) => {
    const width = Math.max(...group.map(({ label, value }) => label.length + value.length)) + 2;
    return {
      width,
      lines: group.map(
        ({ label, value, sparkline }) => `${label}${value.padStart(width - label.length)}  ${sparkline}`,
      ),
    };
  };
  const [left, right] = [cells(figures.slice(0, 4)), cells(figures.slice(4))];
  const sideBySide = left.lines.map((line, index) => `${line}   ${right.lines[index]}`);
  const { width, lines } =
    (sideBySide[0]?.length ?? 0) <= columns ? { width: left.width, lines: sideBySide } : cells(figures);
  const ago = `${duration(signals.snapshot.minutes.points * MINUTE)} ago`;
  const axis = `${' '.repeat(width + 2)}${ago} ${'now'.padStart(SPARKLINE_WIDTH - ago.length - 1)}`;
  return [...lines, ...(signals.minutes?.length ? [axis] : [])].map((line) => line.trimEnd());
}
