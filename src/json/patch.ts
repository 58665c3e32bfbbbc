/** Changes at JSON pointers, applied by copying only the containers on their paths. */
import { copyOf } from './foreign.js';
import { isContainer, type JsonObject, type Key, type Path, setOwn } from './value.js';

/** Every path names a place in the value as it was, so changes never shift one another. */
export type Change =
  | { op: 'set'; path: Path; value: unknown }
  | { op: 'remove'; path: Path }
  /** Inserts into an array, before the element that the path names. */
  | { op: 'insert'; path: Path; value: unknown };

/** For each copy, the container of the input that it descends from. It is how bytes and positions are found again. */
export type Origins = Map<object, object>;

export const set = (path: Path, value: unknown): Change => ({ op: 'set', path, value });
export const remove = (path: Path): Change => ({ op: 'remove', path });
export const insert = (path: Path, value: unknown): Change => ({ op: 'insert', path, value });

interface Node {
  children?: Map<Key, Node>;
  replacement?: { value: unknown };
  removed?: boolean;
  inserted?: unknown[];
}

export function patch<T>(root: T, changes: readonly Change[], origins: Origins): T {
  const tree: Node = {};
  for (const change of changes) {
    const node = change.path.reduce(childOf, tree);
    if (change.op === 'set') node.replacement = change;
    else if (change.op === 'remove') node.removed = true;
    else if (node.inserted) node.inserted.push(change.value);
    else node.inserted = [change.value];
  }
  return rebuild(root, tree, origins) as T;
}

export function originOf<T>(value: T, origins: Origins): T {
  return isContainer(value) ? ((origins.get(value) as T) ?? value) : value;
}

function childOf(node: Node, key: Key): Node {
  node.children ??= new Map();
  let child = node.children.get(key);
  if (!child) {
    child = {};
    node.children.set(key, child);
  }
  return child;
}

function rebuild(current: unknown, node: Node, origins: Origins): unknown {
  const value = node.replacement ? node.replacement.value : current;
  if (!node.children) return value;
  if (!isContainer(value)) return rebuildObject({}, node.children, origins);
  const copy = Array.isArray(value)
    ? rebuildArray(value, node.children, origins)
    : rebuildObject(value, node.children, origins);
  origins.set(copy, originOf(value, origins));
  return copy;
}

function rebuildArray(array: unknown[], children: Map<Key, Node>, origins: Origins): unknown[] {
  const copy: unknown[] = [];
  for (let index = 0; index <= array.length; index++) {
    const node = children.get(index);
    if (node?.inserted) for (const value of node.inserted) copy.push(value);
    if (index < array.length && !node?.removed) copy.push(node ? rebuild(array[index], node, origins) : array[index]);
  }
  return copy;
}

function rebuildObject(object: JsonObject, children: Map<Key, Node>, origins: Origins): JsonObject {
  const copy = copyOf(object, children);
  for (const [key, node] of children) {
    if (node.removed) delete copy[key];
    else setOwn(copy, String(key), rebuild(Object.hasOwn(copy, key) ? copy[key] : undefined, node, origins));
  }
  return copy;
}
