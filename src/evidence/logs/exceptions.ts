import { clip } from '../../output/mask.ts';
import { type Frame, GO_FRAME, pythonFrame, stackFrame } from './frames.ts';

export interface Exception {
  type: string;
  message: string;
  /** The innermost call first. */
  frames: Frame[];
  /** It brought about an exception before it in the list. */
  isCause?: boolean;
}

/** An event can be 1 MB. These bound the work on one, and leave room for a JVM trace with several causes. */
const MAX_LINE_CHARS = 1500;
const MAX_FIRST_LINES = 400;
/** Python names the exception last. */
const MAX_LAST_LINES = 100;

/** Node and Python may break lines with a carriage return, and .NET's JSON logger puts a whole trace on one. */
export function linesOf(text: string): string[] {
  const lines = text.split(/\r\n?|\n|(?<=\S)(?= {3,4}at [\w.]{1,200}[(<`[])/);
  lines.splice(MAX_FIRST_LINES, lines.length - MAX_FIRST_LINES - MAX_LAST_LINES);
  return lines.map((line) => clip(line, MAX_LINE_CHARS));
}

export const TRACEBACK = /Traceback \(most recent call last\)/;
export const PYTHON_CHAIN = /^(?:During handling of the above exception|The above exception was)/;
export const CAUSED_BY = /^\s*(?:Caused by:|--->(?: \(Inner Exception #\d+\))?|\[cause\]:) /;

/** What Go writes between a panic and its frames. */
export const GO_TRACE = /^(?:goroutine \d|\[signal |created by |[^\s(]+\(.*\)$)/;
/** Python draws a border down the left of a group of exceptions. */
const GROUP_BORDER = /^ +\| /;

const NAME = String.raw`[A-Za-z_][\w$.]{0,200}`;
/** Node puts a code after the name, and .NET a number. */
const REST = String.raw`(?: \[\w+\]| \(\w+\))?(?::\s*(.*)|$)`;
const ANY_HEADER = new RegExp(`^(${NAME})${REST}`);
const INLINE_HEADER = new RegExp(String.raw`(?<![\w$.])((?:${NAME})?(?:Error|Exception))${REST}`, 'g');
const CLASS_FIRST = /^(?:[\w$]+\.)*[A-Z][a-z]+[A-Z][\w$]*(?::|$)|^(?:[\w$]+\.)+[A-Z]|Error|Exception/;
const EXCEPTION_NAME = /(?:Error|Exception)(?:\$\w+)?$|^Runtime\.[A-Z]|^panic$/;

/** Whether a line starts as an exception does, with no frames needed to show it. */
export const namesException = (line: string): boolean => EXCEPTION_NAME.test(ANY_HEADER.exec(line)?.[1] ?? '');

function headerOf(line: string, hasFrames: boolean): Exception | undefined {
  const [, type, message = ''] = ANY_HEADER.exec(line) ?? [];
  if (type && EXCEPTION_NAME.test(type)) return { type, message, frames: [] };
  // "Processing Error: …" is prose, unless a stack follows it.
  const inline = [...line.matchAll(INLINE_HEADER)].find(([, name, text]) => hasFrames || (text && name !== 'Error'));
  if (type && hasFrames && (!inline || /[a-z][A-Z]|\./.test(type))) return { type, message, frames: [] };
  return inline?.[1] ? { type: inline[1], message: inline[2] ?? '', frames: [] } : undefined;
}

/** The exceptions of a stack trace in any runtime's form, the outermost first. */
export function exceptionsIn(lines: string[]): Exception[] {
  const found: Exception[] = [];
  let current: Exception | undefined;
  let traceback: Frame[] | undefined;

  for (const [index, line] of lines.entries()) {
    const python = pythonFrame(line);
    const call = python ? undefined : stackFrame(line);
    if (TRACEBACK.test(line)) traceback = [];
    else if (python) traceback = [python, ...(traceback ?? [])];
    else if (traceback) {
      const [, type, message = ''] = ANY_HEADER.exec(line.replace(GROUP_BORDER, '')) ?? [];
      if (!type) continue;
      current = { type, message, frames: traceback };
      found.unshift(current);
      traceback = undefined;
    } else if (PYTHON_CHAIN.test(line) && current) current.isCause = true;
    else if (call) current?.frames.push(call);
    else {
      const isCause = CAUSED_BY.test(line);
      const next = lines[index + 1] ?? '';
      // zap names each function, with no brackets, above its frame.
      if (GO_FRAME.test(next) && !line.includes(' ')) continue;
      const hasFrames = isCause || stackFrame(next) !== undefined || (index === 0 && TRACEBACK.test(next));
      // The last line of a long message is followed by frames too.
      const isHeader = namesException(line) || (hasFrames && (current?.frames.length !== 0 || CLASS_FIRST.test(line)));
      const isProse = !isCause && current && (/^\s/.test(line) || !isHeader);
      const header = isProse ? undefined : headerOf(line.replace(CAUSED_BY, '').trim(), hasFrames);
      if (header) {
        // A line that leads up to the trace often quotes the exception, without its frames.
        if (!isCause && hasFrames && current?.frames.length === 0 && header.type !== 'Error') found.pop();
        current = { ...header, isCause };
        found.push(current);
      } else if (current?.frames.length === 0 && !GO_TRACE.test(line)) {
        current.message += `\n${line}`;
      }
    }
  }
  // Lambda's Python runtime names the exception first, and the traceback follows it.
  const named = found.find(({ frames }) => frames.length === 0);
  if (named && traceback) named.frames = traceback;
  // The search cannot tell a last line such as "Declined: no funds" from any other, so only the frames were read.
  else if (traceback?.length) found.unshift({ type: 'Exception', message: '', frames: traceback });
  return found;
}

/** These say only that something inside them failed. */
const WRAPPER =
  /(?:^|\.)(?:FullBatchFailure|(?:SQS)?BatchProcessing|Aggregate|Execution|Completion|InvocationTarget|TargetInvocation|UndeclaredThrowable|TypeInitialization|ExceptionInInitializer|ListenerExecutionFailed|AsyncAdapterBlockingExecutionFailed|MessageHandling|RecordProcessing)(?:Error|Exception)$|ExceptionGroup$|^java\.lang\.RuntimeException$|^Runtime\.UnhandledPromiseRejection$/;
/** Powertools fails the rest of a FIFO batch with these, once one record has failed. */
const FIFO_FOLLOWER = /fifo\w*(?:ShortCircuit|CircuitBreaker)|UnprocessedRecord/i;

export const isWrapper = ({ type, message }: Exception): boolean =>
  WRAPPER.test(type) || message.trimStart().startsWith('All records failed processing');

/** What went wrong, with the deepest cause that the trace gives for it. */
export function culpritOf(exceptions: Exception[]): (Exception & { cause?: Exception | undefined }) | undefined {
  const own = exceptions.filter(({ type }) => !FIFO_FOLLOWER.test(type));
  const culprit = own.find((exception) => !isWrapper(exception)) ?? own.at(-1);
  if (!culprit) return undefined;
  const inner = own.slice(own.indexOf(culprit) + 1);
  return {
    ...culprit,
    // .NET prints the inner exception's frames first, under its header.
    frames: [culprit, ...inner, ...own].find(({ frames }) => frames.length > 0)?.frames ?? [],
    cause: inner.findLast(({ isCause }) => isCause),
  };
}
