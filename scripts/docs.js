// Writes the pages and pictures that are generated from the source. A test fails when one of them is stale.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const outfile = resolve('node_modules/.cache/docs/pages.mjs');
await build({ entryPoints: ['scripts/docs/pages.js'], outfile, bundle: true, packages: 'external', format: 'esm' });
const { generatedPages } = await import(pathToFileURL(outfile));
for (const [path, content] of Object.entries(await generatedPages())) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}
