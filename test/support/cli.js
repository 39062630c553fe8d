import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import pty from '@lydell/node-pty';

export const BIN = fileURLToPath(new URL('../../bin/sqs-triage.js', import.meta.url));

export const temporaryFolder = () => mkdtempSync(join(tmpdir(), 'sqs-triage-'));

/** Nothing of the developer's own set-up. A value of undefined in `env` removes that variable. */
export function cleanEnv(home, env = {}) {
  const all = {
    PATH: process.env.PATH,
    SystemRoot: process.env.SystemRoot,
    HOME: home,
    USERPROFILE: home,
    XDG_STATE_HOME: join(home, 'state'),
    LANG: 'C.UTF-8',
    AWS_ACCESS_KEY_ID: 'AKIADUMMY',
    AWS_SECRET_ACCESS_KEY: 'dummy-secret',
    AWS_EC2_METADATA_DISABLED: 'true',
    ...env,
  };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}

/** Runs that share a `home` share a journal. Without one, the run has an empty folder that is removed after it. */
function placeOf({ home, env, cwd }) {
  const folder = home ?? temporaryFolder();
  const tidy = () => home || rmSync(folder, { recursive: true, force: true });
  return { options: { cwd: cwd ?? folder, env: cleanEnv(folder, env) }, tidy };
}

/**
 * Runs any program as `runCli` runs ours. The promise of `{ code, signal, stdout, stderr, json }` also has `child`.
 * `settings`: `env` (usually `aws.env`), `home`, `cwd` (by default the home) and `input`.
 */
export function runProgram(program, args, settings = {}) {
  const { options, tidy } = placeOf(settings);
  const child = spawn(program, args, options);
  child.stdin.on('error', () => {}).end(settings.input);
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const result = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => {
      const json = { get: () => JSON.parse(output.stdout) };
      resolve(Object.defineProperty({ code, signal, ...output }, 'json', json));
    });
  });
  return Object.assign(result.finally(tidy), { child });
}

/** Runs the built CLI with no terminal. */
export const runCli = (args, settings) => runProgram(process.execPath, [BIN, ...args], settings);

/** Runs the built CLI on a pseudo-terminal: `await waitFor(/y\/N/)`, `type('y\r')`, `await exited`. Ctrl-C is `\x03`. */
export function runInTerminal(args, { columns = 80, ...settings } = {}) {
  const { options, tidy } = placeOf(settings);
  const child = pty.spawn(process.execPath, [BIN, ...args], { ...options, name: 'xterm', cols: columns, rows: 40 });
  let raw = '';
  child.onData((data) => {
    raw += data;
  });
  const output = () => stripVTControlCharacters(raw).replaceAll('\r\n', '\n');
  const exited = new Promise((resolve) => {
    child.onExit(({ exitCode, signal }) => resolve({ code: exitCode, signal, output: output(), raw }));
  }).finally(tidy);

  const waitFor = (wanted) =>
    new Promise((resolve, reject) => {
      const look = () => (typeof wanted === 'string' ? output().includes(wanted) : wanted.test(output())) && resolve();
      child.onData(look);
      look();
      exited.then(() => reject(new Error(`The program ended without showing ${wanted}:\n${output()}`)));
    });
  return { child, exited, output, waitFor, type: (keys) => child.write(keys) };
}
