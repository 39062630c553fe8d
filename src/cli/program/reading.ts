import type { Command } from 'commander';
import { addDiagnosingCommands } from './diagnosing.ts';

export function addReadingCommands(program: Command): void {
  addDiagnosingCommands(program);
}
