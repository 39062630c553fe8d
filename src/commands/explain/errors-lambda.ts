import type { KnownError } from './known-error.ts';

/** What Lambda's API says when a mapping or a function is set up or changed. */
export const LAMBDA_ERRORS: readonly KnownError[] = [
  {
    id: 'FunctionTimeoutAboveVisibility',
    pattern: /visibility timeout.{0,60}function timeout|function timeout.{0,60}visibility timeout/i,
    meaning:
      "Lambda will not create or update a mapping while the function's timeout is above the queue's visibility timeout. Changing either one later is not checked, so a working mapping can be in this state.",
    fix: 'Run "sqs-triage set-visibility QUEUE auto", then repeat the change.',
    see: ['visibility-too-short'],
  },
  {
    id: 'MappingAlreadyExists',
    pattern: /event source mapping.{0,600}already exists|delete the existing mapping/i,
    meaning:
      'This queue is already mapped to this function (ResourceConflictException). Often the mapping was made by hand or by another stack, or a deploy renamed it and tried to create the new one first.',
    fix: 'Update or import the mapping whose UUID the error gives. If you delete it, nothing reads the queue until the new one is on.',
    see: ['mapping-disabled'],
  },
  {
    id: 'MappingInUse',
    pattern: /event source mapping because it is in use|^\W*ResourceInUse(Exception)?\W*$/i,
    meaning: 'The mapping is still being created, enabled, disabled or updated (ResourceInUseException).',
    fix: 'Wait until its state is Enabled or Disabled, and try again.',
  },
  {
    id: 'RoleLacksSqsPermission',
    pattern: /role does not have permissions? to call \w+ on SQS/i,
    meaning:
      "The function's execution role may not read the queue. If the permission is lost later, Lambda may turn the mapping off, and it stays off when the permission is back.",
    fix: "Allow the role sqs:ReceiveMessage, sqs:DeleteMessage and sqs:GetQueueAttributes on the queue, and kms:Decrypt on its key. If the error names SendMessage, allow that on the function's own DLQ or destination. A new policy can take a minute to count.",
    see: ['mapping-not-polling', 'mapping-disabled'],
  },
  {
    id: 'UnreservedMinimum',
    pattern: /UnreservedConcurrentExecution.{0,40}minimum|unreserved (account )?concurrency.{0,40}below/i,
    meaning:
      "The reservation would leave the account's other functions less than the minimum that the error gives, which is usually 100. A new account's whole limit may be no more than that.",
    fix: 'Reserve less, lower another reservation, or ask for a higher quota. To cap a consumer, set the maximum concurrency of its mapping, which reserves nothing.',
    see: ['function-throttled', 'concurrency-capped'],
  },
  {
    id: 'BatchWindowRequired',
    pattern:
      /batch(ing)? window.{0,60}greater than 0|batch size.{0,40}greater than 10\b|window is not supported for FIFO/i,
    meaning: 'A batch size over 10 needs a batching window of at least a second. A FIFO queue allows neither.',
    fix: 'Set MaximumBatchingWindowInSeconds, and add it to the visibility timeout.',
    see: ['visibility-below-guidance'],
  },
  {
    id: 'FunctionThrottled',
    pattern: /ConcurrentInvocationLimitExceeded/i,
    meaning:
      "The function is at its reserved concurrency, or the account is at its limit. Each throttled batch spends one of its messages' receives.",
    fix: 'Raise the limit, or keep the maximum concurrency of the mapping below it.',
    see: ['function-throttled'],
  },
  {
    id: 'RecursiveInvocation',
    pattern: /RecursiveInvocation/i,
    meaning: 'Lambda stopped a chain in which the function, through a queue or a topic, kept invoking itself.',
    fix: 'Send the output to another queue than the one that the function reads.',
    see: ['recursion-stopped'],
  },
];

