import type { Missing, Part } from './schema.ts';

export const dataOf = <Data>(part: Part<Data> | undefined): Data | undefined =>
  part && 'data' in part ? part.data : undefined;

export const whyMissing = (part: Part<unknown> | undefined): Missing | undefined =>
  part && 'missing' in part ? part.missing : undefined;
