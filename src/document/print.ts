/** Writes a section back. A line that nothing touched keeps its bytes, and so does the rest of one that was edited. */
import { storeHistory } from '../detect/open.js';
import { type Change, type Origins, originOf, patch, remove, set } from '../json/patch.js';
import { type Parsed, Splicer } from '../json/splice.js';
import { isObject } from '../json/value.js';
import type { Revision } from '../model/revision.js';
import { append, gather, lazy, withItem } from '../util/collections.js';
import { BOM, codec, LF } from './bytes.js';
import type { Line } from './lines.js';
import type { Conversation, Section } from './sections.js';

/** What became of each conversation: a revision, or `undefined` if it is not to be written. */
export type Revisions = ReadonlyMap<Conversation, Revision | undefined>;

export interface Printed {
  output: Uint8Array[];
  /** The original bytes of what could not be written. */
  rejects: Uint8Array[];
}

const NONE: readonly unknown[] = [];

/** The values that take each record's place: none if it is dropped, several if new ones follow it. */
class Successors {
  /** A record that is listed with `undefined` stays as it is. */
  readonly listed = new Map<Parsed, readonly unknown[] | undefined>();
  /** Packing drops nearly all of a long file, and a list of those records would take much memory. */
  dropsUnlisted = false;

  /** Returns `undefined` for a record that stays as it is. */
  of(record: Parsed): readonly unknown[] | undefined {
    return this.dropsUnlisted && !this.listed.has(record) ? NONE : this.listed.get(record);
  }
}

/** Says which faults of the file itself are put right. */
type Mends = (rule: string, line: Line) => boolean;

export function printSection(section: Section, revisions: Revisions, mends: Mends): Printed {
  return printerFor(section, revisions, mends)();
}

/** Returns a function that prints the section. It holds no transcript, so a caller can let those go before it runs. */
export function printerFor(section: Section, revisions: Revisions, mends: Mends): () => Printed {
  const { successors, rejected } = successorsOf(section, revisions);
  const transcript = section.conversations[0]?.revision.transcript;
  const padToByteLength =
    transcript?.inPlace && transcript.format.kind === 'session' ? transcript.format.write?.padToByteLength : undefined;
  const printer = new Printer(section.lines, section.origins, { successors, rejected, mends, padToByteLength });
  return lazy(() => printer.print());
}

function successorsOf(section: Section, revisions: Revisions): { successors: Successors; rejected: Set<Parsed> } {
  const successors = new Successors();
  const rejected = new Set<Parsed>();
  const changes = new Map<Parsed, Change[]>();
  for (const [conversation, revision] of revisions) {
    const { source, place } = conversation;
    if (revision) {
      if ('records' in source) alignRecords(source, revision, successors, section.conversations.length === 1);
      else for (const change of storeHistory(place, revision)) append(changes, source.record, change);
      continue;
    }
    for (const record of 'records' in source ? source.records : [source.record]) {
      rejected.add(record);
      // One conversation can leave an array of them; any other takes its record with it.
      const entry = place.path.slice(0, place.path.findLastIndex((key) => typeof key === 'number') + 1);
      if (entry.length > 0 && (entry.length === 1 || revisions.size > 1)) append(changes, record, remove(entry));
      else successors.listed.set(record, NONE);
    }
  }
  for (const [record, list] of changes) {
    if (successors.of(record)) continue;
    const value = patch(record.value, list, section.origins);
    successors.listed.set(record, Array.isArray(value) && value.length === 0 ? [] : [value]);
  }
  return { successors, rejected };
}

/** Each record that stays keeps its line, among those of other conversations; what is new or moved follows it. */
function alignRecords(
  source: Extract<Conversation['source'], { records: unknown }>,
  revision: Revision,
  successors: Successors,
  isAlone: boolean,
): void {
  if (revision.transcript.root === revision.original.root) return;
  const { records, group } = source;
  const root = revision.transcript.root as unknown[];
  // The map has the records that stay, since those are few after packing.
  const slots = new Map<unknown, number | undefined>();
  for (const value of root) slots.set(originOf(value, revision.origins), undefined);
  records.forEach(({ value }, slot) => {
    if (slots.has(value)) slots.set(value, slot);
  });
  const values = records.map(() => NONE);
  let anchor = 0;
  for (let value of root) {
    const slot = isObject(value) ? slots.get(originOf(value, revision.origins)) : undefined;
    anchor = Math.max(anchor, slot ?? 0);
    if (slot === undefined && group?.value !== undefined)
      value = patch(value, [set(group.path, group.value)], revision.origins);
    values[anchor] = withItem(values[anchor] ?? NONE, value);
  }
  successors.dropsUnlisted = isAlone && !group && root.length < records.length / 2;
  records.forEach((record, slot) => {
    const list = values[slot] ?? NONE;
    const isSame = list.length === 1 && list[0] === record.value;
    if (successors.dropsUnlisted ? list.length > 0 : !isSame) successors.listed.set(record, isSame ? undefined : list);
  });
}

