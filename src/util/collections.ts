/** A `Map` or a `WeakMap`. */
interface Store<K, V> {
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** Adds an item to the list that a map holds under a key. */
export function append<K, T>(lists: Map<K, T[]>, key: K, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/**
 * Returns the list with one more item. `push` reserves room for 16 more, which triples the size of the many lists that
 * stay short, so those are copied. A list of under two items is never changed, and may therefore be shared.
 */
export function withItem<T>(list: readonly T[], item: T): readonly T[] {
  if (list.length < 2) return list.length === 0 ? [item] : [list[0] as T, item];
  (list as T[]).push(item);
  return list;
}

/** Returns the value that a map holds under a key. If there is none yet, it makes one and stores it. */
export function getOrCreate<K, V>(map: Store<K, V>, key: K, make: (key: K) => NoInfer<V>): V {
  let value = map.get(key);
  if (value === undefined) {
    value = make(key);
    map.set(key, value);
  }
  return value;
}

/** Groups items by key, leaving out those that have none. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K | undefined): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key !== undefined) append(groups, key, item);
  }
  return groups;
}

/** Does what `flatMap` does with lists, which V8 takes several times as long over. */
export function gather<T, U>(items: readonly T[], listOf: (item: T) => readonly U[]): U[] {
  const all: U[] = [];
  for (const item of items) for (const each of listOf(item)) all.push(each);
  return all;
}

export function sum<T>(items: Iterable<T>, amountOf: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += amountOf(item);
  return total;
}

/** Computes a value when it is first asked for. */
export function lazy<T>(compute: () => T): () => T {
  let cell: { value: T } | undefined;
  return () => {
    cell ??= { value: compute() };
    return cell.value;
  };
}

export function increase<K>(counts: Map<K, number>, key: K, amount = 1): void {
  counts.set(key, (counts.get(key) ?? 0) + amount);
}

/** Returns the largest number up to `limit` for which `holds` is true, or 0. It tries small numbers first, as they cost least. */
export function binarySearchMax(limit: number, holds: (value: number) => boolean): number {
  let low = 0;
  let high = Math.min(limit, 64);
  while (high < limit && holds(high)) [low, high] = [high, Math.min(limit, high * 2)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (holds(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
