import type { Finding } from '../diagnosis/types.ts';
import { list } from '../text/words.ts';
import type { Entry } from './assess.ts';
import { atLeast, keeping } from './findings.ts';

/** Whether the source's entry already tells of this finding of its DLQ, and as loudly. */
function tellsOf({ diagnosis: { findings, ignored }, dlq }: Entry, finding: Finding): boolean {
  const asLoud = findings.filter(({ severity }) => atLeast(severity, finding.severity));
  if (asLoud.some(({ rule, subject }) => rule === finding.rule && subject === finding.subject)) return true;
  if (!dlq?.accountable || finding.severity === 'advice') return false;
  // Under its source, what fills a DLQ goes by the name of its cause, such as a failing function.
  const isFilling = finding.rule === 'poison-messages' || finding.rule === 'dead-letters-waiting';
  return (
    (isFilling && asLoud.length > 0) || ((isFilling || finding.rule === 'dlq-expiry') && ignored.includes(finding.rule))
  );
}

/** Shows a DLQ's trouble once: under the source whose fault it is or, if none was selected, under the DLQ. */
export function foldDeadLetters(entries: Entry[]): Entry[] {
  const sourcesOf = new Map<string, Entry[]>();
  for (const entry of entries) {
    if (entry.dlq && !sourcesOf.get(entry.dlq.arn)?.push(entry)) sourcesOf.set(entry.dlq.arn, [entry]);
  }
  return entries.map((entry) => {
    const { queue, findings } = entry.diagnosis;
    // A DLQ with one of its own is a source too. Two that name each other would each leave a finding to the other.
    const own = findings.filter(({ subject }) => subject === queue.name && !entry.dlq);
    const sources = sourcesOf.get(queue.arn)?.filter((source) => own.some((finding) => tellsOf(source, finding)));
    if (!sources?.length) return entry;
    const kept = findings.filter((finding) => !sources.some((source) => tellsOf(source, finding)));
    const shownUnder = sources.map(({ diagnosis }) => diagnosis.queue.name).sort();
    return { ...keeping(entry, kept, `Its dead letters are reported under ${list(shownUnder)}.`), shownUnder };
  });
}
