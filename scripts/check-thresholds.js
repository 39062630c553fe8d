// Lists the engine's numbers that have no name, and the named ones that no story pins: doubled or halved, they
// change no finding. node scripts/check-thresholds.js [part of a path or of a name...] [--unnamed]
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const ENGINE = join(ROOT, 'src', 'engine');
/** None, one, a pair or a half, and milliseconds in a second: arithmetic, not judgement. */
const PLAIN = ['0', '1', '2', '0.5', '1000'];
const DECLARATION = /^(export )?const ([A-Z][A-Z\d_]*)\b[^=]*= ([^;'`(]*);$/gm;
const COMMENT_OR_TEXT =
  /\/\*[\s\S]*?\*\/|\/\/.*|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`[^`$]*`|[`}][^`${}\n]*(?=\$\{|`)/g;

const { values, positionals } = parseArgs({ allowPositionals: true, options: { unnamed: { type: 'boolean' } } });
const isWanted = (place) => positionals.length === 0 || positionals.some((part) => place.includes(part));
const blank = (text) => text.replace(/[^\n]/g, ' ');

function unnamedIn(path) {
  const code = readFileSync(path, 'utf8').replace(COMMENT_OR_TEXT, blank).replace(DECLARATION, blank);
  return code.split('\n').flatMap((line, index) => {
    const numbers = (line.match(/(?<![\w.{])\d[\d_]*(\.\d+)?/g) ?? []).filter((number) => !PLAIN.includes(number));
    return numbers.length > 0 ? `${relative(ROOT, path)}:${index + 1}: ${numbers.join(', ')}` : [];
  });
}

/** Makes each named constant a variable that `THRESHOLDS` can scale. */
const adjustable = {
  name: 'adjustable',
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      if (!path.startsWith(ENGINE)) return undefined;
      const contents = readFileSync(path, 'utf8').replace(DECLARATION, (_, exported = '', name, value) => {
        const place = JSON.stringify(`${relative(ROOT, path)}: ${name}`);
        return `${exported}let ${name} = ${value}; THRESHOLDS.push([${place}, ${name}, (to) => { ${name} = to; }]);`;
      });
      return { contents, loader: 'ts' };
    });
  },
};

async function loadEngine() {
  const folder = mkdtempSync(join(tmpdir(), 'thresholds-'));
  const outfile = join(folder, 'engine.mjs');
  const contents = `export { CASES } from './test/rules/cases.js';
    export { SCREENED } from './test/rules/screened.js';
    export { outcomeOf } from './test/rules/outcome.js';
    export const thresholds = THRESHOLDS;`;
  try {
    await build({
      stdin: { contents, resolveDir: ROOT },
      ...{ outfile, bundle: true, format: 'esm', platform: 'node', plugins: [adjustable] },
      banner: { js: 'const THRESHOLDS = [];' },
    });
    return await import(pathToFileURL(outfile));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A threshold's value doubled and halved, or each member of it in turn. */
function variantsOf(place, value) {
  if (typeof value === 'number') return [[place, [2 * value, value / 2]]];
  if (value?.constructor !== Object) return [];
  return Object.entries(value).flatMap(([key, member]) =>
    variantsOf(`${place}.${key}`, member).map(([name, all]) => [name, all.map((to) => ({ ...value, [key]: to }))]),
  );
}

async function* unpinned() {
  const { CASES, SCREENED, outcomeOf, thresholds } = await loadEngine();
  const tables = [...Object.values(CASES).flatMap(({ fires, quiet }) => [fires, quiet]), SCREENED];
  const stories = [];
  for (const [story] of tables.flatMap(Object.values).map((entry) => [entry].flat())) {
    const snapshot = story.snapshot();
    const judge = async () => JSON.stringify(await outcomeOf(snapshot, story.preferences));
    stories.push({ judge, outcome: await judge() });
  }
  // The stories near a boundary are listed last.
  stories.reverse();
  const changesAny = async (set, values) => {
    for (const [index, { judge, outcome }] of stories.entries()) {
      for (const value of values) {
        set(value);
        if ((await judge()) === outcome) continue;
        // Neighbouring thresholds are often pinned by the same story.
        stories.unshift(...stories.splice(index, 1));
        return true;
      }
    }
    return false;
  };
  for (const [place, value, set] of thresholds) {
    for (const [name, values] of variantsOf(place, value).filter(([name]) => isWanted(name))) {
      if (!(await changesAny(set, values))) yield name;
      set(value);
    }
  }
}

const files = readdirSync(ENGINE, { recursive: true }).filter((file) => file.endsWith('.ts'));
const unnamed = files.flatMap((file) => unnamedIn(join(ENGINE, file))).filter(isWanted);
for (const line of unnamed) console.log(`unnamed   ${line}`);
let loose = 0;
for await (const name of values.unnamed ? [] : unpinned()) {
  console.log(`unpinned  ${name}`);
  loose += 1;
}
console.log(`${unnamed.length} lines have unnamed numbers${values.unnamed ? '' : `, and no story pins ${loose}`}.`);
process.exitCode = unnamed.length + loose > 0 ? 1 : 0;
