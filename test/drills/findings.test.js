// After a change that is meant to alter findings: npx vitest run test/drills/findings.test.js --update
import { expect, test } from 'vitest';
import { diagnoseDirectly } from './direct.js';
import { casesIn } from './sets.js';
import { simulate } from './simulate.js';

const SEED = 1;
/** A set takes under ten seconds on an idle core. */
const timeout = 600_000;

test.each(['playbook', 'field', 'trail'])('every story of %s has exactly its findings', { timeout }, async (set) => {
  let text = '';
  for (const name of casesIn([set])) {
    const { report, fault } = await diagnoseDirectly(simulate(name, SEED));
    expect(fault, name).toBeUndefined();
    const findings = report.findings.map(({ rule, severity, confidence }) => `  ${rule} ${severity} ${confidence}\n`);
    text += `${name}: ${report.status}\n${findings.sort().join('')}`;
  }
  await expect(text).toMatchFileSnapshot(`findings/${set}.txt`);
});
