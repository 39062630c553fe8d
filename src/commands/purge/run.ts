import { type GuardedOptions, runOnQueue } from '../../cli/guard.ts';
import { parseWhere } from '../../messages/where.ts';
import { askForChoice, proposeArchive } from './archive.ts';
import { proposeInstantPurge } from './instant.ts';

interface Options extends GuardedOptions {
  archive?: string;
  noArchive?: boolean;
  where?: string;
}

export function run([typed = '']: string[], options: Options): Promise<number> {
  const { archive: file, noArchive } = options;
  const where = options.where === undefined ? undefined : parseWhere(options.where);
  return runOnQueue(typed, options, (snapshot, context) => {
    if (file) return proposeArchive(snapshot, context, { file, where });
    return noArchive ? proposeInstantPurge(snapshot, context) : askForChoice(snapshot, where);
  });
}
