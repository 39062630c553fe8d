import type { core } from 'zod/mini';
import { UserError } from '../../output/errors.ts';
import { SNAPSHOT_VERSION, type Snapshot, snapshotSchema } from './schema.ts';

export const SAVE_AGAIN = 'Take a new one with: sqs-triage diagnose QUEUE --save FILE';

type Stored = Record<string, unknown>;

/** The first takes version 1 to version 2, and so on. A change that only adds an optional field needs none. */
const MIGRATIONS: ((older: Stored) => Stored)[] = [];

/** A part that fits neither of its forms is reported as a whole; the fault is in the form that it came nearest to. */
function pathOf([issue]: readonly core.$ZodIssue[]): PropertyKey[] {
  const inForms = issue?.code === 'invalid_union' ? issue.errors.map(pathOf) : [];
  return [...(issue?.path ?? []), ...(inForms.sort((a, b) => b.length - a.length)[0] ?? [])];
}

/** Checks a parsed snapshot file, and brings it up to this release's version. `name` is for errors. */
export function readSnapshot(json: unknown, name: string): Snapshot {
  const stored: Stored = Object(json);
  const version = stored.snapshotVersion;
  if (typeof version !== 'number') {
    const why = stored.findings ? 'it is the output of --json' : 'it has no snapshotVersion';
    throw new UserError(`${name} is not a snapshot: ${why}.`, SAVE_AGAIN);
  }
  if (version > SNAPSHOT_VERSION) {
    throw new UserError(
      `${name} is a snapshot of version ${version}, which is newer than this release.`,
      'Upgrade sqs-triage.',
    );
  }
  const migrated = MIGRATIONS.slice(version - 1).reduce((older, migrate) => migrate(older), stored);
  const { data, error } = snapshotSchema.safeParse(migrated);
  if (data) return data;
  throw new UserError(
    `${name} is a damaged snapshot: ${pathOf(error.issues).join('.')} is missing or wrong.`,
    SAVE_AGAIN,
  );
}
