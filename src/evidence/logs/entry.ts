import { culpritOf, type Exception, exceptionsIn, linesOf, namesException } from './exceptions.ts';
import type { Failure } from './failure.ts';
import { type Frame, stackFrame } from './frames.ts';
import { type Fields, fieldsOf, parseFields, textAt } from './json.ts';
import { isPlatformLine, isPlatformRecord, platformLine, platformRecord } from './platform.ts';
import { isErrorLevel, splitPrefix } from './prefix.ts';
import { exceptionsOf, framesIn } from './structured.ts';

const OUT_OF_MEMORY =
  /^(?:java\.lang\.OutOfMemoryError|System\.OutOfMemoryException|MemoryError)$|JavaScript heap out of memory|^runtime: out of memory/;
/** Python's runtime writes this beside a crash, sometimes on the same line. It names no cause. */
const LAMBDA_WARNING = /^.{0,80}LAMBDA_WARNING: Unhandled exception[^\r\n[]*\s*/;
const CRASH = /^(?:Invoke Error|Uncaught Exception|Unhandled Promise Rejection|panic:|fatal error:)/;
/** A plain `print` has no level, or is given INFO by the runtime. */
const PRINTED_ERROR =
  /^(?:[Ee]rror [a-z]+ing|Error while|[Ff]ailed to|[Cc]ould not|[Uu]nable to|(?:An error|Exception) occurred:?) |^\[\w*Error: |exec format error$/;
/** Node writes its warnings to stderr, which Lambda logs as errors. */
const NODE_WARNING = /^\(node:\d+\) (?!Unhandled)/;
/** Powertools for Java logs a failed record as a mere warning. */
const JAVA_ITEM_FAILURE = /Error while processing message with messageId \S+ (.*), adding it to batch item failures/;

interface Reading {
  level: string | undefined;
  /** What was logged, apart from any exception. */
  said: string;
  exceptions: Exception[];
  /** A stack may follow a line that names no class, as with Go's loggers and Node's `pg`. */
  frames?: Frame[];
  /** The runtime wrote it, for an error that the handler let through. */
  isThrown: boolean;
  requestId: string | undefined;
}

/** A line below the error level counts only with a stack trace: "0 errors" and "retrying after Error" are not failures. */
function failureOf({ level, said, exceptions, frames = [], isThrown, requestId }: Reading): Failure | undefined {
  const culprit = culpritOf(exceptions);
  if (!culprit && (exceptions.length > 0 || !said.trim() || NODE_WARNING.test(said))) return undefined;
  const isPrinted = level === undefined || /^info/i.test(level);
  const isError = isErrorLevel(level) || (isPrinted && (namesException(said) || PRINTED_ERROR.test(said)));
  if (!isThrown && !isError && !culprit?.frames.length) return undefined;
  const error = culprit ?? { type: 'Error', message: said, frames };
  const isMemory = OUT_OF_MEMORY.test(error.type) || OUT_OF_MEMORY.test(error.message);
  return { ...error, kind: isMemory ? 'memory' : isThrown ? 'thrown' : 'logged', requestId };
}

function readRecord(fields: Fields): Reading {
  // pino and bunyan number their levels.
  const numbered = typeof fields.level === 'number' ? (fields.level >= 50 ? 'error' : 'info') : undefined;
  const level =
    numbered ??
    textAt(fields, 'level', 'levelname', 'severity', 'severityText', 'log.level', 'LogLevel', 'Level', '@l');
  const said =
    textAt(fields, 'message', 'msg', 'event', 'Message', '@m', '@mt') ??
    textAt(fieldsOf(fields.message), 'message', 'msg', 'error', 'reason');
  const reason =
    textAt(fields, 'error', 'err', 'errorMessage') ?? textAt(fieldsOf(fields.error ?? fields.err), 'message');
  const exceptions = exceptionsOf(fields);
  return {
    level,
    said: [said, reason].filter(Boolean).join(': '),
    exceptions: exceptions.length > 0 ? exceptions : exceptionsIn(linesOf(textAt(fields, 'msg') ?? '')),
    frames: framesIn(fields),
    isThrown:
      ('errorType' in fields && level === undefined) ||
      (isErrorLevel(level) && 'errorType' in fieldsOf(fields.message)) ||
      isJavaCrash(linesOf(said ?? '')),
    requestId: textAt(fields, 'requestId', 'AWSRequestId', 'function_request_id', 'awsRequestId', 'aws_request_id'),
  };
}

/** Java's runtime writes "message: class", and then the trace. */
function isJavaCrash([first = '', second = '']: string[]): boolean {
  const [type = ''] = second.split(':');
  return type.includes('.') && first.endsWith(`: ${type}`);
}

function readText(text: string): Reading {
  const { level, requestId, rest, isRuntimes } = splitPrefix(text);
  const lines = linesOf(rest);
  const [said = ''] = lines;
  const [, itemFailure] = JAVA_ITEM_FAILURE.exec(said) ?? [];
  if (itemFailure) return { level: 'error', said: itemFailure, exceptions: [], isThrown: false, requestId };
  const isCrash = isJavaCrash(lines);
  const traced = exceptionsIn(isCrash ? lines.slice(1) : lines);
  const isThrown = isCrash || CRASH.test(said) || (isRuntimes && traced.some(({ type }) => said.startsWith(type)));
  // Node prints an object a field to a line.
  const whole = said.endsWith('{') ? lines.join(' ') : said;
  const frames = lines.flatMap((line) => stackFrame(line) ?? []);
  const reading = { level, said: whole, exceptions: traced, frames, isThrown, requestId };
  const fields = parseFields(rest.slice(Math.max(0, rest.indexOf('{'))));
  if (!fields) return reading;
  const record = readRecord(fields);
  const exceptions = record.exceptions.length > 0 ? record.exceptions : exceptionsOf(fields, 1);
  if (exceptions.length === 0 && !rest.startsWith('{')) return reading;
  return {
    level: record.level ?? level,
    said: record.said || said,
    exceptions: reading.exceptions.length > 0 && namesException(said) ? reading.exceptions : exceptions,
    isThrown: reading.isThrown || (level === undefined && record.isThrown),
    requestId: requestId ?? record.requestId,
  };
}

/** The failure that a log entry tells of, if it tells of one. An entry is one event, or the events of one trace. */
export function failureIn(entry: string): Failure | undefined {
  const fields = parseFields(entry);
  if (fields && isPlatformRecord(fields)) return platformRecord(fields);
  if (!fields) {
    const start = linesOf(entry).slice(0, 2).join('\n');
    return isPlatformLine(start) ? platformLine(start) : failureOf(readText(entry.replace(LAMBDA_WARNING, '')));
  }
  const record = readRecord(fields);
  // Lambda's JSON format, and a logger that took over Go's, put another logger's whole record in the message.
  const inner = parseFields(record.said);
  const nested = inner && failureOf(readRecord(inner));
  return nested ? { ...nested, requestId: nested.requestId ?? record.requestId } : failureOf(record);
}
