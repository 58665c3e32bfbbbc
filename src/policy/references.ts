/** The notes that stand in for results: how ours are worded, and which result each note in a conversation means. */

import { textOf } from '../json/text.js';
import { isObject } from '../json/value.js';
import { hasFailed, isNote, note, resultText } from '../model/notes.js';
import type { Exchange, Pairing } from '../model/pairing.js';
import type { CompiledPolicy } from '../model/policy.js';
import type { Call, Content, Result } from '../model/transcript.js';
import { lazy } from '../util/collections.js';
import { argumentsOf, callKey } from './key.js';

export type Answered = Exchange & { result: Result };

export const isAnswered = (exchange: Exchange): exchange is Answered => exchange.result !== undefined;

/** Whether a result holds what the tool returned, and is no note or stub. */
export function isWhole({ unchanged, content: [first] }: Result): boolean {
  return !unchanged && !(first?.kind === 'text' && isNote(first.text));
}

/** Returns a text that is equal for two results that tell the model the same. */
export function contentOf(result: Result): string {
  const text = (result.stableText ?? resultText(result)) + (result.failure ?? '');
  let extras = result.isError ? '\0error' : '';
  for (const part of result.content) if (part.kind !== 'text') extras += `\0${attachmentOf(part)}`;
  return extras ? `\0${text.length}${extras}\0${text}` : text;
}

const attachmentOf = (part: Content): string => (part.kind === 'media' && (part.data ?? part.url)) || textOf(part.raw);

export type Relation = 'repeated' | 'superseded';
export type Direction = 'later' | 'earlier';

/** What a note says: it means the nearest whole result, in that direction, whose call fits the description. */
export interface Reference {
  relation: Relation;
  direction: Direction;
  id?: string;
  /** The call has the note's own tool and arguments. It is said where an id alone would not tell which call. */
  identical: boolean;
}

/** A note, and the exchange whose result it means. */
export interface Link {
  from: Answered;
  to: Answered;
  reference: Reference;
  /** `guess`: the call that our note names is gone or renamed, so the nearest identical call is taken to be meant. */
  source: 'note' | 'client' | 'guess';
}

const OPENINGS = { repeated: 'same result as', superseded: 'result cleared, superseded by' };
const WORDING =
  /^\[convopack: (same result as|result cleared, superseded by) the (?:(later|earlier) call (\S+)|(next|previous) identical call (?:(\S+) )?shown in full)\.\]$/;
const CLIENT_NOTE: Reference = { relation: 'repeated', direction: 'earlier', identical: true };

export function noteText({ relation, direction, id, identical }: Reference): string {
  const call = identical
    ? `${direction === 'later' ? 'next' : 'previous'} identical call ${id ? `${id} ` : ''}shown in full`
    : `${direction} call ${id}`;
  return note(`${OPENINGS[relation]} the ${call}.`);
}

function referenceIn(result: Result): Reference | undefined {
  if (isWhole(result)) return undefined;
  if (result.unchanged) return CLIENT_NOTE;
  if (result.content.some(({ kind }) => kind !== 'text')) return undefined;
  const [, opening, way, id, identicalWay, identicalId] = WORDING.exec(resultText(result)) ?? [];
  if (!opening) return undefined;
  return {
    relation: opening === OPENINGS.repeated ? 'repeated' : 'superseded',
    direction: way === 'later' || identicalWay === 'next' ? 'later' : 'earlier',
    id: id ?? identicalId,
    identical: identicalWay !== undefined,
  };
}

/** Whether convopack could have made the result of the first call a note that names the second. */
export type CouldFold = (from: Call, to: Call) => boolean;

/** Only calls with the same tool and arguments are folded, apart from the arguments that the policy ignores. */
export function sameCalls(policy: CompiledPolicy): CouldFold {
  return (from, to) => {
    const key = policy.keyOf(from);
    return key !== undefined && key === policy.keyOf(to);
  };
}

