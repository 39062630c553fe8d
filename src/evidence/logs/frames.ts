/** One call of a stack trace. */
export interface Frame {
  /** Short enough for a report: `price (index.mjs:42)`. */
  text: string;
  /** It is in a runtime or a dependency, so the caller's own frame says more. */
  isLibrary: boolean;
}

const LIBRARY_PATH =
  /node_modules|^node:|^internal\/|\/var\/(?:runtime|lang)\/|(?:site|dist)-packages|\/lib\/python|^\/opt\/|^<|\/gems\/|(?:^|\/)(?:runtime|reflect)\/\w+\.(?:go|s)$|@v\d|aws-lambda-go/;
const LIBRARY_NAME =
  /^(?:java|javax|jakarta|jdk|sun|kotlin|kotlinx|feign|okhttp3|reactor|scala|software\.amazon|com\.(?:amazonaws|fasterxml|google|mysql|sun|zaxxer)|org\.(?:apache|hibernate|postgresql|springframework)|io\.(?:awspring|netty)|System|Microsoft|Amazon|AWS|Npgsql|Newtonsoft)\.|CGLIB\$\$/;

export function frame(name: string | undefined, path: string | undefined, line?: string | number): Frame {
  const file = path?.split(/[/\\]/).at(-1);
  const place = file && (line ? `${file}:${line}` : file);
  // A package's name is long, and the class and method are enough to find the code.
  const call = name?.split('.').slice(-2).join('.');
  return {
    text: call && place ? `${call} (${place})` : (call ?? place ?? ''),
    isLibrary: LIBRARY_PATH.test(path ?? '') || LIBRARY_NAME.test(name ?? ''),
  };
}

export function pythonFrame(line: string): Frame | undefined {
  const [, path, number, name] = /^[\s|>]*File "([^"]+)"(?:, line (\d+))?(?:, in (\S+))?/.exec(line) ?? [];
  return path ? frame(name, path, number) : undefined;
}

function located(name: string | undefined, place: string): Frame {
  const [, path = place, line] = /^(.*?):(\d+)(?::\d+)?$/.exec(place) ?? [];
  return frame(name, path, line);
}

export const GO_FRAME = /^\s+(\S+\.go):(\d+)/;

/** A frame of Node, the JVM, .NET or Go, all of which list the innermost call first. */
export function stackFrame(line: string): Frame | undefined {
  const [, goPath, goLine] = GO_FRAME.exec(line) ?? [];
  if (goPath) return frame(undefined, goPath, goLine);

  const [, call] = /^\s+at (?:async |new |[gs]et )?(\S.*)/.exec(line) ?? [];
  if (!call) return undefined;
  const [, method, inside = '', path, number] = /^([^\s(]+)\(([^)]*)\)(?: in (.+):line (\d+))?/.exec(call) ?? [];
  if (method) {
    // The JVM puts a module before the class, and a file where .NET has the parameters.
    const name = method.split('/').at(-1);
    return /^[\w$]+\.\w+:\d+$/.test(inside) ? located(name, inside) : frame(name, path, number);
  }
  const [, name, place] = /^([^\s(]+)(?: \[as [^\]]*\])? \(([^)]*)\)/.exec(call) ?? [];
  if (place) return located(name, place);
  const [bare] = /^\S+:\d+/.exec(call) ?? [];
  return bare ? located(undefined, bare) : undefined;
}
