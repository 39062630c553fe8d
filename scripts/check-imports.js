// Fails if a folder of src imports against the flow of data, or if the engine reaches outside itself.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';

/** What each folder may import, along with everything that those may. */
const BUILDS_ON = {
  text: [],
  snapshot: ['text'],
  fixes: ['snapshot'],
  aws: ['fixes'],
  collect: ['aws'],
  signals: ['fixes'],
  rules: ['signals'],
  diagnosis: ['rules'],
  report: ['diagnosis'],
  explain: ['report'],
  demo: ['snapshot'],
  messages: ['collect', 'report'],
  guard: ['messages'],
  check: ['collect', 'report'],
  cli: ['check', 'guard', 'explain', 'demo'],
};
const PURE = ['fixes', 'signals', 'rules', 'diagnosis', 'report'];

const mayImport = (from, to) => from === to || BUILDS_ON[from].some((below) => mayImport(below, to));

function* faultsIn(file) {
  const [folder] = file.split(sep);
  const source = readFileSync(join('src', file), 'utf8');
  if (!BUILDS_ON[folder]) return yield 'is in a folder that scripts/check-imports.js does not know';
  for (const [, path] of source.matchAll(/(?:^(?:import|export|\}) (?:.* )?from |^import |\bimport\()'([^']+)'/gm)) {
    const [target] = join(dirname(file), path).split(sep);
    if (path.startsWith('.') && target !== '..' && !mayImport(folder, target)) yield `may not import ${target}`;
    if (/^@(aws-sdk|smithy)\//.test(path) && folder !== 'aws') yield 'may not import the SDK';
    if (path.startsWith('node:') && PURE.includes(folder)) yield `is pure, and may not import ${path}`;
  }
  const impurity = source.match(/\b(Date\.now\(|new Date\(\)|process\.(env|std|argv|exit)|Math\.random\()/);
  if (impurity && PURE.includes(folder)) yield `is pure, and may not use ${impurity[0]}`;
}

for (const file of readdirSync('src', { recursive: true }).filter((name) => name.endsWith('.ts'))) {
  for (const fault of faultsIn(file)) {
    console.error(`${join('src', file)} ${fault}`);
    process.exitCode = 1;
  }
}
