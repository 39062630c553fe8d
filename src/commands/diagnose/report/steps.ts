import { ourWords, shellLines } from '../../../output/shell.ts';
import { asClause } from '../../../output/words.ts';
import { awsCalls, type Step } from '../../../steps/step.ts';
import type { ReportOptions } from './report.ts';

/** The forms of a step to show, each as lines that can be pasted. Our guarded command stands in for the AWS CLI's. */
export function formsOf(step: Step, width: number, { invocation, verbose, terraform }: ReportOptions) {
  const hcl = terraform ? step.terraform?.split('\n') : undefined;
  const ours = step.command && shellLines(ourWords(step.command, invocation), width);
  const calls = awsCalls(step, invocation);
  const aws = calls.flatMap((words, index) => {
    const last = index === calls.length - 1;
    return shellLines(words, last ? width : width - ' &&'.length).map((line, at, all) =>
      !last && at === all.length - 1 ? `${line} &&` : line,
    );
  });
  const shells = (verbose ? [ours, aws] : hcl ? [] : [ours ?? aws]).filter((lines): lines is string[] =>
    Boolean(lines?.length),
  );
  return { shells, hcl };
}

/** What is to be done, in order. Each turn is a step and its alternatives, whose words go on from an "or". */
export function turnsOf(steps: readonly Step[]): Step[][] {
  const turns: Step[][] = [];
  for (const step of steps) {
    const turn = turns.at(-1);
    if (step.or && turn) turn.push({ ...step, text: asClause(step.text.replace(/^Or,? /, '')) });
    else turns.push([step]);
  }
  return turns;
}
