// Diagnoses as a user does: the built program, in a process of its own, against the drill's server.
import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { misconduct } from './judge.js';
import { argsOf } from './simulate.js';
import { serve } from './wire/server.js';

export const BUILT_CLI = [process.execPath, join(import.meta.dirname, '../../bin/sqs-triage.js')];
const EXIT_CODES = { ok: 0, warning: 1, critical: 2, unknown: 3 };

/** Runs the tool with no AWS settings but the drill's own. `fault` is any breach of its contract with scripts. */
export async function runTool([program, ...leading], args, env, timeout = 30_000) {
  const options = {
    timeout,
    maxBuffer: 2 ** 28,
    env: { PATH: process.env.PATH, HOME: `${tmpdir()}/drill-home`, ...env },
  };
  const { code, stdout, stderr } = await new Promise((resolve) => {
    execFile(program, [...leading, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr }),
    );
  });
  const written = stdout + stderr;
  try {
    const report = JSON.parse(stdout);
    return {
      written,
      report,
      fault: code === EXIT_CODES[report.status] ? undefined : `exit ${code} with status ${report.status}`,
    };
  } catch {
    return { written, fault: `no JSON on stdout (exit ${code}): ${stderr.trim().split('\n')[0]}` };
  }
}

export async function diagnoseWith(command, { world, expected }, serving) {
  const { env, epoch, meter, close } = await serve(world, serving);
  const folder = mkdtempSync(join(tmpdir(), 'drill-'));
  const snapshot = join(folder, 'snapshot.json');
  const args = ['diagnose', expected.queue.name, '--json', '--save', snapshot, ...argsOf(expected, epoch)];
  const { written, report, fault } = await runTool(command, args, env);
  close();
  const saved = existsSync(snapshot) ? readFileSync(snapshot, 'utf8') : '';
  rmSync(folder, { recursive: true });
  return { report, meter, fault: misconduct(written + saved, meter.calls, expected) ?? fault };
}
