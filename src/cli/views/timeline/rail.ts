/** The bracket that joins calls to their results, and the number that both halves of a pair carry. */

import { type Exchange, resultsOf } from '../../../model/pairing.js';
import type { Revision } from '../../../model/revision.js';
import type { Call, Message, Part } from '../../../model/transcript.js';

export interface Tie {
  number: number;
  call: Call;
  /** How many parts the exchange has: 1 for a call with no result. */
  size: number;
}

/** What is drawn beside a part's first row, and beside the rows from there to the next part. */
export interface Joint {
  first: string;
  rest: string;
  tie?: Tie;
}

export const ALONE = '×';

const CLEAR: Joint = { first: '', rest: '' };
const PASSING: Joint = { first: '│', rest: '│' };

/** Follows the parts of a conversation in order. It keeps only the open pairs, as a conversation may be very long. */
export class Rail {
  /** The parts that are still to come of each open exchange. */
  private readonly open = new Map<Part, Tie>();
  /** For each result that may come before its call, the index of its exchange. */
  private readonly early = new Map<Part, number>();
  private calls = 0;
  private nextMessage = 0;

  constructor(private readonly revision: Revision) {
    revision.pairing.exchanges.forEach((exchange, index) => {
      const { message } = exchange.call;
      for (const result of resultsOf(exchange))
        if (result.message.index <= message.index) this.early.set(result, index);
    });
  }

  /** The joint of each part of a message. Messages must be asked for in order, and some may be left out. */
  jointsOf(message: Message): Joint[] {
    if (message.index < 0) return message.parts.map(() => CLEAR);
    const { messages } = this.revision.transcript;
    while (this.nextMessage < message.index)
      for (const part of messages[this.nextMessage++]?.parts ?? []) this.pass(part);
    this.nextMessage++;
    return message.parts.map((part) => this.pass(part));
  }

  private pass(part: Part): Joint {
    const { open } = this;
    const above = open.size > 0;
    if (part.kind !== 'call' && part.kind !== 'result') return above ? PASSING : CLEAR;
    const index = part.kind === 'call' ? this.calls++ : this.early.get(part);
    const tie = open.get(part) ?? (index === undefined ? undefined : this.begin(index));
    open.delete(part);
    const rest = open.size > 0 ? '│' : ' ';
    if (!tie || tie.size === 1) return { first: ALONE, rest, tie };
    return { first: above ? (open.size > 0 ? '├' : '└') : '┌', rest, tie };
  }

  private begin(index: number): Tie {
    const exchange = this.revision.pairing.exchanges[index] as Exchange;
    const halves = [exchange.call, ...resultsOf(exchange)];
    const tie = { number: index + 1, call: exchange.call, size: halves.length };
    for (const half of halves) this.open.set(half, tie);
    return tie;
  }
}
