import { CAUSED_BY, GO_TRACE, linesOf, namesException, PYTHON_CHAIN, TRACEBACK } from './exceptions.ts';
import { pythonFrame } from './frames.ts';
import { parseFields, textAt } from './json.ts';
import { isErrorLevel, splitPrefix } from './prefix.ts';

export interface LogEvent {
  atMs: number;
  stream: string;
  text: string;
}

/** The lines of a trace are written together, but a log agent stamps each as it reads it. */
const MAX_TRACE_GAP_MS = 1000;
/** A logger writes its own line and the trace under it in one call. */
const MAX_HEADER_GAP_MS = 20;

/** What a container wrote, out of the record that Fluent Bit or the container runtime put around it. */
function unwrapped(text: string): string {
  const fields = (/"log(?:_processed)?"/.test(text) && parseFields(text)) || {};
  // Container Insights parses a line that is JSON, and may keep only the result.
  const line = textAt(fields, 'log') ?? (fields.log_processed ? JSON.stringify(fields.log_processed) : text);
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a logger's colours would hide its level
  return line.replace(/^\S+ std(?:out|err) [FP] |\u001b\[[\d;]{0,20}m/g, '').trimEnd();
}

interface Entry extends LogEvent {
  lastMs: number;
  isJson: boolean;
  /** `header`: a logger's line that a trace may follow. `traceback`: Python has yet to name the exception. */
  awaits: 'header' | 'traceback' | undefined;
}

function continues(entry: Entry, line: string, atMs: number): boolean {
  const gapMs = atMs - entry.lastMs;
  if (gapMs > MAX_TRACE_GAP_MS) return false;
  if (/^\s/.test(line) || CAUSED_BY.test(line) || PYTHON_CHAIN.test(line)) return true;
  if (pythonFrame(line) || (GO_TRACE.test(line) && /^(?:panic|fatal error): /.test(entry.text))) return true;
  if (entry.awaits === 'traceback') return splitPrefix(line).level === undefined;
  return (
    entry.awaits === 'header' && gapMs <= MAX_HEADER_GAP_MS && (line.startsWith('Traceback') || namesException(line))
  );
}

function awaitedAfter(line: string, before: Entry['awaits']): Entry['awaits'] {
  if (TRACEBACK.test(line) || PYTHON_CHAIN.test(line) || pythonFrame(line)) return 'traceback';
  if (/^\s/.test(line)) return before;
  const { level, rest } = splitPrefix(line);
  return isErrorLevel(level) && !namesException(rest) ? 'header' : undefined;
}

/** One stream's events, oldest first, with each trace that arrived a line at a time put together again. */
export function stitch(events: LogEvent[]): LogEvent[] {
  const entries: Entry[] = [];
  for (const event of events) {
    const text = unwrapped(event.text);
    if (!text) continue;
    const [first = '', second] = linesOf(text);
    const isJson = text.startsWith('{');
    const last = entries.at(-1);
    const entry = last && !last.isJson && !isJson && continues(last, first, event.atMs) ? last : undefined;
    const awaits = isJson || second !== undefined ? undefined : awaitedAfter(first, entry?.awaits);
    if (entry) Object.assign(entry, { text: `${entry.text}\n${text}`, lastMs: event.atMs, awaits });
    else entries.push({ ...event, text, lastMs: event.atMs, isJson, awaits });
  }
  return entries;
}
