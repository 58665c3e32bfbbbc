/** Parses a chunk into sections: lines that are read and written together, with the conversations on them. */

import { locationsIn, messageIn, messagesIn, parsePath } from '../detect/locate.js';
import { openHistory } from '../detect/open.js';
import type { Origins } from '../json/patch.js';
import { type Parsed, Splicer } from '../json/splice.js';
import { textOf } from '../json/text.js';
import { type Path, pointerOf, valueAt } from '../json/value.js';
import type { ReadOptions } from '../model/context.js';
import type { HistoryLocation } from '../model/format.js';
import type { Locator, Position, Revision } from '../model/revision.js';
import { binarySearchMax, gather, groupBy, lazy } from '../util/collections.js';
import { InputError, UnclearInput } from '../util/errors.js';
import { type ArrayEntry, entriesOfSlice } from './arrays.js';
import type { Chunk } from './chunks.js';
import { COSTS, refuseUnlessFits } from './heap.js';
import { layoutOf, noConversationIn } from './layout.js';
import { type FileFault, isSound, type Line, linesOf, valuesOf } from './lines.js';

export interface FileOptions extends ReadOptions {
  /** The key that tells interleaved conversations apart, in a file with one message per line. */
  groupBy?: string;
  /** Set if the result will replace the file. */
  inPlace?: boolean;
}

export interface Section {
  file: string;
  lines: readonly Line[];
  conversations: Conversation[];
  faults: FileFault[];
  origins: Origins;
  /** For an entry of a large array, the comma and the space before it. */
  separator?: Uint8Array;
  /** Set for the last entry of a large array. */
  isLast?: boolean;
}

export class Conversation {
  constructor(
    readonly revision: Revision,
    readonly place: HistoryLocation,
    /** The one record that holds it, or else the records that are its messages. */
    readonly source: { record: Parsed } | { records: readonly Parsed[]; group?: { path: Path; value: unknown } },
    private readonly findLine: () => number,
  ) {}

  /** The line on which it starts. In a pretty-printed document that takes a search, so it is found only when asked for. */
  get line(): number {
    return this.findLine();
  }
}

interface Located {
  record: Parsed;
  line: Line;
}

/** `exact` keeps integers that a double would round, for commands that count or write content. */
export function* parseChunk(chunk: Chunk, options: FileOptions, exact: boolean): Generator<Section> {
  const { bytes, array } = chunk;
  refuseUnlessFits(bytes, COSTS.holding, chunk.firstLine);
  if (array) {
    const reader = new SectionReader(chunk.file, options, chunk.layout === 'document');
    for (const entry of entriesOfSlice(chunk, array, exact)) yield reader.ofEntry(entry);
    return;
  }
  const values = chunk.layout === 'document' ? valuesOf(bytes, exact, chunk.firstLine) : undefined;
  const layout = values ? layoutOf(values, options.path) : chunk.layout;
  const lines = values ?? linesOf(bytes, chunk.firstLine, exact);
  if (!layout) throw noConversationIn(lines, options.path);
  const reader = new SectionReader(chunk.file, options, values !== undefined);
  if (layout === 'messages') yield reader.ofMessages([...lines]);
  else for (const line of lines) yield reader.ofConversations(line);
}

class SectionReader {
  constructor(
    private readonly file: string,
    private readonly options: FileOptions,
    private readonly multiline: boolean,
  ) {}

  ofEntry({ index, separator, isLast, value }: ArrayEntry): Section {
    const section = this.ofConversations(value, [index]);
    for (const fault of section.faults) if (fault.rule === 'no-conversation') fault.message = emptyEntry(index);
    section.separator = separator;
    section.isLast = isLast;
    return section;
  }

  /** `prefix` leads to the record, where that is an entry of an array. */
  ofConversations(line: Line, prefix: Path = []): Section {
    const section = this.blank([line]);
    for (const record of line.records) {
      const position = this.positionsIn({ record, line }, prefix);
      if (Array.isArray(record.value)) this.refuseInterleaved(record.value, line.number);
      this.read(section, line.number, record.value, { record }, (place) =>
        place.encode && !place.keepsPaths ? () => position(place.path) : (path) => position([...place.path, ...path]),
      );
    }
    return section;
  }

