/** Histories and tool lists that are stored as JSON text in a string, as tables store them. They stay strings. */

import { type Change, type Origins, patch, remove, set } from '../json/patch.js';
import { isDeeperThan } from '../json/scan.js';
import { Splicer } from '../json/splice.js';
import { MAX_NESTING, parseExact } from '../json/text.js';
import { asObject, isContainer, type Key, type Path } from '../json/value.js';
import type { HistoryLocation } from '../model/format.js';
import { MESSAGE_FORMATS } from './detect.js';

const TOOL_KEYS = [...new Set(['tools', ...MESSAGE_FORMATS.flatMap(({ body }) => body.toolKeys ?? [])])];

export interface Embedded {
  text: string;
  value: unknown;
}

/** The array or object that a string holds as JSON, if it holds one. */
export function embeddedIn(text: unknown): Embedded | undefined {
  if (typeof text !== 'string' || !/^\s*[[{]/.test(text) || isDeeperThan(text, MAX_NESTING)) return undefined;
  const value = parseExact(text);
  return isContainer(value) ? { text, value } : undefined;
}

/** The changes that put an edited root back into its record. */
export function changesFor(place: HistoryLocation, root: unknown, origins: Origins): Change[] {
  return place.encode?.(root, origins) ?? [set(place.path, root)];
}

/** Shows the adapters a body whose tool lists, and whose `history` if one is given, are decoded. */
export function withFieldsDecoded(place: HistoryLocation, history?: Embedded): HistoryLocation {
  const body = asObject(place.ref.root);
  if (!history && TOOL_KEYS.every((key) => typeof body[key] !== 'string')) return place;
  const decoded = new Map<Key, Embedded | undefined>(TOOL_KEYS.map((key) => [key, embeddedIn(body[key])]));
  if (history) decoded.set(String(place.ref.list[0]), history);
  const view = Object.fromEntries(Object.entries(body).map(([key, value]) => [key, decoded.get(key)?.value ?? value]));
  return {
    path: place.path,
    ref: { ...place.ref, root: view },
    keepsPaths: true,
    encode(root, origins) {
      const edited = asObject(root);
      return Object.keys({ ...view, ...edited }).flatMap((key) => {
        const [path, embedded] = [[...this.path, key], decoded.get(key)];
        if (!Object.hasOwn(edited, key)) return remove(path);
        if (edited[key] === view[key]) return [];
        return set(path, embedded ? reprint(embedded, edited[key], origins) : edited[key]);
      });
    },
  };
}

/** A history that was found `inside` a whole body, which the string at `path` holds. */
export function placeInString(path: Path, embedded: Embedded, inside: HistoryLocation): HistoryLocation {
  return {
    ...inside,
    path: [...path, ...inside.path],
    keepsPaths: inside.keepsPaths ?? !inside.encode,
    encode(root, origins) {
      const edited = patch(embedded.value, changesFor(inside, root, origins), origins);
      return [set(this.path.slice(0, this.path.length - inside.path.length), reprint(embedded, edited, origins))];
    },
  };
}

/** Inside the string too, what no edit touched keeps its text. */
function reprint({ text, value }: Embedded, edited: unknown, origins: Origins): string {
  return new Splicer([{ value, text: () => text }], origins).print(edited);
}
