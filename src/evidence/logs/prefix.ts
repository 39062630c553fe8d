import { linesOf, namesException } from './exceptions.ts';

/** A text log entry, without the time, level and logger that come before what it says. */
interface Prefixed {
  level?: string | undefined;
  requestId?: string | undefined;
  rest: string;
  /** The form in which the Python and .NET runtimes report an exception. */
  isRuntimes: boolean;
}

/** Room for a time, a request id, a thread and a logger's name. */
const MAX_PREFIX_CHARS = 160;

export const isErrorLevel = (level: string | undefined): boolean =>
  /^(?:err|fail|fatal|crit|severe|panic|emerg|alert|ftl)/i.test(level ?? '');

const LEVELS = 'TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|FATAL ERROR|FATAL|CRITICAL';
const LEVEL = new RegExp(
  String.raw`(?<![\w.'"=/-])(?:(${LEVELS})\b|(ERR|FTL|WRN|INF)\]|\[(${LEVELS.toLowerCase()}) *\])|` +
    // Monolog, and logrus on a terminal.
    String.raw`\] \w+\.(${LEVELS}):|^(ERRO)\[\d+\]|` +
    String.raw`(?:^|\dZ?\s+)(fail|crit|error|warn|info|dbug)(?::|\t)`,
);
const REQUEST_ID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;
const NODE_OR_DOTNET = /^\d{4}-\S+\t(\S+)\t([A-Za-z]+)\t/;
const PYTHON_LOGGER = /^\[([A-Z]+)\]\t\S+\t(\S*)\t/;
const KLOG = /^[EF]\d{4} [\d:.]+ +\d+ \S+\] /;
const TIME = /^\[?\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,]+(?:Z|[+-][\d:]+)?\]?\s+/;
/** What Celery, Python, Spring and Logback put between the level and the text. */
const LOGGER =
  /^(?:\/[\w-]+\]|:[\w.]+:|[\]:]|\s+\d+ ---|\s+\[[^\]\n]{0,80}\]|\s+[\w.$]+(?::\w+)*\s+[-:](?= )|\s+(?:--|[-:|])(?= ))+\s*|^\s+/;

/** Go's `log/slog` and logrus write `level=error msg="…" err="…"`. */
function logfmt(line: string): Prefixed | undefined {
  const value = (keys: string) => {
    const [, quoted, bare] = new RegExp(String.raw`(?:^| )(?:${keys})=(?:"((?:\\.|[^"\\])*)|(\S+))`).exec(line) ?? [];
    return quoted?.replaceAll('\\"', '"') ?? bare;
  };
  const level = value('level');
  const said = level && value('msg');
  return said ? { level, rest: [said, value('err|error')].filter(Boolean).join(': '), isRuntimes: false } : undefined;
}

export function splitPrefix(text: string): Prefixed {
  const [start = ''] = text.slice(0, MAX_PREFIX_CHARS).split(/[\r\n]/);
  const known = (id: string | undefined) => (id && id !== 'undefined' && id !== '-' ? id : undefined);

  const node = NODE_OR_DOTNET.exec(start);
  if (node) {
    return {
      level: node[2],
      requestId: known(node[1]),
      rest: text.slice(node[0].length),
      isRuntimes: node[2] === 'fail',
    };
  }
  const python = PYTHON_LOGGER.exec(start);
  if (python) {
    return { level: python[1], requestId: known(python[2]), rest: text.slice(python[0].length), isRuntimes: false };
  }
  const klog = KLOG.exec(start);
  if (klog) return { level: 'error', rest: text.slice(klog[0].length), isRuntimes: false };
  const pairs = /^(?:time|ts|level)=/.test(start) ? logfmt(linesOf(text)[0] ?? '') : undefined;
  if (pairs) return pairs;

  const untimed = text.replace(TIME, '');
  const level =
    namesException(untimed.slice(0, MAX_PREFIX_CHARS)) || untimed.startsWith('{') ? null : LEVEL.exec(start);
  if (!level) return { rest: untimed, isRuntimes: false };
  const after = text.slice(level.index + level[0].length);
  return {
    level: level.slice(1).find(Boolean),
    requestId: REQUEST_ID.exec(start.slice(0, level.index))?.[0],
    rest: after.slice(LOGGER.exec(after.slice(0, MAX_PREFIX_CHARS))?.[0].length),
    isRuntimes: start.startsWith('[ERROR] '),
  };
}
