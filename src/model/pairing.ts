/** Which result answers which call. Every command takes that from here. */

import { textOf } from '../json/text.js';
import { getOrCreate, groupBy, withItem } from '../util/collections.js';
import type { Turns } from './format.js';
import type { Call, Message, Part, Result, Transcript } from './transcript.js';

/** One step of the assistant: a message, a run of messages that the provider joins, or one step of a long message. */
export interface Turn {
  index: number;
  first: Message;
  last: Message;
  parts: readonly Part[];
  exchanges: readonly Exchange[];
}

export interface Exchange {
  call: Call;
  turn: Turn;
  result: Result | undefined;
  /** The result lies where the format wants the results of this turn. */
  adjacent: boolean;
  /** What an async call reported after its first result. */
  updates: readonly Result[];
  /** Further results for a call that was already answered. */
  duplicates: readonly Result[];
}

export interface Pairing {
  turns: Turn[];
  exchanges: Exchange[];
  orphans: Result[];
}

/** A result that the first pass could not match. */
interface Leftover {
  result: Result;
  /** The nearest earlier turn that made calls. */
  turn: Turn | undefined;
  /** The turn whose run of results it lies in. */
  run: Turn | undefined;
}

const NONE: readonly never[] = [];

export function pair(transcript: Transcript): Pairing {
  const layout = transcript.format.turns;
  const pairing: Pairing = { turns: [], exchanges: [], orphans: [] };
  const leftovers: Leftover[] = [];
  const byId = new OpenCalls();
  const byName = new UnnamedMatcher();
  let turn: Turn | undefined;
  let calling: Turn | undefined;
  let run: Turn | undefined;

  const beginTurn = (message: Message): Turn => {
    const begun = { index: pairing.turns.length, first: message, last: message, parts: NONE, exchanges: NONE };
    pairing.turns.push(begun);
    return begun;
  };

  const match = (result: Result): Exchange | undefined => {
    if (result.inline) return pairing.exchanges.at(-1);
    return result.id === undefined ? byName.match(result, calling) : byId.match(result, result.id);
  };

  for (const message of transcript.messages) {
    const speaking = message.role === 'assistant';
    if (speaking) {
      const joined = layout.joinsAssistant && turn?.last.index === message.index - 1 && turn.last.role === 'assistant';
      turn = joined && turn && !message.opensTurn ? turn : beginTurn(message);
      turn.last = message;
      run = turn;
    } else if (endsRun(message, run, layout)) {
      run = undefined;
    }

    for (const part of message.parts) {
      if (speaking && part.opensStep && turn?.parts.length) turn = beginTurn(message);
      if (speaking && turn && part.kind !== 'result') turn.parts = withPart(turn.parts, part);
      if (part.kind === 'call') {
        if (!turn || turn.last !== message) turn = run = beginTurn(message);
        const exchange = { call: part, turn, result: undefined, adjacent: false, updates: NONE, duplicates: NONE };
        pairing.exchanges.push(exchange);
        turn.exchanges = withItem(turn.exchanges, exchange);
        byId.add(exchange);
        calling = turn;
      } else if (part.kind === 'result') {
        const exchange = match(part);
        const lies = speaking ? undefined : run;
        if (exchange) attach(exchange, part, lies);
        else leftovers.push({ result: part, turn: calling, run: lies });
      } else if (!speaking && !(message.role === 'tool' && part.kind === 'other')) run = undefined;
    }
  }

  if (leftovers.length > 0) {
    // A call that was logged twice ran once, so the copy is no reason to think that an unknown result is its answer.
    const copies = new Set(clashesIn(pairing).flatMap(({ exchange, isCopy }) => (isCopy ? exchange : [])));
    const candidates = pairing.exchanges.filter((exchange) => !copies.has(exchange));
    pairing.orphans = matchLeftovers(leftovers, candidates, layout);
  }
  return pairing;
}

/** Returns a list with one more part. Most turns and units are one message with one part, and borrow its list. */
export function withPart(parts: readonly Part[], part: Part): readonly Part[] {
  const own = part.message.parts;
  return parts.length === 0 && own.length === 1 ? own : withItem(parts, part);
}

/** The calls that have the id of an earlier one in their turn. A copy is that call written twice, with no result. */
export function clashesIn({ turns }: Pairing): { exchange: Exchange; isCopy: boolean }[] {
  const clashes = [];
  for (const { exchanges } of turns) {
    if (exchanges.length < 2) continue;
    const firsts = new Map<string, Call>();
    for (const exchange of exchanges) {
      const { call, result } = exchange;
      if (!call.id) continue;
      const first = firsts.get(call.id);
      if (first) clashes.push({ exchange, isCopy: !result && isSameCall(first, call) });
      else firsts.set(call.id, call);
    }
  }
  return clashes;
}

const isSameCall = (one: Call, other: Call): boolean =>
  one.name === other.name && textOf(one.input) === textOf(other.input);

/** Whether a result is in its turn's next message, where a format only counts results and takes them after other content. */
export function isCounted({ result, turn }: Exchange, { results, resultsShareMessage }: Turns): boolean {
  return results === 'next-message' && !resultsShareMessage && result?.message.index === turn.last.index + 1;
}

/** Every result that belongs to an exchange. */
export function resultsOf({ result, updates, duplicates }: Exchange): Result[] {
  return result ? [result, ...updates, ...duplicates] : [];
}

/** Whether a message ends a run of results before any of its parts is looked at. */
function endsRun(message: Message, run: Turn | undefined, layout: Turns): boolean {
  if (layout.results === 'next-message') return run?.last.index !== message.index - 1;
  return message.parts.length === 0 && !layout.resultsShareMessage;
}

