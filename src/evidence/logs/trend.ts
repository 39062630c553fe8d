import type { Signature } from './schema.ts';

/** It began, or rose sharply, with the fault. */
export const isFresh = ({ trend }: Pick<Signature, 'trend'>): boolean => trend === 'new' || trend === 'risen';
