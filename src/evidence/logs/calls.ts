import { failedAs } from '../../aws/failure.ts';
import type { Aws, CallOptions } from '../../aws/session.ts';
import type { LogEvent } from './stitch.ts';

/**
 * CloudWatch's regular expressions have no groups and few symbols, so a dot or `\W` stands for each quote. The word
 * ERROR alone would miss Java, Go, .NET and every timeout.
 */
const ERROR_LINES = [
  /ERRO|Error|Exception|errorType|FATAL|CRITICAL|SEVERE|panic: |fatal error: |fail |fail: |crit: |error: |\[error|ERR\]/,
  /[Ff]ailed to |[Cc]ould not |[Uu]nable to |error occurred|error [a-z]+ing |Status: timeout|Status: error|Task timed out|status.:.timeout|status.:.error|status.:.failure/,
  /level\W+error|level\W+fatal|level\W+[56]0|severity\W+error| error |^[EF]\d{4} |exec format error/,
  // The lines of a trace that arrives a line at a time, bare or inside a log agent's JSON.
  /Traceback|above exception|File .+, line \d|^ +at | {2}at |.tat [a-z]|^ \S+\.go:\d|\.go:\d+ .0x|Caused by: /,
  // Python's last line, where the class is not called an error: `shop.OutOfStock: …`, `socket.timeout: …`, `StopIteration`.
  /^[\w.]*[a-z.][A-Z]\w*: |^[a-z_]+\.[\w.]+: |^[\w.]*[a-z.][A-Z]\w* ?$|log.:.[\w.]*[a-z.][A-Z]\w*: |log.:.[a-z_]+\.[\w.]+: /,
];
/** A space is not among the symbols that AWS lists as allowed. */
const FILTER_PATTERN = `%${ERROR_LINES.map(({ source }) => source.replaceAll(' ', '\\s')).join('|')}%`;

/** A JVM's trace can be a hundred events, so this is still tens of failures. A page is at most 1 MB whatever it asks. */
const PAGE_EVENTS = 2000;
/** Enough to give each error's share to within a few points. */
const ENOUGH_EVENTS = 300;
/** On a large group a page may cover seconds and hold nothing. Five calls a second are allowed. */
const MAX_PAGES = 8;
/** Once there is something to show, more pages only sharpen the shares. */
const MAX_PAGES_AFTER_A_FIND = 3;

export interface Search {
  group: string;
  streamPrefix?: string | undefined;
  fromAt: number;
  untilAt: number;
  /** How many pages may come back empty. */
  maxPages?: number | undefined;
}

export interface Found {
  /** Oldest first. */
  events: LogEvent[];
  isComplete: boolean;
}

/** The newest events that may be errors. If time runs out after the first page, it gives what it has. */
export async function readErrorEvents(aws: Aws, search: Search, options: CallOptions): Promise<Found> {
  const events: LogEvent[] = [];
  let nextToken: string | undefined;
  for (let pages = 1; ; pages++) {
    const input = {
      logGroupName: search.group,
      logStreamNamePrefix: search.streamPrefix,
      startTime: Math.round(search.fromAt * 1000),
      endTime: Math.round(search.untilAt * 1000),
      filterPattern: FILTER_PATTERN,
      startFromHead: false,
      limit: PAGE_EVENTS,
      nextToken,
    };
    const page = await aws.read('FilterLogEvents', input, options).catch((error: unknown) => {
      if (pages === 1 || !failedAs(error, 'timeout', 'throttled', 'server', 'unreachable')) throw error;
    });
    if (!page) break;
    for (const { timestamp = 0, logStreamName = '', message = '' } of page.events ?? []) {
      events.push({ atMs: timestamp, stream: logStreamName, text: message });
    }
    nextToken = page.nextToken;
    const maxPages = events.length > 0 ? MAX_PAGES_AFTER_A_FIND : (search.maxPages ?? MAX_PAGES);
    if (!nextToken || events.length >= ENOUGH_EVENTS || pages >= maxPages) break;
  }
  // Emulators ignore the direction. The lines of a trace can share a millisecond, so only their order places them.
  const cameOldestFirst = (events[0]?.atMs ?? 0) < (events.at(-1)?.atMs ?? 0);
  const ordered = cameOldestFirst ? events : events.reverse();
  return { events: ordered.sort((a, b) => a.atMs - b.atMs), isComplete: !nextToken };
}

/** Whether the group holds anything at all from that time. */
export async function hasEvents(aws: Aws, { group, fromAt, untilAt }: Search, options: CallOptions): Promise<boolean> {
  const input = { logGroupName: group, startTime: fromAt * 1000, endTime: untilAt * 1000, limit: 1 };
  return Boolean((await aws.read('FilterLogEvents', input, options)).events?.length);
}
