/** Turns edits into changes to the JSON value, and asks the format's writer for whatever is new. */

import { type Change, insert, type Origins, originOf, patch, remove, set } from '../json/patch.js';
import { type JsonObject, type Path, valueAt } from '../json/value.js';
import { append } from '../util/collections.js';
import { type Edit, isPart, messageOf } from './edits.js';
import { type Placed, type Writer, writerOf } from './format.js';
import { type Exchange, isCounted, type Pairing, type Turn } from './pairing.js';
import type { Call, Message, Part, Result, Transcript } from './transcript.js';

/** A result on its way to its turn: a new one, or one that lies elsewhere. */
interface Arrival {
  raw: unknown;
  moved?: Result;
}

type Insertion = Extract<Edit, { op: 'insert' | 'insert-message' }>;

/** What is new at one place: the content of an edit, or results. */
export type Addition = Insertion | readonly Arrival[];

/** Is told where the edits put things. */
export interface Tracer {
  /** Blocks go before a part, or with an offset of 1 after it. */
  inserted(neighbour: Part, offset: 0 | 1, addition: Addition): void;
  wrote(message: JsonObject, addition: Addition): void;
  placed(sequence: readonly Placed[], dropped: ReadonlySet<Part>): void;
}

interface Paired {
  transcript: Transcript;
  pairing: Pairing;
}

/** The pairing is asked for only if a result has to be placed. */
export function applyEdits(revision: Paired, edits: readonly Edit[], origins: Origins, tracer?: Tracer): unknown {
  const { transcript } = revision;
  const write = writerOf(transcript);
  const applier = new EditApplier(transcript, revision, tracer);
  for (const edit of edits) applier.take(edit);
  const sequence = applier.sequence(origins);
  const { messages } = transcript;
  // Edits to the root name places in it as it was read, so nothing is stored unless a message has changed.
  const isAsRead =
    sequence.length === messages.length && sequence.every(({ raw }, index) => raw === messages[index]?.raw);
  const root = isAsRead ? transcript.root : (write.store ?? storeList)(transcript, sequence, origins);
  return patch(root, applier.rootChanges, origins);
}

/** The messages that these edits would remove, because they are dropped or all their parts leave. */
export function messagesRemovedBy(revision: Paired, edits: readonly Edit[]): Message[] {
  const applier = new EditApplier(revision.transcript, revision, undefined);
  for (const edit of edits) applier.take(edit);
  const staying = new Set(applier.sequence(new Map()).map(({ source }) => source));
  return revision.transcript.messages.filter((message) => !staying.has(message));
}

/** Puts edited messages back into the list they came from. Entries that are not messages stay where they are. */
export function storeList(transcript: Transcript, sequence: readonly Placed[], origins: Origins): unknown {
  const { root, list, inner, messages } = transcript;
  const slotOf = ({ path }: Message): number => Number(path[list.length]);
  const entries = valueAt(root, list);
  // A prompt that is given as one string lies in no list, and its `raw` is the whole body.
  if (!Array.isArray(entries)) return sequence.find(({ source }) => source)?.raw ?? root;
  const isMessage = new Uint8Array(entries.length);
  for (const message of messages) isMessage[slotOf(message)] = 1;
  const stored: unknown[] = [];
  let next = 0;
  const keepOthersBefore = (end: number): void => {
    for (; next < end; next++) if (!isMessage[next]) stored.push(entries[next]);
  };

  // A new or moved message goes directly after the one before it.
  keepOthersBefore(messages[0] ? slotOf(messages[0]) : 0);
  for (const { raw, source, moved } of sequence) {
    if (!source) stored.push(inner.reduceRight((held: unknown, key) => ({ [key]: held }), raw));
    else {
      const slot = slotOf(source);
      if (!moved) keepOthersBefore(slot);
      stored.push(raw === source.raw ? entries[slot] : patch(entries[slot], [set(inner, raw)], origins));
    }
  }
  keepOthersBefore(entries.length);
  origins.set(stored, originOf(entries, origins));
  return patch(root, [set(list, stored)], origins);
}

class EditApplier {
  readonly rootChanges: Change[] = [];
  private readonly write: Writer;
  private readonly changes = new Map<Message, Change[]>();
  private readonly droppedParts = new Set<Part>();
  /** Holds 1 at the index of each message that leaves its place. A set of most of a long history would be far larger. */
  private readonly leaving: Uint8Array;
  /** Messages that gain a block, and so stay even if all their parts leave. */
  private readonly refilled = new Set<Message>();
  /** By index, the new and moved messages that go before the message there. */
  private readonly arriving = new Map<number, Placed[]>();
  private readonly newContent = new Map<number, Insertion[]>();
  private readonly results = new Map<Call, Arrival>();

