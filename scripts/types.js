// Writes the library's declarations into dist. They import nothing from outside it.
import { execFileSync } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { compile } from 'json-schema-to-typescript';

const OUTPUTS = { Diagnosis: 'diagnosis', Check: 'check' };

const flags = '--ignoreConfig --declaration --emitDeclarationOnly --noCheck --noResolve --outDir dist'.split(' ');
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', 'src/index.ts', 'src/library/options.ts', ...flags]);
const types = Object.entries(OUTPUTS).map(async ([name, file]) => {
  const schema = JSON.parse(await readFile(`docs/schemas/${file}.json`, 'utf8'));
  return compile(schema, name, { additionalProperties: false, bannerComment: '', format: false });
});
await writeFile('dist/library/output.d.ts', (await Promise.all(types)).join('\n'));
