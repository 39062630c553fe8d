import type { Command } from 'commander';
import { signInTerminal } from '../terminal.ts';

/** Arguments to `sqs-triage`, and what they do. */
type Example = [args: string, what: string];

interface Definition<Options> {
  /** The name and the arguments, in commander's notation. */
  usage: string;
  summary: string;
  /** They lead the help. */
  examples: Example[];
  /** Loaded only when the command runs, so that no command pays for another's code. */
  load(): Promise<{ run(args: string[], options: Options): Promise<number> }>;
}

export const examplesText = (examples: Example[]): string =>
  `Examples:\n${examples.map(([args, what]) => `  # ${what}\n  sqs-triage ${args}\n`).join('')}`;

/** Adds a command whose `run` takes its arguments and flags, and gives the exit code. */
export function defineCommand<Options>(
  program: Command,
  { usage, summary, examples, load }: Definition<Options>,
): Command {
  const command = program.command(usage).summary(summary);
  return command.addHelpText('before', `${summary}\n\n${examplesText(examples)}`).action(async () => {
    const { run } = await load();
    process.exitCode = await run(command.args, { ...command.optsWithGlobals(), terminal: signInTerminal() } as Options);
  });
}
