/** Works out which call of the log is which call of the evidence. */

import type { Position } from '../../model/revision.js';
import { getOrCreate, groupBy, increase } from '../../util/collections.js';

/** A call, as either side knows it. */
export interface KnownCall {
  tool: string;
  /** The id, as that side has it. */
  loggedId?: string;
  /** The id that the call had before any rename that a report lists. */
  id?: string;
  /** The hashes of the arguments and of the result. The second only helps to tell identical calls apart. */
  args?: string;
  result?: string;
  conversation?: number;
  at: Position;
}

export interface Matching<L, E> {
  pairs: Map<L, E>;
  onlyLogged: L[];
  onlyInEvidence: E[];
}

type Field = 'conversation' | 'id' | 'tool' | 'args';

/** The sets of fields by which calls are matched, surest first. An id alone comes late, since some providers reuse ids. */
const MATCH_KEYS: readonly (readonly Field[])[] = [
  ['conversation', 'id', 'tool', 'args'],
  ['id', 'tool', 'args'],
  ['conversation', 'id', 'tool'],
  ['id', 'tool'],
  ['id'],
  ['conversation', 'tool', 'args'],
  ['tool', 'args'],
  ['conversation', 'tool'],
  ['tool'],
];

/** A call of the evidence that is not `expected` in the log is matched only after all the others. */
export function match<L extends KnownCall, E extends KnownCall>(
  logged: readonly L[],
  evidence: readonly E[],
  expected: (call: E) => boolean = () => true,
): Matching<L, E> {
  const pairs = new Map<L, E>();
  const taken = new Set<KnownCall>();
  const isFree = (call: KnownCall): boolean => !taken.has(call);

  const inOrder = (ours: readonly L[], theirs: readonly E[]): void => {
    const free = theirs.filter(isFree);
    ours.filter(isFree).forEach((call, at) => {
      const other = free[at];
      if (!other) return;
      pairs.set(call, other);
      taken.add(call).add(other);
    });
  };

  const among = (ours: readonly L[], theirs: readonly E[]): void => {
    // Order tells alike calls apart, unless some are missing or they come from several conversations.
    if (ours.length !== theirs.length || ours.some(({ conversation }) => conversation !== ours[0]?.conversation)) {
      const byResult = groupBy(theirs, ({ result }) => result);
      for (const [result, same] of groupBy(ours, ({ result }) => result)) inOrder(same, byResult.get(result) ?? []);
    }
    inOrder(ours, theirs);
  };

  for (const candidates of [evidence.filter(expected), evidence]) {
    for (const fields of MATCH_KEYS) {
      const keyOf = (call: KnownCall): string | undefined =>
        isFree(call) && fields.every((field) => call[field] !== undefined)
          ? fields.map((field) => call[field]).join('\0')
          : undefined;
      const groups = groupBy(candidates, keyOf);
      for (const [key, ours] of groupBy(logged, keyOf)) {
        const theirs = groups.get(key) ?? [];
        if (fields.includes('id') || fields.includes('args')) among(ours, theirs);
        else {
          // Two calls that differ in both id and arguments are two calls.
          among(ours, theirs.filter(hasNoId));
          among(ours.filter(hasNoId).filter(isFree), theirs.filter(isFree));
        }
      }
    }
  }
  return { pairs, onlyLogged: logged.filter(isFree), onlyInEvidence: evidence.filter(isFree) };
}

const hasNoId = ({ id }: KnownCall): boolean => id === undefined;

/** Returns a function that lists the calls that matching could not have told from a given one, that one included. */
export function twinsAmong<E extends KnownCall>(calls: readonly E[]): (call: E) => E[] {
  const keyOf = ({ id, tool, args, result }: E): string => JSON.stringify([id, tool, args, result]);
  const groups = groupBy(calls, keyOf);
  return (call) => groups.get(keyOf(call)) ?? [call];
}

/** A call that belongs to another owner than the rest of its conversation does. */
interface Stray<L, E> {
  call: L;
  counterpart: E;
  /** The owner of most calls of the conversation. */
  owner: unknown;
}

/** Finds the calls whose counterparts have another owner than most of their conversation. A call whose owner is in doubt is not reported. */
export function straysIn<L extends KnownCall, E extends KnownCall>(
  pairs: ReadonlyMap<L, E>,
  evidence: readonly E[],
  ownerOf: (call: E) => unknown,
): Stray<L, E>[] {
  const twinsOf = twinsAmong(evidence);
  const owners = new Map<E[], Set<unknown>>();
  const ownersOf = (call: E): Set<unknown> =>
    getOrCreate(owners, twinsOf(call), (twins) => new Set(twins.map(ownerOf)));
  return [...groupBy(pairs, ([call]) => call.conversation).values()].flatMap((conversation) => {
    const owned = conversation.filter(([, counterpart]) => !ownersOf(counterpart).has(undefined));
    const votes = new Map<unknown, number>();
    for (const [, counterpart] of owned) if (ownersOf(counterpart).size === 1) increase(votes, ownerOf(counterpart));
    const [owner] = [...votes].sort(([, a], [, b]) => b - a)[0] ?? [];
    const strays = owned.filter(([, counterpart]) => owner !== undefined && !ownersOf(counterpart).has(owner));
    return strays.map(([call, counterpart]) => ({ call, counterpart, owner }));
  });
}
