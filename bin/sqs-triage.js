#!/usr/bin/env node
// Node's own exit code for a failed start is 1, which a runbook would read as "warning".
function fail(reason) {
  console.error(`sqs-triage could not start: ${reason}`);
  process.exitCode = 3;
}

if (URL.parse)
  import('../dist/main.js').catch(({ message }) => fail(`${message}\nIn a clone, run "npm ci" to build it.`));
else fail(`it needs Node 20.19, 22.12 or later, and this is ${process.version}.`);
