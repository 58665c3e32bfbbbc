/** Writes a patched value as text, taking everything that no change touched from the original text. */
import { lazy } from '../util/collections.js';
import { type Origins, originOf } from './patch.js';
import { type Child, childrenOf } from './scan.js';
import { stringify } from './text.js';
import { isContainer, type JsonObject, type Path } from './value.js';

/** Where a container lies in the original text. Its children are scanned when they are first needed. */
interface SourceText {
  text: string;
  start: number;
  end: number;
  children: Child[] | undefined;
  /** Set once the source text of each child has been noted. */
  opened: boolean;
}

/** A parsed value, and a way to get its text back; the text is the value alone, with any spaces around it. */
export interface Parsed {
  value: unknown;
  text(): string;
}

export class Splicer {
  private readonly sources = new Map<object, SourceText>();
  private readonly roots = new Map<unknown, Parsed>();
  private parents?: Map<object, object>;

  /** Several roots share one splicer where a block can move from one line to another. */
  constructor(
    roots: readonly Parsed[],
    private readonly origins: Origins,
  ) {
    for (const root of roots) this.roots.set(root.value, root);
  }

  /** The text of the root that a value is or descends from. */
  rootTextOf(value: unknown): string | undefined {
    const root = originOf(value, this.origins);
    return this.roots.has(root) && isContainer(root) ? this.sourceOf(root)?.text : this.roots.get(root)?.text();
  }

  print(value: unknown): string {
    if (!isContainer(value)) return stringify(value);
    const origin = this.origins.get(value);
    const source = this.sourceOf(origin ?? value);
    if (!source) return this.printNew(value);
    if (!origin) return source.text.slice(source.start, source.end);
    return Array.isArray(value)
      ? this.printElements(value, origin as unknown[], source)
      : this.printMembers(value, origin as JsonObject, source);
  }

  /** How far into its root's text a path leads. */
  offsetOf(root: unknown, path: Path): number {
    let value = root;
    let offset = 0;
    for (const key of path) {
      const source = isContainer(value) ? this.sourceOf(value) : undefined;
      if (!source) break;
      const children = this.open(value as object, source);
      const child = typeof key === 'number' ? children[key] : children.findLast((each) => each.key === key);
      if (!child) break;
      offset = child.start;
      value = (value as JsonObject)[key];
    }
    return offset;
  }

  private printNew(value: JsonObject | unknown[]): string {
    if (Array.isArray(value)) return `[${value.map((element) => this.print(element)).join(',')}]`;
    const members = Object.entries(value).filter(([, child]) => child !== undefined);
    return `{${members.map(([key, child]) => `${stringify(key)}:${this.print(child)}`).join(',')}}`;
  }

  private printElements(array: unknown[], origin: unknown[], source: SourceText): string {
    const enclosure = new Enclosure(source);
    const places = lazy(() => {
      const found = new Map<unknown, number>();
      for (let index = 0; index < origin.length; index++) found.set(origin[index], index);
      return found;
    });
    let next = 0;
    array.forEach((element, index) => {
      const original = originOf(element, this.origins);
      const guess = isContainer(element) ? next : index;
      const from = Object.is(origin[guess], original) ? guess : places().get(original);
      const child = from === undefined ? undefined : childrenIn(source)[from];
      if (from !== undefined) next = from + 1;
      if (from !== undefined && Object.is(original, element)) enclosure.keep(from);
      else {
        if (child) this.note(original, source, child);
        enclosure.add(this.print(element), from);
      }
    });
    return enclosure.close();
  }

  private printMembers(object: JsonObject, origin: JsonObject, source: SourceText): string {
    const enclosure = new Enclosure(source);
    this.open(origin, source).forEach(({ key = '', start, valueStart }, from) => {
      if (!Object.hasOwn(object, key)) return;
      if (Object.is(object[key], origin[key])) enclosure.keep(from);
      else enclosure.add(source.text.slice(start, valueStart) + this.print(object[key]), from);
    });
    for (const [key, child] of Object.entries(object)) {
      if (!Object.hasOwn(origin, key)) enclosure.add(`${stringify(key)}:${this.print(child)}`);
    }
    return enclosure.close();
  }

  private sourceOf(container: object): SourceText | undefined {
    const known = this.sources.get(container);
    if (known) return known;
    const root = this.roots.get(container);
    if (root) {
      const text = root.text();
      const start = text.search(/[[{]/);
      this.sources.set(container, { text, start, end: text.trimEnd().length, children: undefined, opened: false });
    } else {
      // The container was moved here from elsewhere, or is new.
      this.parents ??= parentsIn(this.roots.keys());
      const parent = this.parents.get(container);
      const source = parent && this.sourceOf(parent);
      if (source) this.open(parent, source);
    }
    return this.sources.get(container);
  }

  private open(container: object, source: SourceText): Child[] {
    const children = childrenIn(source);
    if (source.opened) return children;
    source.opened = true;
    children.forEach((child, index) => {
      this.note((container as JsonObject)[child.key ?? index], source, child);
    });
    return children;
  }

  private note(value: unknown, { text }: SourceText, { valueStart, end, elements }: Child): void {
    if (isContainer(value))
      this.sources.set(value, { text, start: valueStart, end, children: elements, opened: false });
  }
}

function childrenIn(source: SourceText): Child[] {
  source.children ??= childrenOf(source.text, source.start);
  return source.children;
}

/**
 * Puts the original brackets, commas and spacing around members. It concatenates, which copies nothing until the text
 * is used, and takes a run of untouched members as one slice.
 */
class Enclosure {
  private text = '';
  private count = 0;
  /** The run of original children that has yet to be added to the text. */
  private run?: { start: number; last: number };

  constructor(private readonly source: SourceText) {}

  /** Adds one of the original children as it is. */
  keep(index: number): void {
    if (this.run?.last === index - 1) this.run.last = index;
    else {
      this.add('', index);
      this.run = { start: (childrenIn(this.source)[index] as Child).start, last: index };
    }
  }

  /** `from` is the member's index among the original children. */
  add(member: string, from = 0): void {
    this.endRun();
    if (this.count++ > 0) this.text += this.gapBefore(from) ?? this.gapBefore(1) ?? `,${this.opening().slice(1)}`;
    this.text += member;
  }

  close(): string {
    const { text, start, end } = this.source;
    const last = childrenIn(this.source).at(-1);
    this.endRun();
    if (!last || this.count === 0) return text.charAt(start) + this.text + text.charAt(end - 1);
    return this.opening() + this.text + text.slice(last.end, end);
  }

  private endRun(): void {
    if (this.run) this.text += this.source.text.slice(this.run.start, childrenIn(this.source)[this.run.last]?.end);
    this.run = undefined;
  }

  private opening(): string {
    const { text, start } = this.source;
    return text.slice(start, childrenIn(this.source)[0]?.start ?? start + 1);
  }

  private gapBefore(index: number): string | undefined {
    const children = childrenIn(this.source);
    const [previous, child] = [index > 0 ? children[index - 1] : undefined, children[index]];
    return previous && child && this.source.text.slice(previous.end, child.start);
  }
}

function parentsIn(roots: Iterable<unknown>): Map<object, object> {
  const parents = new Map<object, object>();
  const pending = [...roots].filter(isContainer);
  for (let parent = pending.pop(); parent; parent = pending.pop()) {
    for (const child of Object.values(parent)) {
      if (!isContainer(child)) continue;
      parents.set(child, parent);
      pending.push(child);
    }
  }
  return parents;
}