  constructor(
    private readonly transcript: Transcript,
    private readonly revision: Paired,
    private readonly tracer: Tracer | undefined,
  ) {
    this.write = writerOf(transcript);
    this.leaving = new Uint8Array(transcript.messages.length);
  }

  take(edit: Edit): void {
    switch (edit.op) {
      case 'drop':
        this.drop(edit.target);
        break;
      case 'move':
        this.results.set(edit.call, { raw: edit.target.raw, moved: edit.target });
        break;
      case 'move-message':
        this.moveMessage(edit.target, edit.before);
        break;
      case 'answer':
        if (this.write.answerInPlace) this.change(edit.target, this.write.answerInPlace(edit.target, edit.text));
        else this.results.set(edit.target, { raw: this.write.result?.(edit.target, edit.text, this.transcript) });
        break;
      case 'insert':
        this.insertAfter(edit.target, edit);
        break;
      case 'insert-message':
        if (edit.raw) append(this.arriving, edit.before, { raw: edit.raw });
        else append(this.newContent, edit.before, edit);
        break;
      case 'replace':
        if (!edit.target.fixedShape) this.change(edit.target, this.write.content(edit.target, edit.content));
        break;
      case 'rename':
        this.change(edit.target, this.write.id(edit.target, edit.id));
        break;
      case 'set':
        this.change(edit.target, [set(edit.path, edit.value)]);
        break;
      case 'delete':
        this.change(edit.target, [remove(edit.path)]);
        break;
      default:
        edit satisfies never;
    }
  }

  /** The messages of the edited conversation, in order. */
  sequence(origins: Origins): Placed[] {
    if (this.results.size > 0) for (const turn of this.revision.pairing.turns) this.placeResults(turn);
    const { messages } = this.transcript;
    const sequence: Placed[] = [];
    for (let index = 0; index <= messages.length; index++) {
      for (const placed of this.arriving.get(index) ?? []) {
        sequence.push(placed.source ? { ...placed, raw: this.changed(placed.source, origins) } : placed);
      }
      for (const edit of this.newContent.get(index) ?? []) {
        sequence.push(this.newMessage(this.write.message(edit.role, edit.content, this.transcript), edit));
      }
      const message = messages[index];
      if (message && !this.isGone(message)) sequence.push({ raw: this.changed(message, origins), source: message });
    }
    this.tracer?.placed(sequence, this.droppedParts);
    return sequence;
  }

  private newMessage(raw: JsonObject, addition: Addition): Placed {
    this.tracer?.wrote(raw, addition);
    return { raw };
  }

  private changed(message: Message, origins: Origins): JsonObject {
    const changes = this.changes.get(message);
    return changes
      ? patch(message.raw, this.write.finalizeChanges?.(message, changes) ?? changes, origins)
      : message.raw;
  }

  private isGone(message: Message): boolean {
    if (this.leaving[message.index]) return true;
    const { parts } = message;
    return parts.length > 0 && parts.every((part) => this.droppedParts.has(part)) && !this.refilled.has(message);
  }

  private change(target: Part | Message | undefined, changes: Change[]): void {
    const message = target && messageOf(target);
    for (const change of changes) {
      if (message && message !== this.transcript.preamble) append(this.changes, message, change);
      else this.rootChanges.push(change);
    }
  }

  private drop(target: Part | Message): void {
    if (!isPart(target) || target.path.length === 0) this.leaving[messageOf(target).index] = 1;
    else {
      this.droppedParts.add(target);
      this.change(target, [target.path, ...(target.copies ?? []), ...(target.markers ?? [])].map(remove));
    }
  }

  private moveMessage(message: Message, before: number): void {
    this.leaving[message.index] = 1;
    append(this.arriving, before, { raw: message.raw, source: message, moved: true });
  }

  private insertBlocks(neighbour: Part, offset: 0 | 1, blocks: unknown[], addition: Addition): void {
    const path: Path = [...neighbour.path.slice(0, -1), (neighbour.path.at(-1) as number) + offset];
    this.change(
      neighbour,
      blocks.map((block) => insert(path, block)),
    );
    this.refilled.add(neighbour.message);
    this.tracer?.inserted(neighbour, offset, addition);
  }

  private insertAfter(part: Part, edit: Insertion): void {
    const { role, content } = edit;
    const { text } = this.write;
    const shares = part.kind !== 'result' || this.transcript.format.turns.resultsShareMessage;
    if (text && shares && isBlock(part) && part.message.role === role) {
      const blocks = content.map((item) => (typeof item === 'string' ? text(item) : item.raw));
      this.insertBlocks(part, 1, blocks, edit);
    } else append(this.newContent, part.message.index + 1, edit);
  }

