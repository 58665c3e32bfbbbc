/** Follows the parts of a conversation through its edits, so that each knows which parts of the input it holds. */

import { type Origins, originOf } from '../json/patch.js';
import { isContainer, type JsonObject } from '../json/value.js';
import { append, groupBy } from '../util/collections.js';
import type { Addition, Tracer } from './apply.js';
import { type Edit, isPart, messageOf } from './edits.js';
import type { Placed } from './format.js';
import { allMessages, type Message, type Part, type PartKind, type Transcript } from './transcript.js';

/** A part, or a message that has none. */
export type Piece = Part | Message;

export const piecesOf = (message: Message): Piece[] => (message.parts.length > 0 ? message.parts : [message]);

/** Where the pieces of one revision come from. They are known by their places, since a revision may be read again. */
export class Lineage {
  /** `sources` has a row for the preamble, and then one for each message. */
  constructor(private readonly sources: readonly (readonly Piece[])[][]) {}

  static of(input: Transcript): Lineage {
    return new Lineage(tableOf(input, (piece) => [piece]));
  }

  /** The pieces of the input that this one holds: none if it is new, and several if they were joined. */
  sourcesOf(piece: Piece): readonly Piece[] {
    const message = messageOf(piece);
    return this.sources[message.index + 1]?.[isPart(piece) ? message.parts.indexOf(piece) : 0] ?? [];
  }

  /** The pieces of the input of which something is left. */
  survivors(): Set<Piece> {
    return new Set(this.sources.flat(2));
  }

  /** Returns what follows these edits as they are applied to the revision's transcript. */
  tracerFor(transcript: Transcript, edits: readonly Edit[], origins: Origins): StepTracer {
    return new StepTracer(this, transcript, edits, origins);
  }
}

function tableOf({ preamble, messages }: Transcript, sourcesOf: (piece: Piece) => Piece[]): Piece[][][] {
  return [preamble, ...messages].map((message) => (message ? piecesOf(message).map(sourcesOf) : []));
}

/** A piece that the edited conversation is expected to have. */
interface Slot {
  kind: PartKind | undefined;
  /** What it was before the edits. A new one has none. */
  raw?: unknown;
  /** The pieces before the edits that it holds. */
  holds: readonly Piece[];
}

const kindOf = (piece: Piece): PartKind | undefined => (isPart(piece) ? piece.kind : undefined);
const slotOf = (piece: Piece): Slot => ({ kind: kindOf(piece), raw: piece.raw, holds: [piece] });

function slotsOf(addition: Addition): Slot[] {
  if (!('op' in addition)) return addition.map(({ moved }) => (moved ? slotOf(moved) : { kind: 'result', holds: [] }));
  const holds = addition.carries ?? [];
  return addition.content.flatMap((item): Slot | [] => {
    if (typeof item === 'string') return { kind: 'text', holds };
    // A block that is carried over is known by its identity.
    return item.kind || !isContainer(item.raw) ? { kind: item.kind ?? 'text', holds } : [];
  });
}

/**
 * Learns from the applier what each message should hold after one step, and matches that to what is then read. Text is
 * never compared, since two parts may have the same and an edit may change it.
 */
class StepTracer implements Tracer {
  private sequence: readonly Placed[];
  private dropped: ReadonlySet<Part> = new Set();
  private readonly before = new Map<Piece, Slot[]>();
  private readonly after = new Map<Piece, Slot[]>();
  private readonly written = new Map<unknown, Slot[]>();
  /** The messages whose content an edit sets anew. The preamble is under `undefined`. */
  private readonly refilled = new Map<Message | undefined, Slot[]>();
  private readonly replaced = new Map<Piece, Slot>();
  /** For each piece after the edits, the pieces before them that it holds. */
  private readonly held = new Map<Piece, readonly Piece[]>();

  constructor(
    private readonly lineage: Lineage,
    private readonly transcript: Transcript,
    edits: readonly Edit[],
    private readonly origins: Origins,
  ) {
    this.sequence = transcript.messages.map((source) => ({ raw: source.raw, source }));
    for (const { op, target, carries } of edits) {
      if (op === 'set' && carries) this.refilled.set(target && messageOf(target), carries.map(slotOf));
      if (op === 'replace' && carries) this.replaced.set(target, { ...slotOf(target), holds: carries });
    }
  }

  inserted(neighbour: Part, offset: 0 | 1, addition: Addition): void {
    for (const slot of slotsOf(addition)) append(offset === 0 ? this.before : this.after, neighbour, slot);
  }

  wrote(message: JsonObject, addition: Addition): void {
    this.written.set(message, slotsOf(addition));
  }

  placed(sequence: readonly Placed[], dropped: ReadonlySet<Part>): void {
    this.sequence = sequence;
    this.dropped = dropped;
  }

