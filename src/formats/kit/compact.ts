/** Keeps messages small. In a long history of short messages, they take several times the memory of their text. */

import type { JsonObject, Key, Path } from '../../json/value.js';
import type { HistoryRef, Message, Part, Role, Unread } from '../../model/transcript.js';
import { getOrCreate } from '../../util/collections.js';

/** In a history of up to this many entries, compacting would cost more time than its memory is worth. */
export const LONG_HISTORY = 1000;

/** A message that is an entry of its history's list. Its path is seldom wanted, so it is not stored. */
export class ListedMessage implements Message {
  parts: Part[] = [];
  name: string | undefined = undefined;
  injected: boolean | undefined = undefined;
  unread: Unread[] | undefined = undefined;

  constructor(
    public index: number,
    public role: Role,
    public raw: JsonObject,
    private readonly history: HistoryRef,
    private readonly slot: number,
  ) {}

  get path(): Path {
    const { list, inner } = this.history;
    if (inner.length > 0 || list.length > 1) return [...list, this.slot, ...inner];
    return list.length === 0 ? [this.slot] : [list[0] as Key, this.slot];
  }
}

interface PathNode {
  path: Path;
  children: Map<Key, PathNode>;
}

/** Returns a function that frees the spare room in a message's lists, and makes equal paths one. It changes no value. */
export function compactor(): (message: Message) => void {
  const root: PathNode = { path: [], children: new Map() };
  const childOf = ({ path, children }: PathNode, key: Key): PathNode =>
    getOrCreate(children, key, () => ({ path: path.concat(key), children: new Map() }));
  const shared = (path: Path): Path =>
    path.length > 0 && path.every(isCommon) ? path.reduce(childOf, root).path : path;
  const compactPart = <P extends Part>(part: P): P => {
    part.path = shared(part.path);
    if (part.kind === 'call' && part.inputPath) part.inputPath = shared(part.inputPath);
    else if (part.kind === 'result') part.content = part.content.map(compactPart);
    return part;
  };
  return (message) => {
    message.parts = message.parts.map(compactPart);
  };
}

/** A high index occurs in few messages, so sharing its path would cost more than it saves. */
const isCommon = (key: Key): boolean => typeof key === 'string' || key < 32;
