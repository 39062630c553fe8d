#!/usr/bin/env node
// Node's own exit code for a failed start is 1, which a runbook would read as "warning".
import('../dist/main.js').catch((error) => {
  console.error(`sqs-triage could not start: ${error.message}\nIn a clone, run "npm ci" to build it.`);
  process.exitCode = 3;
});