function attach(exchange: Exchange, result: Result, run: Turn | undefined): void {
  if (!exchange.result) {
    exchange.result = result;
    exchange.adjacent = Boolean(result.inline || result.server) || run === exchange.turn;
    return;
  }
  const list = isOpen(exchange) ? 'updates' : 'duplicates';
  exchange[list] = withItem(exchange[list], result);
}

/** The second pass: matches what is left where only one match is possible, and returns the rest. */
function matchLeftovers(leftovers: Leftover[], exchanges: Exchange[], layout: Turns): Result[] {
  let left = leftovers;
  const matchBy = <K>(
    keyOfResult: (leftover: Leftover) => K | undefined,
    keyOfCall: (exchange: Exchange) => K | undefined,
    inOrder = false,
  ): void => {
    const open = groupBy(exchanges, (exchange) => (exchange.result ? undefined : keyOfCall(exchange)));
    const matched = new Set<Leftover>();
    for (const [key, results] of groupBy(left, keyOfResult)) {
      const calls = open.get(key) ?? [];
      if (!inOrder && (calls.length !== 1 || results.length !== 1)) continue;
      results.forEach((leftover, index) => {
        const exchange = calls[index];
        if (!exchange || exchange.call.server || leftover.result.server) return;
        attach(exchange, leftover.result, leftover.run);
        matched.add(leftover);
      });
    }
    left = left.filter((leftover) => !matched.has(leftover));
  };

  // A result that came before its call.
  matchBy(
    ({ result }) => result.id || undefined,
    ({ call }) => call.id,
  );
  // A result that has the id of some call answers no other one.
  const ids = new Set(exchanges.map(({ call }) => call.id));
  const isFree = ({ id, standalone }: Result): boolean => !standalone && !(id && ids.has(id));
  // By name: within its turn, and then anywhere.
  matchBy(
    ({ result, turn, run }) => {
      const own = result.id ? layout.fallback && run : turn;
      return own && isFree(result) ? `${own.index} ${result.name}` : undefined;
    },
    ({ turn, call }) => `${turn.index} ${call.name}`,
  );
  matchBy(
    ({ result }) => (result.id || result.standalone ? undefined : result.name),
    ({ call }) => call.name,
  );
  // By place: a result with an unknown id or an unknown name, but not both, answers the call in whose place it lies.
  matchBy(
    ({ result, turn, run }) => {
      if (!isFree(result) || (result.id && (result.name || !layout.fallback))) return undefined;
      return result.id || result.name ? run : turn;
    },
    ({ turn }) => turn,
    layout.fallback === 'order',
  );
  return left.map(({ result }) => result);
}

/** Whether a call still waits for its result, or for its last one. */
function isOpen({ result, updates }: Exchange): boolean {
  return !result || Boolean((updates.at(-1) ?? result).interim);
}

/** Holds calls in the order in which they were made, and finds the first that is still open. */
class Queue {
  private next = 0;

  constructor(readonly exchanges: Exchange[]) {}

  firstOpen(): Exchange | undefined {
    let exchange = this.exchanges[this.next];
    while (exchange && !isOpen(exchange)) exchange = this.exchanges[++this.next];
    return exchange;
  }
}

/** An id is unique within a turn only, so each id has a queue for every turn that used it. */
class OpenCalls {
  private readonly latest = new Map<string, Exchange>();
  /** Only an id that several calls have needs queues. */
  private readonly reused = new Map<string, Queue[]>();

  add(exchange: Exchange): void {
    const { id } = exchange.call;
    if (id === undefined) return;
    const latest = this.latest.get(id);
    this.latest.set(id, exchange);
    if (!latest) return;
    const queues = getOrCreate(this.reused, id, () => [new Queue([latest])]);
    const queue = latest.turn === exchange.turn ? queues.at(-1) : undefined;
    if (queue?.exchanges.at(-1) === latest) queue.exchanges.push(exchange);
    else queues.push(new Queue([exchange]));
  }

  /** The first open call of the nearest turn that has one; failing that, the call that this result repeats. */
  match(result: Result, id: string): Exchange | undefined {
    const latest = this.latest.get(id);
    if (!latest || Boolean(latest.call.server) !== Boolean(result.server)) return undefined;
    const queues = this.reused.get(id);
    if (!queues) return id !== '' || isOpen(latest) ? latest : undefined;
    for (let queue = queues.at(-1); queue; queue = queues.at(-1)) {
      const exchange = queue.firstOpen();
      if (exchange) return exchange;
      queues.pop();
    }
    return id === '' ? undefined : latest;
  }
}

/** Where there are no ids, the n-th result of a name answers the n-th call of that name in the latest calling turn. */
class UnnamedMatcher {
  private turn?: Turn;
  private seen = 0;
  private queues?: Map<string | undefined, Queue>;

  match(result: Result, turn: Turn | undefined): Exchange | undefined {
    if (!turn || (result.standalone && !result.server)) return undefined;
    if (turn !== this.turn || !this.queues) {
      this.turn = turn;
      this.seen = 0;
      this.queues = new Map([[undefined, new Queue([])]]);
    }
    for (const exchange of turn.exchanges.slice(this.seen)) {
      this.queues.get(undefined)?.exchanges.push(exchange);
      const queue = this.queues.get(exchange.call.name);
      if (queue) queue.exchanges.push(exchange);
      else this.queues.set(exchange.call.name, new Queue([exchange]));
    }
    this.seen = turn.exchanges.length;
    return this.queues.get(result.name || undefined)?.firstOpen();
  }
}
