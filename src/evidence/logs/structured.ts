import { type Exception, exceptionsIn, isWrapper, linesOf } from './exceptions.ts';
import { type Frame, frame, pythonFrame, stackFrame } from './frames.ts';
import { type Fields, fieldsOf, textAt } from './json.ts';

/** Deeper than any real chain of causes. */
const MAX_DEPTH = 5;
const MAX_INNER = 10;

/** The names that runtimes and common loggers use. */
const TYPE = ['errorType', 'exception_name', 'error.type', 'exception_class', 'exc_type', 'exception.type'];
const MESSAGE = ['errorMessage', 'error.message', 'exception_message', 'exc_value', 'exception.message'];
const STACK = [
  'StackTrace',
  'stackTrace',
  'stack',
  'stack_trace',
  'stacktrace',
  'error.stack_trace',
  'extendedStackTrace',
  'frames',
  'exception.stacktrace',
];
const INNER = [
  'error',
  'err',
  'exception',
  'Exception',
  'exc_info',
  'thrown',
  'traceback',
  '@x',
  'attributes',
  'message',
];
const SIBLINGS = ['recordErrors', 'childErrors', 'errors', 'innerExceptions', 'reason'];
const CAUSES = ['cause', 'innerException', 'InnerException', 'inner_exception'];

const stackOf = (fields: Fields): unknown => STACK.map((key) => fields[key]).find(Boolean);

/** The frames of a record that names no exception. */
export const framesIn = (fields: Fields): Frame[] => framesOf(stackOf(fields));

function framesOf(stack: unknown): Frame[] {
  const entries: unknown[] = Array.isArray(stack) ? stack : [stack];
  // Go, Log4j and structlog give each frame as an object.
  const objects = entries.slice(0, 100).flatMap((entry) => {
    const fields = fieldsOf(entry);
    const path = textAt(fields, 'path', 'file', 'filename');
    const line = Number(fields.line ?? fields.lineno) || undefined;
    return path ? [frame(textAt(fields, 'label', 'method', 'name'), path, line)] : [];
  });
  if (objects.length > 0) return objects[0]?.text.includes('.py') ? objects.reverse() : objects;
  const lines = linesOf(entries.filter((entry) => typeof entry === 'string').join('\n'));
  const python = lines.flatMap((line) => pythonFrame(line) ?? []).reverse();
  return python.length > 0 ? python : lines.flatMap((line) => stackFrame(` ${line}`) ?? []);
}

function within(value: unknown, depth: number): Exception[] {
  if (depth > MAX_DEPTH) return [];
  if (typeof value === 'string') return exceptionsIn(linesOf(value));
  if (Array.isArray(value)) return value.slice(0, MAX_INNER).flatMap((item) => within(fieldsOf(item), depth + 1));
  return value ? exceptionsOf(fieldsOf(value), depth + 1) : [];
}

/** The exceptions of a JSON log record, the outermost first. Only an error inside it is named by `name` or `type`. */
export function exceptionsOf(fields: Fields, depth = 0): Exception[] {
  const stack = stackOf(fields);
  const isError = depth > 0 && (stack !== undefined || typeof fields.message === 'string');
  const type = textAt(fields, ...TYPE, ...(isError ? ['name', 'type', 'Type', 'kind'] : []));
  const message = textAt(fields, ...MESSAGE, ...(isError ? ['message', 'Message'] : []));
  const nested = (keys: string[]) => keys.flatMap((key) => within(fields[key], depth));

  if (!type || (message === undefined && !Array.isArray(stack))) {
    const traces = [...nested(INNER), ...(typeof stack === 'string' ? within(stack, depth) : [])];
    const [first] = traces;
    if (first?.frames.length === 0)
      first.frames = traces.find(({ frames }) => frames.length > 0)?.frames ?? framesOf(stack);
    return traces;
  }
  const own = { type, message: message ?? '', frames: framesOf(stack) };
  return [
    own,
    ...nested(SIBLINGS),
    ...nested(CAUSES).map((cause) => ({ ...cause, isCause: true })),
    // Powertools for Python puts each record's traceback in the wrapper's message.
    ...(isWrapper(own) ? within(message, depth) : []),
    ...(typeof stack === 'string' ? within(stack, depth).filter(({ isCause }) => isCause) : []),
  ];
}
