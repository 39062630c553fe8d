// Writes the pages and pictures that are generated from the source. A test fails when one of them is stale.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { build } from 'esbuild';

const bundled = await build({
  entryPoints: ['scripts/docs/pages.js'],
  bundle: true,
  write: false,
  format: 'esm',
  platform: 'node',
});
const { generatedPages } = await import(`data:text/javascript,${encodeURIComponent(bundled.outputFiles[0].text)}`);
for (const [path, content] of Object.entries(await generatedPages())) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}