/** What a function's log says. Out of memory comes before an exit, because it is reported as both. */
export const RUNTIME_ERRORS: readonly KnownError[] = [
  {
    id: 'Runtime.OutOfMemory',
    pattern: /OutOfMemory|out of memory|\bMemoryError|Runtime exited.{0,20}signal: killed/i,
    meaning: 'The function used all its memory and was killed. Its whole batch is delivered again.',
    fix: 'Raise the memory size, or lower the batch size. If it comes only after many invocations, look for a leak.',
    see: ['function-failing'],
  },
  {
    id: 'InitTimeout',
    pattern: /INIT_REPORT.{0,80}Phase: init.{0,10}Status: timeout/i,
    meaning:
      "The code outside the handler took over 10 s. Lambda runs it again within the invocation, where it counts against the function's timeout.",
    fix: 'Load less at the start, or raise the memory size, which brings more CPU.',
    see: ['function-timing-out'],
  },
  {
    id: 'Sandbox.Timedout',
    pattern: /Sandbox\.Timed?out|Task timed out|\bstatus"?: ?"?timeout/i,
    meaning:
      'The invocation reached the function\'s timeout. Its whole batch is delivered again, finished messages included. The log may show only "Status: timeout" in the REPORT line.',
    fix: "Lower the batch size, or find the call that hangs. If you raise the timeout, raise the queue's visibility timeout first.",
    see: ['function-timing-out', 'visibility-too-short'],
  },
  {
    id: 'Runtime.ImportModuleError',
    pattern:
      /ImportModuleError|Unable to import module|Cannot find (module|package)|No module named|ERR_MODULE_NOT_FOUND|ClassNotFound|NoClassDefFound/i,
    meaning:
      'The package or a layer lacks a module, or has one that was built for another platform. Every invocation fails before it sees a message.',
    fix: 'Run "sqs-triage pause QUEUE" so that the DLQ stops filling, and roll back the deploy.',
    see: ['function-failing'],
  },
  {
    id: 'Runtime.HandlerNotFound',
    pattern:
      /HandlerNotFound|MalformedHandlerName|is undefined or not exported|Handler '[^']{1,200}' missing on module/i,
    meaning: "The function's handler setting names nothing that the code exports. Every invocation fails.",
    fix: 'Pause the queue, then make the setting match the file and the export, or roll back.',
    see: ['function-failing'],
  },
  {
    id: 'Runtime.UserCodeSyntaxError',
    pattern: /UserCodeSyntaxError|import statement outside a module/i,
    meaning:
      'The code does not parse: it may need a newer runtime, or be an ES module that was loaded as CommonJS. Every invocation fails.',
    fix: 'Pause the queue, and roll back the deploy.',
    see: ['function-failing'],
  },
  {
    id: 'Runtime.InvalidEntrypoint',
    pattern: /InvalidEntrypoint|Runtime\.BadFunctionCode|exec format error/i,
    meaning:
      'The program could not be started: it is missing, is not executable, or was built for the other architecture.',
    fix: "Pause the queue, and roll back. Build for the function's architecture, arm64 or x86_64.",
    see: ['function-failing'],
  },
  {
    id: 'Runtime.UnhandledPromiseRejection',
    pattern: /Unhandled ?Promise ?Rejection|Runtime\.NodeJsExit/i,
    meaning:
      'A promise was rejected with nobody awaiting it, or never settled. One left over from an earlier invocation fails whichever batch comes next.',
    fix: 'Await every promise before the handler returns. Look for an async callback in forEach.',
    see: ['function-failing', 'partial-batch'],
  },
  {
    id: 'Runtime.MarshalError',
    pattern: /Runtime\.MarshalError|Unable to marshal response/i,
    meaning: 'The handler did its work, but what it returned is not JSON, so the whole batch is delivered again.',
    fix: 'Return nothing, or only batchItemFailures.',
    see: ['partial-batch', 'idempotency'],
  },
  {
    id: 'Extension.Crash',
    pattern: /\bExtension\.(Crash|InitError|ExitError|LaunchError)/i,
    meaning: 'An extension, such as a monitoring agent in a layer, failed and took the invocation with it.',
    fix: "Read the extension's lines just before it in the log, and go back to the layer's earlier version.",
    see: ['function-failing'],
  },
  {
    id: 'Runtime.ExitError',
    pattern: /Runtime\.(ExitError|Unknown)|Runtime exited/i,
    meaning:
      'The process ended, or failed to start, before it answered: a call to exit, a panic, or a crash in native code. Its whole batch is delivered again.',
    fix: 'Read the lines just before it in the log. If the memory used is at the memory size, raise that.',
    see: ['function-failing'],
  },
  {
    id: 'FullBatchFailure',
    pattern: /FullBatchFailureError|BatchProcessingError|All records failed processing/i,
    meaning:
      'Powertools throws this when every message of a batch has failed. The cause is in the errors that it wraps.',
    fix: 'Read the first inner error, or run "sqs-triage diagnose QUEUE".',
    see: ['function-failing', 'partial-batch'],
  },
];
