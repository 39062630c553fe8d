import type { Input } from '../../evidence/sources.ts';
import type { Signals } from '../signals/signals.ts';

/** Gives the signals of the settings and of these inputs, and of no others. */
export type Look = (...inputs: Input[]) => Promise<Signals>;

/**
 * A cheap way for `check` to rule out a kind of trouble. It starts from the settings and live counts, and looks at as
 * few series as it can. It is true only if that trouble cannot be going on: any doubt leads to a full diagnosis.
 */
export type Screen = (settings: Signals, look: Look) => boolean | Promise<boolean>;
