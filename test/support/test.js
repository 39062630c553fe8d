import { rmSync } from 'node:fs';
import { test as base } from 'vitest';
import { startAws } from './aws.js';
import { runCli, runInTerminal, temporaryFolder } from './cli.js';

const against =
  (run) =>
  async ({ aws, home }, use) => {
    const children = [];
    await use((args, settings) => {
      const running = run(args, { home, ...settings, env: { ...aws.env, ...settings?.env } });
      children.push(running);
      return running;
    });
    for (const { child } of children) child.kill('SIGKILL');
  };

/** vitest's `test`, where each test may take its own `aws` and `home`, and `cli` and `terminal` that run against both. */
export const testOn = (emulator) =>
  base.extend({
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
    async aws({}, use) {
      const aws = await startAws({ emulator });
      await use(aws);
      await aws.close();
    },
    // biome-ignore lint/correctness/noEmptyPattern: as above
    async home({}, use) {
      const home = temporaryFolder();
      await use(home);
      rmSync(home, { recursive: true, force: true });
    },
    cli: against(runCli),
    terminal: against(runInTerminal),
  });
