// Writes the pages and pictures that are generated from the source. A test fails when one of them is stale.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { importSource } from '../test/drills/product.js';
import { playNight } from './docs/night.js';

const { generatedPages } = await importSource('scripts/docs/pages.js');
for (const [path, content] of Object.entries(generatedPages(await playNight()))) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}
