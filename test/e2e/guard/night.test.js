import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { quote } from 'shlex';
import { BIN, runProgram } from '../../support/cli.js';
import { testOn } from '../../support/test.js';
import { deploy, drain, FAILING, HEALTHY, minutesAgo, publish, since, withDeadLetters } from './scenes.js';

const test = testOn('local-aws-sqs');
const CATCHING_UP = { ...HEALTHY, sent: 720, received: 720, deleted: 720, invocations: 720 };

/** The command for `verb` as it stands on the screen, continuation lines and all. */
function printed(screen, verb) {
  const command = screen.match(new RegExp(`sqs-triage ${verb} (.*\\\\\\n)*.*`))?.[0];
  if (!command) throw new Error(`No ${verb} command was printed in:\n${screen}`);
  return command;
}

test.skipIf(process.platform === 'win32')(
  "a bad deploy's night, on printed commands",
  async ({ aws, home, expect }) => {
    const bin = join(home, 'bin');
    mkdirSync(bin);
    writeFileSync(join(bin, 'sqs-triage'), `#!/bin/sh\nexec ${quote(process.execPath)} ${quote(BIN)} "$@"\n`, {
      mode: 0o755,
    });
    // No region or endpoint is in the environment: each command must carry its own.
    const env = { PATH: `${bin}${delimiter}${process.env.PATH}` };
    async function shell(command, code) {
      const result = await runProgram('sh', ['-c', command], { home, env });
      expect(result.code, `${command}\n${result.stdout}${result.stderr}`).toBe(code);
      return result.stdout;
    }

    const bodies = Array.from({ length: 20 }, (_, order) => JSON.stringify({ order, currency: 'EUR' })).sort();
    const { orders, dlq } = await withDeadLetters(aws, bodies);
    const trigger = aws.lambda.addConsumer(orders);
    deploy(aws, minutesAgo(21));
    publish(aws, orders, since(20, FAILING));
    const diagnose = `sqs-triage diagnose orders --region eu-west-1 --endpoint-url ${aws.endpoint}`;

    const paged = await shell(diagnose, 2);
    expect(paged).toContain('function-failing');
    const paused = await shell(`${printed(paged, 'pause')} --yes`, 0);
    expect(trigger.State).toBe('Disabled');

    expect(await shell(`${printed(paused, 'resume')} --yes`, 2)).toContain('still-failing');
    expect(await shell(`${printed(paged, 'redrive')} --yes`, 2)).toContain('consumer-disabled');
    deploy(aws);
    await shell(`${printed(paused, 'resume')} --yes`, 0);
    expect(trigger.State).toBe('Enabled');

    // A quarter of an hour later.
    trigger.LastModified = minutesAgo(15);
    deploy(aws, minutesAgo(16));
    publish(aws, orders, (ago) => (ago < 10 ? HEALTHY : ago < 15 ? CATCHING_UP : ago < 35 ? FAILING : HEALTHY));
    const calmer = await shell(diagnose, 1);
    expect(await shell(printed(calmer, 'peek'), 0)).toContain('20');
    // No function runs here, so there would be nothing to verify.
    await shell(`${printed(calmer, 'redrive').replace(' --verify', '')} --yes`, 0);

    expect([await drain(aws, orders), await drain(aws, dlq)]).toEqual([bodies, []]);
  },
);
