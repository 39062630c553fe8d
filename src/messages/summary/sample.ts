import { count, list } from '../../output/words.ts';
import { type Message, sentAtMs } from '../message.ts';
import { viewOf } from '../view.ts';
import { type Fact, FactFinder } from './facts.ts';
import { findKinds, type Kind } from './kinds.ts';

/** Beside what sets a kind apart. */
const MOST_EXTRAS = { content: 2, context: 2 };

export interface KindSummary {
  messages: number;
  /** A sentence with no full stop: "182 of 200 have `sku: null`, all in group BLR-1". */
  text: string;
  where: string | undefined;
  receives: { least: number; most: number } | undefined;
  /** Epoch seconds. */
  firstSentAt: number | undefined;
  lastSentAt: number | undefined;
}

/** A sink that keeps what messages have in common, and none of their bodies. */
export class Sample {
  #finder = new FactFinder();
  #rows: { receives: number | null; sentAt: number | undefined }[] = [];

  add(message: Message): void {
    const view = viewOf(message);
    const sentAt = sentAtMs(message);
    this.#finder.add(view);
    this.#rows.push({ receives: view.receives, sentAt: sentAt && sentAt / 1000 });
  }

  /** The largest first. `whole`: the sample is the whole queue. */
  kinds(whole: boolean): KindSummary[] {
    const size = this.#rows.length;
    return findKinds(this.#finder.facts(whole), size).map((kind) => {
      const range = (field: 'receives' | 'sentAt') => {
        const values = kind.members.flatMap((at) => this.#rows[at]?.[field] ?? []).sort((a, b) => a - b);
        return [values[0], values.at(-1)];
      };
      const [[least, most], [firstSentAt, lastSentAt]] = [range('receives'), range('sentAt')];
      return {
        messages: kind.members.length,
        text: sentence(kind, size),
        where: kind.where,
        receives: least === undefined || most === undefined ? undefined : { least, most },
        firstSentAt,
        lastSentAt,
      };
    });
  }
}

function sentence({ members, marks, shared }: Kind, size: number): string {
  const alone = members.length === size;
  const isContext = ({ kind }: Fact) => kind === 'context';
  // What every message has tells one kind from no other, and the times of sending have a line of their own.
  const particular = shared.filter(({ field, members: all }) => field !== 'sentAt' && (alone || all.length < size));
  const extras = particular.filter(
    (fact) => !isContext(fact) && fact.kind !== 'type' && (alone || fact.members.length === members.length),
  );
  const content = [
    ...marks.filter((fact) => !isContext(fact)),
    ...(marks[0]?.kind === 'odd' ? [] : extras.slice(0, MOST_EXTRAS.content)),
  ].map(({ text }, at) => (at > 0 ? text.replace(/^have /, '') : text));
  const context = [...marks.filter(isContext), ...particular.filter(isContext).slice(0, MOST_EXTRAS.context)];

  const rest = marks.length > 0 ? 'are alike in one way' : 'are none of the others';
  const said = list(content) || (alone ? 'have no value in common that can be shown' : rest);
  const verb = members.length === 1 ? said.replace(/^have/, 'has').replace(/^are/, 'is') : said;
  const where =
    context.length > 0 ? `, ${members.length > 1 ? 'all ' : ''}${list(context.map(({ text }) => text))}` : '';
  return `${count(members.length)} of ${count(size)} ${verb}${where}`;
}