interface Plan {
  successors: Successors;
  /** The records of conversations that are not written. */
  rejected: Set<Parsed>;
  mends: Mends;
  padToByteLength: ((text: string, length: number) => string | Uint8Array) | undefined;
}

class Printer {
  private readonly output: Uint8Array[] = [];
  private splicer?: Splicer;
  /** The indent within the first record, if that spans lines. */
  private readonly indent = lazy(() => /\n([ \t]*)\S/.exec(this.lines[0]?.records[0]?.text().trim() ?? '')?.[1]);

  constructor(
    private readonly lines: readonly Line[],
    private readonly origins: Origins,
    private readonly plan: Plan,
  ) {}

  print(): Printed {
    const { successors, rejected, mends } = this.plan;
    const rejects: Uint8Array[] = [];
    for (const line of this.lines) {
      const { records, faults } = line;
      if (!records.some((record) => successors.of(record)) && !faults.some(({ rule }) => mends(rule, line))) {
        this.write(line.bytes);
        continue;
      }
      if (faults.some(({ lossy }) => lossy) || records.some((record) => rejected.has(record)))
        extend(rejects, line.bytes);
      for (const part of this.rewritten(line)) this.write(typeof part === 'string' ? codec.encode(part) : part);
    }
    const last = this.lines.at(-1);
    if (last && endsLine(last.bytes)) this.endLine();
    return { output: this.output, rejects };
  }

  private rewritten(line: Line): (string | Uint8Array)[] {
    const { successors, mends, padToByteLength } = this.plan;
    const { records, faults } = line;
    const texts = gather(records, (record) =>
      (successors.of(record) ?? [record.value]).map((value) => this.textOf(value, record)),
    );
    if (texts[0] && faults.some(({ rule }) => rule === 'byte-order-mark' && !mends(rule, line)))
      texts[0] = BOM + texts[0];
    return padToByteLength && faults.length > 0 ? [padToByteLength(texts.join(''), line.bytes.length)] : texts;
  }

  /** Prints a value as a line, with the space that surrounded the record it descends from. */
  private textOf(value: unknown, neighbour: Parsed): string {
    if (value === neighbour.value) return neighbour.text();
    this.splicer ??= new Splicer(
      gather(this.lines, ({ records }) => records),
      this.origins,
    );
    const text = this.splicer.rootTextOf(value);
    if (text === undefined) return this.spread(this.splicer.print(value)) + this.ending();
    return (
      text.slice(0, text.length - text.trimStart().length) +
      this.splicer.print(value) +
      text.slice(text.trimEnd().length)
    );
  }

  /**
   * Where records span lines, as `jq .` prints them, a new one must too. A file that opens with a whole record on one
   * line, or has two such lines early on, is read as JSON Lines.
   */
  private spread(record: string): string {
    const indent = this.indent();
    if (indent === undefined) return record;
    return [record[0], indent + record.slice(1, -1), record.at(-1)].join(this.ending());
  }

  private write(bytes: Uint8Array): void {
    this.endLine();
    extend(this.output, bytes);
  }

  /** Ends the last line of the output. A file's last line may lack an ending, and yet have another put after it. */
  private endLine(): void {
    const last = this.output.at(-1);
    if (last && !endsLine(last)) this.output.push(codec.encode(this.ending()));
  }

  private ending(): string {
    const [{ bytes }] = this.lines as [Line];
    return bytes.at(-2) === 0x0d ? '\r\n' : '\n';
  }
}

/** Adds bytes to a list of pieces. If they go on where the last piece ends, that piece grows, as each costs memory. */
function extend(pieces: Uint8Array[], bytes: Uint8Array): void {
  const last = pieces.at(-1);
  if (last && last.buffer === bytes.buffer && last.byteOffset + last.length === bytes.byteOffset)
    pieces[pieces.length - 1] = new Uint8Array(last.buffer, last.byteOffset, last.length + bytes.length);
  else pieces.push(bytes);
}

const endsLine = (bytes: Uint8Array): boolean => bytes.at(-1) === LF;