  /** Results join those that are already in place; failing that, they go directly after the turn's last call. */
  private placeResults(turn: Turn): void {
    const arrivals = turn.exchanges.flatMap(({ call }) => this.results.get(call) ?? []);
    if (arrivals.length === 0) return;
    const { resultRole, resultsShareMessage } = this.transcript.format.turns;
    const anchor = this.lastResultInPlace(turn);
    const lastCaller = turn.exchanges.at(-1)?.call.message ?? turn.last;
    const followed = lastCaller !== turn.last && this.transcript.messages[turn.last.index + 1]?.parts.some(isResult);
    const before = (anchor?.message ?? (followed ? turn.last : lastCaller)).index + 1;
    const next = this.transcript.messages[before];

    if (!resultRole) {
      this.placeMessages(turn, before);
      return;
    }
    const blocks = arrivals.map(({ raw }) => raw);
    const opening = next?.role === resultRole && !this.leaving[next.index] ? next.parts[0] : undefined;
    const whole = arrivals.length === 1 ? arrivals[0]?.moved?.message : undefined;
    if (anchor && isBlock(anchor)) this.insertAmongResults(turn, anchor);
    else if (opening && isBlock(opening) && (resultsShareMessage || next?.parts.some(isResult))) {
      this.insertBlocks(opening, 0, blocks, arrivals);
    } else if (whole?.parts.length === 1 && whole.role === resultRole && !this.refilled.has(whole)) {
      // The whole message moves, so that its other fields go with it.
      this.moveMessage(whole, before);
      return;
    } else {
      const content = blocks.map((raw) => ({ raw }));
      append(
        this.arriving,
        before,
        this.newMessage(this.write.message(resultRole, content, this.transcript), arrivals),
      );
    }
    for (const { moved } of arrivals) if (moved) this.drop(moved);
  }

  /** Places results that are messages, at `end` unless they must come before another. */
  private placeMessages(turn: Turn, end: number): void {
    for (const [next, arrivals] of this.arrivalsByPlace(turn)) {
      const before = next?.message.index ?? end;
      for (const arrival of arrivals) {
        if (arrival.moved) this.moveMessage(arrival.moved.message, before);
        else append(this.arriving, before, this.newMessage(arrival.raw as JsonObject, [arrival]));
      }
    }
  }

  /** Places results that are blocks, after `last` unless they must come before another. */
  private insertAmongResults(turn: Turn, last: Result): void {
    for (const [next, arrivals] of this.arrivalsByPlace(turn, isBlock)) {
      const blocks = arrivals.map(({ raw }) => raw);
      this.insertBlocks(next ?? last, next ? 0 : 1, blocks, arrivals);
    }
  }

  /**
   * Groups a turn's arrivals by the result before which they go, or by `undefined` for the end. Without ids a provider
   * pairs by position, so an arrival goes before the results of later calls, and never before that of an earlier one.
   */
  private arrivalsByPlace(
    { exchanges }: Turn,
    isPlace: (result: Result) => boolean = () => true,
  ): Map<Result | undefined, Arrival[]> {
    const places = new Map<Result | undefined, Arrival[]>();
    let waiting: Arrival[] = [];
    let furthest: Result | undefined;
    for (const exchange of exchanges) {
      const { call, result } = exchange;
      const arrival = this.results.get(call);
      if (arrival) waiting.push(arrival);
      else if (result && this.staysInPlace(exchange) && isAfter(result, furthest)) {
        furthest = result;
        if (waiting.length === 0 || call.id !== undefined || !isPlace(result)) continue;
        places.set(result, waiting);
        waiting = [];
      }
    }
    return places.set(undefined, waiting);
  }

  private staysInPlace(exchange: Exchange): boolean {
    const { call, result, adjacent } = exchange;
    if (result?.server) return false;
    return adjacent || (isCounted(exchange, this.transcript.format.turns) && !this.results.has(call));
  }

  private lastResultInPlace({ exchanges }: Turn): Result | undefined {
    let last: Result | undefined;
    for (const exchange of exchanges) {
      const { result } = exchange;
      if (result && !result.inline && this.staysInPlace(exchange) && isAfter(result, last)) last = result;
    }
    return last;
  }
}

const isResult = (part: Part): boolean => part.kind === 'result';
const isBlock = (part: Part): boolean => typeof part.path.at(-1) === 'number';

const isAfter = (part: Part, other: Part | undefined): boolean =>
  (part.message.index - (other?.message.index ?? -1) || position(part) - position(other)) > 0;

const position = (part: Part | undefined): number => Number(part?.path.at(-1)) || 0;
