import { createHash } from 'node:crypto';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

export const ROOT = join(import.meta.dirname, '../..');
export const CACHE = join(ROOT, 'node_modules/.cache/drills');

export const digest = (text) => createHash('sha256').update(text).digest('hex').slice(0, 16);

/** Another run may be reading the same file. */
export function writeWhole(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, text);
  renameSync(`${path}.${process.pid}`, path);
}

const modules = new Map();

/** Imports a module that is, or imports, TypeScript, which Node 20 cannot do itself. */
export function importSource(path) {
  if (!modules.has(path)) modules.set(path, bundleAndImport(path));
  return modules.get(path);
}

async function bundleAndImport(path) {
  const settings = { bundle: true, packages: 'external', format: 'esm', platform: 'node', write: false };
  const [{ text }] = (await build({ ...settings, absWorkingDir: ROOT, entryPoints: [path] })).outputFiles;
  const bundle = join(CACHE, `${digest(text)}.mjs`);
  writeWhole(bundle, text);
  return import(pathToFileURL(bundle).href);
}