  ofMessages(lines: readonly Line[]): Section {
    const section = this.blank(lines);
    // A sound line is its own record, so a long file usually needs no second list.
    const all: readonly Parsed[] = lines.every(isSound) ? lines : gather(lines, (line) => line.records);
    const lineOf = lineFinder(lines);
    const path = this.groupPathIn(all.map(({ value }) => value));
    const keyOf = ({ value }: Parsed): unknown => path && valueAt(value, path);
    if (path && all.every((record) => keyOf(record) === undefined)) {
      throw new UnclearInput(`no record has the key ${path.join('.')}, which --group-by names`);
    }
    const groups = path
      ? groupBy(all, (record) => textOf(keyOf(record))).values()
      : [all].filter(({ length }) => length);
    for (const records of groups) {
      const first = records[0] as Parsed;
      const source = { records, group: path && { path, value: keyOf(first) } };
      const locate: Locator = ([slot, ...path]) => {
        const record = records[Number(slot)] ?? first;
        return this.positionsIn({ record, line: lineOf(record) })(path);
      };
      const list = records.map(({ value }) => value);
      this.read(section, lineOf(first).number, list, source, () => locate);
    }
    return section;
  }

  /** Telemetry writes flat keys with dots in them, such as `session.id`. */
  private groupPathIn(records: readonly unknown[]): Path | undefined {
    const { groupBy: key } = this.options;
    return key !== undefined && records.some((record) => valueAt(record, [key]) !== undefined) ? [key] : parsePath(key);
  }

  /** Refuses an array of interleaved conversations. Read as one, they would give findings that mean nothing. */
  private refuseInterleaved(list: readonly unknown[], line: number): void {
    const path = this.groupPathIn(list);
    if (!path || !messageIn(list[0], parsePath(this.options.path))) return;
    if (new Set(list.map((entry) => textOf(valueAt(entry, path)))).size < 2) return;
    throw new InputError("--group-by needs a message on each line: pipe the array through jq -c '.[]'", line);
  }

  private blank(lines: readonly Line[]): Section {
    const faults = gather(lines, (line) => line.faults);
    return { file: this.file, lines, conversations: [], faults, origins: new Map() };
  }

  private read(
    section: Section,
    line: number,
    value: unknown,
    source: Conversation['source'],
    locatorFor: (place: HistoryLocation) => Locator,
  ): void {
    const { options } = this;
    try {
      const places =
        'record' in source ? locationsIn(value, options.path) : messagesIn(value as unknown[], options.path);
      for (const message of 'record' in source || places.length === 0 ? emptyPartsOf(value, places) : []) {
        section.faults.push({ rule: 'no-conversation', line, message });
      }
      const conversations = places.map((place) => {
        if (options.inPlace) place.ref.inPlace = true;
        const revision = openHistory(place, options, locatorFor(place), section.origins);
        const lineOf = (): number => (this.multiline ? (revision.positionOf(undefined).line ?? line) : line);
        return new Conversation(revision, place, source, lineOf);
      });
      for (const conversation of conversations) section.conversations.push(conversation);
    } catch (error) {
      if (!(error instanceof UnclearInput)) throw error;
      section.faults.push({ rule: 'unclear-format', line, message: error.message });
    }
  }

  /** In a pretty-printed document, the line is that of the very thing that the path names. */
  private positionsIn({ record, line }: Located, prefix: Path = []): (path: Path) => Position {
    const { file } = this;
    if (!this.multiline) return (path) => ({ file, line: line.number, path: pointerOf([...prefix, ...path]) });
    const finder = lazy(() => {
      const text = record.text();
      return {
        splicer: new Splicer([{ value: record.value, text: () => text }], new Map()),
        breaks: lineBreaksIn(text),
      };
    });
    return (path) => {
      const { splicer, breaks } = finder();
      const offset = splicer.offsetOf(record.value, path);
      return {
        file,
        line: line.number + binarySearchMax(breaks.length, (count) => (breaks[count - 1] ?? -1) < offset),
        path: pointerOf([...prefix, ...path]),
      };
    };
  }
}

/** Returns a function that gives the line of a record. A sound line is its own record, so only the others are listed. */
function lineFinder(lines: readonly Line[]): (record: Parsed) => Line {
  const others = new Map<object, Line>();
  for (const line of lines) if (!isSound(line)) for (const record of line.records) others.set(record, line);
  return (record) => others.get(record) ?? (record as Parsed & Line);
}

const emptyEntry = (index: number): string => `entry ${index} of the array holds no conversation`;

/** Describes the parts of a record in which no conversation was found: the whole of it, or entries of an array of them. */
function emptyPartsOf(record: unknown, places: readonly HistoryLocation[]): string[] {
  if (places.length === 0) return ['the record holds no conversation'];
  if (!Array.isArray(record) || places[0]?.path.length === 0) return [];
  // In a trace, most spans have no history of their own, or repeat another's.
  const format = places[0]?.format;
  if (format?.kind === 'messages' && format.distinct) return [];
  const read = new Set(places.map(({ path }) => path[0]));
  return record.flatMap((_, index) => (read.has(index) ? [] : emptyEntry(index)));
}

function lineBreaksIn(text: string): number[] {
  return Array.from(text.matchAll(/\n/g), ({ index }) => index);
}
