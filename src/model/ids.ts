import { isNumeric, valueAt } from '../json/value.js';
import { FNV_START, fnv } from '../util/fnv.js';
import type { Edit } from './edits.js';
import { type Exchange, resultsOf } from './pairing.js';
import type { Call, Result, Transcript } from './transcript.js';

const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';
/** A new id has nine letters or digits, because every provider takes such an id. */
const LENGTH = 9;

/** Gives ids that occur nowhere in the transcript. Each derives from a seed, so the same log gets the same ids. */
export function idSource({ messages }: Pick<Transcript, 'messages'>): (seed: string) => string {
  const taken = new Set<string | undefined>();
  for (const { parts } of messages) for (const part of parts) if ('id' in part) taken.add(part.id);
  const attempts = new Map<string, number>();
  return (seed) => {
    for (let attempt = attempts.get(seed) ?? 0; ; attempt++) {
      const id = derive(`${attempt} ${seed}`);
      if (taken.has(id)) continue;
      taken.add(id);
      attempts.set(seed, attempt + 1);
      return id;
    }
  };
}

/** Renames a call and all its results together. */
export function rename(exchange: Exchange, id: string): Edit[] {
  const halves = [exchange.call, ...resultsOf(exchange)];
  return halves.filter((target) => target.id !== id).map((target) => ({ op: 'rename', target, id }));
}

/** Whether the log holds this part's id as a number. The writer knows every place in which the id is stored. */
export function hasNumericId(part: Call | Result, { format }: Transcript): boolean {
  const places = format.write?.id(part, '') ?? [];
  return places.some(({ path }) => [valueAt(part.message.raw, path)].flat().some(isNumeric));
}

function derive(seed: string): string {
  let hash = FNV_START;
  let id = '';
  while (id.length < LENGTH) {
    hash = fnv(hash, seed);
    id += ALPHABET[(hash >>> 8) % ALPHABET.length];
  }
  return id;
}
