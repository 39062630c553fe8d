import type { Command } from 'commander';

export function addGuardedCommands(_program: Command): void {}
