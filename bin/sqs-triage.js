#!/usr/bin/env node
import module from 'node:module';

// Node's own exit code for a failed start is 1, which a runbook would read as "warning".
function fail(reason) {
  console.error(`sqs-triage could not start: ${reason}`);
  process.exitCode = 3;
}

if (URL.parse) {
  // From Node 22, later runs skip compiling the bundle.
  module.enableCompileCache?.();
  import('../dist/main.js').catch(({ message }) => fail(`${message}\nIn a clone, run "npm ci" to build it.`));
} else {
  fail(`it needs Node 20.19, or 22.1 or later, and this is ${process.version}.`);
}