/**
 * Returns each note, ours or a client's own, with the result that it stands for. A tool can return any text, so a
 * note that names a call which could not have been folded with its own is an imitation, and gets no link.
 */
export function linksIn({ exchanges }: Pairing, couldFold: CouldFold): Link[] {
  const references = new Map<Answered, Reference>();
  const answered = exchanges.filter(isAnswered);
  for (const exchange of answered) {
    const reference = referenceIn(exchange.result);
    if (reference) references.set(exchange, reference);
  }
  if (references.size === 0) return [];

  const tools = new Set([...references.keys()].map(({ call }) => call.name));
  const named = new Set([...references.values()].map(({ id }) => id));
  const concerned = answered.filter(({ call }) => tools.has(call.name) || (call.id && named.has(call.id)));
  const links = new Map<Answered, Link>();
  for (const direction of ['later', 'earlier'] as const) {
    const nearest = new Nearest();
    for (const from of direction === 'later' ? concerned.toReversed() : concerned) {
      const reference = references.get(from);
      const link = reference?.direction === direction && follow(from, reference, nearest, couldFold);
      if (link) links.set(from, link);
      if (isWhole(from.result)) nearest.add(from);
    }
  }
  return concerned.flatMap((exchange) => links.get(exchange) ?? []);
}

/** What each tool returned, even where a note now stands for it; `undefined` where that is no longer known. */
export function returnedIn(pairing: Pairing, policy: CompiledPolicy): (exchange: Exchange) => string | undefined {
  const links = lazy(
    () => new Map<Exchange, Link>(linksIn(pairing, sameCalls(policy)).map((link) => [link.from, link])),
  );
  return (exchange) => {
    if (!exchange.result) return undefined;
    if (isWhole(exchange.result)) return contentOf(exchange.result);
    const link = links().get(exchange);
    return link?.reference.relation === 'repeated' && link.source !== 'guess' ? contentOf(link.to.result) : undefined;
  };
}

function follow(from: Answered, reference: Reference, nearest: Nearest, couldFold: CouldFold): Link | undefined {
  const client = reference === CLIENT_NOTE;
  const named = client ? nearest.readBefore(from.call) : nearest.find(from.call, reference);
  if (named && !client && !couldFold(from.call, named.call)) return undefined;
  const to = named ?? nearest.find(from.call, { identical: true });
  return to && { from, to, reference, source: client ? 'client' : named ? 'note' : 'guess' };
}

/** Indexes the whole results that a walk through a conversation has passed, and finds the latest that fits a note. */
export class Nearest {
  private readonly byAddress = new Map<string | undefined, Answered>();

  add(exchange: Answered): void {
    const { call, result } = exchange;
    const key = callKey(call.name, call.input);
    const addresses = [key, call.id && `id ${call.id}`, call.id && key && `${key} ${call.id}`];
    if (!hasFailed(result)) addresses.push(key && `read ${key}`, subjectOf(call));
    for (const address of addresses) if (address) this.byAddress.set(address, exchange);
  }

  find({ name, input }: Call, { id, identical }: Pick<Reference, 'id' | 'identical'>): Answered | undefined {
    if (!identical) return this.byAddress.get(`id ${id}`);
    const key = callKey(name, input);
    return this.byAddress.get(id ? `${key} ${id}` : key);
  }

  /** A client compares the file and the range that a call comes to, which two calls may spell differently. */
  readBefore(call: Call): Answered | undefined {
    return this.byAddress.get(`read ${callKey(call.name, call.input)}`) ?? this.byAddress.get(subjectOf(call));
  }
}

/** Returns the tool and those of its arguments that are not numbers. For a read, that is the file without the range. */
function subjectOf({ name, input }: Call): string | undefined {
  const args = argumentsOf(input);
  const named = Object.entries(isObject(args) ? args : {}).filter(([, value]) => typeof value !== 'number');
  return named.length === 0 ? undefined : `subject ${callKey(name, Object.fromEntries(named))}`;
}
