import type { Command } from 'commander';
import { signInTerminal } from '../terminal.ts';

interface Definition<Options> {
  /** The name and the arguments, in commander's notation. */
  usage: string;
  summary: string;
  /** Arguments to `sqs-triage`, each with what it does. They lead the help. */
  examples: [args: string, what: string][];
  /** Loaded only when the command runs, so that no command pays for another's code. */
  load(): Promise<{ run(args: string[], options: Options): Promise<number> }>;
}

/** Adds a command whose `run` takes its arguments and flags, and gives the exit code. */
export function defineCommand<Options>(
  program: Command,
  { usage, summary, examples, load }: Definition<Options>,
): Command {
  const command = program.command(usage).summary(summary);
  const lines = examples.map(([args, what]) => `  # ${what}\n  sqs-triage ${args}`);
  return command.addHelpText('before', `${summary}\n\nExamples:\n${lines.join('\n')}\n`).action(async () => {
    const { run } = await load();
    process.exitCode = await run(command.args, { ...command.optsWithGlobals(), terminal: signInTerminal() } as Options);
  });
}
