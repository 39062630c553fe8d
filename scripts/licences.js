import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The licence of each package that these files belong to. Packages with the same text share one copy of it. */
export function licencesOf(files) {
  const folders = new Set(files.flatMap((file) => file.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
  const packagesByText = new Map();
  for (const folder of [...folders].sort()) {
    const read = (file) => readFileSync(join(folder, file), 'utf8').trim();
    const { name, version, license } = JSON.parse(read('package.json'));
    const notices = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    if (notices.length === 0 && !license) throw new Error(`${name} has no licence, so it cannot be bundled.`);
    const text = notices.map(read).join('\n\n') || `Licensed under ${license}. The package holds no text of its own.`;
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), `${name} ${version}`]);
  }
  return [...packagesByText].map(([text, names]) => `${'='.repeat(80)}\n${names.join('\n')}\n\n${text}\n`).join('\n');
}