  /** The lineage of the transcript that the step has led to. */
  lineageOf(edited: Transcript): Lineage {
    const groups = this.groupsIn(edited);
    const staying = new Set(groups.flatMap(({ slots }) => slots.flatMap(({ raw, holds }) => (raw ? holds : []))));
    const pieces = allMessages(this.transcript).flatMap(piecesOf);
    const leaving = this.byIdentity(pieces.filter((piece) => !staying.has(piece)).map(slotOf));
    for (const group of groups) this.match(group, leaving);
    const sourcesOf = (piece: Piece): Piece[] => [
      ...new Set(this.held.get(piece)?.flatMap((earlier) => this.lineage.sourcesOf(earlier))),
    ];
    return new Lineage(tableOf(edited, sourcesOf));
  }

  private slotsIn({ raw, source }: Placed): Slot[] {
    if (!source) return this.written.get(raw) ?? [];
    return (
      this.refilled.get(source) ??
      piecesOf(source).flatMap((piece) => [
        ...(this.before.get(piece) ?? []),
        ...(isPart(piece) && this.dropped.has(piece) ? [] : [this.replaced.get(piece) ?? slotOf(piece)]),
        ...(this.after.get(piece) ?? []),
      ])
    );
  }

  /**
   * Pairs each message with the one that was placed for it. A format may store a message as another object, or as
   * several, so those that are not found again form one group with their unknown neighbours.
   */
  private groupsIn({ preamble, messages }: Transcript): Group[] {
    const waiting = groupBy(this.sequence, ({ raw }) => originOf(raw, this.origins));
    const found = messages.map(({ raw }) => waiting.get(originOf(raw, this.origins))?.shift());
    const earlier = this.transcript.preamble;
    const opening = this.refilled.get(undefined) ?? (earlier ? piecesOf(earlier).map(slotOf) : []);
    const groups: Group[] = [{ slots: opening, pieces: preamble ? piecesOf(preamble) : [] }];
    const gaps = new Map<Placed | undefined, Group>();
    const gapAfter = (placed: Placed | undefined): Group => {
      if (!gaps.has(placed)) gaps.set(placed, { slots: [], pieces: [] });
      return gaps.get(placed) as Group;
    };

    let last: Placed | undefined;
    for (const [index, message] of messages.entries()) {
      const placed = found[index];
      if (placed) groups.push({ slots: this.slotsIn(placed), pieces: piecesOf(message) });
      else for (const piece of piecesOf(message)) gapAfter(last).pieces.push(piece);
      last = placed ?? last;
    }
    const isFound = new Set(found);
    last = undefined;
    for (const placed of this.sequence) {
      if (isFound.has(placed)) last = placed;
      else for (const slot of this.slotsIn(placed)) gapAfter(last).slots.push(slot);
    }
    // A session's reader may put a new record elsewhere, as its client does with one that lies within a reply.
    const lone = [...gaps.values()].filter(({ slots, pieces }) => slots.length === 0 || pieces.length === 0);
    const strays = {
      slots: lone.flatMap(({ slots }) => slots.filter(({ raw }) => raw === undefined)),
      pieces: lone.flatMap(({ pieces }) => pieces),
    };
    const whole = [...gaps.values()].filter(({ slots, pieces }) => slots.length > 0 && pieces.length > 0);
    return [...groups, ...whole, strays];
  }

  /** A block is known by its identity, even in another message. The rest are known by their kind and order. */
  private match({ slots, pieces }: Group, leaving: Map<unknown, Slot[]>): void {
    const own = this.byIdentity(slots);
    const open = new Set(slots);
    const unknown = (): Piece[] => pieces.filter((piece) => !this.held.has(piece));
    for (const piece of pieces) {
      const origin = originOf(piece.raw, this.origins);
      const slot = takeOfKind(own.get(origin), piece) ?? takeOfKind(leaving.get(origin), piece);
      if (!slot) continue;
      this.held.set(piece, slot.holds);
      open.delete(slot);
    }
    const slotsByKind = groupBy([...open], ({ kind }) => kind);
    for (const [kind, ofKind] of groupBy(unknown(), kindOf)) {
      const expected = slotsByKind.get(kind);
      if (expected) this.matchInOrder({ slots: expected, pieces: ofKind });
      slotsByKind.delete(kind);
    }
    // What a text is taken for may depend on its neighbours, as a result without tags does.
    this.matchInOrder({ slots: [...slotsByKind.values()].flat(), pieces: unknown() });
  }

  /** If the counts differ, pieces were joined or split, and each may hold any of them. */
  private matchInOrder({ slots, pieces }: Group): void {
    const all = slots.flatMap(({ holds }) => holds);
    for (const [index, piece] of pieces.entries())
      this.held.set(piece, slots.length === pieces.length ? (slots[index] as Slot).holds : all);
  }

  private byIdentity(slots: readonly Slot[]): Map<unknown, Slot[]> {
    const blocks = slots.filter(({ raw }) => isContainer(raw));
    return groupBy(blocks, ({ raw }) => originOf(raw, this.origins));
  }
}

/** What was expected in one stretch of the conversation, and what was read there. */
interface Group {
  slots: Slot[];
  pieces: Piece[];
}

/** A call and its result may be one block, so identity alone does not tell them apart. */
function takeOfKind(slots: Slot[] | undefined, piece: Piece): Slot | undefined {
  const index = slots?.findIndex(({ kind }) => kind === kindOf(piece)) ?? -1;
  return index < 0 ? undefined : slots?.splice(index, 1)[0];
}
