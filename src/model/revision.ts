/** A conversation as it stands after some edits, with the way back to where each thing was in the input. */

import { type Origins, originOf } from '../json/patch.js';
import { asArray, isContainer, type Path, pointerOf, valueAt } from '../json/value.js';
import { applyEdits } from './apply.js';
import { type Edit, isPart, messageOf } from './edits.js';
import { type Format, writerOf } from './format.js';
import type { Lineage } from './lineage.js';
import { type Pairing, pair } from './pairing.js';
import type { Message, Part, Purpose, Recount, Transcript } from './transcript.js';

/** A place in the input. `path` is a JSON pointer into the record that starts on `line`, or into the value passed in. */
export interface Position {
  file?: string;
  line?: number;
  path: string;
}

export type Locator = (path: Path) => Position;

/** What all the revisions of one conversation share. */
interface Input {
  transcript: Transcript;
  locate: Locator;
  origins: Origins;
  paths?: Map<unknown, Path>;
}

/** Edits, and the revision that they were made to. */
export interface Step {
  revision: Revision;
  edits: readonly Edit[];
  reason: string;
}

export class Revision {
  private paired?: Pairing;

  private constructor(
    /** After `release`, this is the function that reads the transcript again. */
    private held: Transcript | (() => Transcript),
    private readonly input: Input,
    readonly steps: readonly Step[],
    /** Which parts of the input each part holds. It is known only after `traced`. */
    readonly lineage?: Lineage,
  ) {}

  static of(transcript: Transcript, locate: Locator = byPointer, origins: Origins = new Map()): Revision {
    return new Revision(transcript, { transcript, locate, origins }, []);
  }

  get transcript(): Transcript {
    if (typeof this.held === 'function') this.held = this.held();
    return this.held;
  }

  get pairing(): Pairing {
    this.paired ??= pair(this.transcript);
    return this.paired;
  }

  /** The transcript before any edit. */
  get original(): Transcript {
    return this.input.transcript;
  }

  get origins(): Origins {
    return this.input.origins;
  }

  /** The same revision, whose successors keep a lineage. That costs time and memory, so it is done only on request. */
  traced(lineage: Lineage): Revision {
    return new Revision(this.transcript, this.input, this.steps, lineage);
  }

  /** The revision that these edits lead to. This one stays as it is. `reason` serves edits that give none. */
  apply(asked: readonly Edit[], reason: string): Revision {
    if (asked.length === 0) return this;
    const followUps = writerOf(this.transcript).followUpEdits?.(asked, this.transcript) ?? [];
    const edits = followUps.length > 0 ? asked.concat(followUps) : asked;
    const tracer = this.lineage?.tracerFor(this.transcript, edits, this.origins);
    const root = applyEdits(this, edits, this.origins, tracer);
    const steps = [...this.steps, { revision: this, edits, reason }];
    const edited = new Revision(readerOf({ ...this.transcript, root }), this.input, steps);
    return tracer ? edited.traced(tracer.lineageOf(edited.transcript)) : edited;
  }

  /**
   * Lets go of what can be worked out again. Later revisions keep this one among their steps, so a repair would
   * otherwise hold a transcript for each of its passes. Parts that were taken from it before are no longer its own.
   */
  release(): void {
    this.paired = undefined;
    if (this.steps.length > 0 && typeof this.held !== 'function') this.held = readerOf(this.held);
  }

  /** The same value, with the same history of edits, read as another format or dialect. */
  readAs(format: Format, purpose?: Purpose): Revision {
    if (format === this.transcript.format) return this;
    const { root, list, inner, inPlace } = this.transcript;
    const transcript = format.read({ root, list, inner, inPlace });
    transcript.purpose = purpose ?? transcript.purpose;
    const lineage = this.lineage?.tracerFor(this.transcript, [], this.origins).lineageOf(transcript);
    return new Revision(transcript, this.input, this.steps, lineage);
  }

  /** Lowers the size that a session has logged. Its client would compact it at once if it kept the old size. */
  recounted(size: Recount): Revision {
    const { format } = this.transcript;
    const edits = format.kind === 'session' ? format.write?.resetLoggedUsage?.(this.transcript, size) : undefined;
    return this.apply(edits ?? [], 'token-count-reset');
  }

  /** Where a part, a message or a field of either was in the input. What is new is placed at what precedes it. */
  positionOf(target: Part | Message | undefined, field?: Path): Position {
    return this.input.locate(target ? this.inputPathOf(target, field) : this.inputFieldOf(field ?? []));
  }

  /** The message of the input that this one descends from, if any. */
  inputOf(message: Message): unknown {
    return originOf(message.raw, this.origins);
  }

  /** In a list of records, earlier edits may have shifted the one that a path leads into. */
  private inputFieldOf(field: Path): Path {
    const [slot, ...rest] = field;
    if (this.steps.length === 0 || typeof slot !== 'number') return field;
    const path = this.paths.get(originOf(valueAt(this.transcript.root, [slot]), this.origins));
    return path ? [...path.slice(0, 1), ...rest] : field;
  }

  private get paths(): Map<unknown, Path> {
    this.input.paths ??= pathsIn(this.original);
    return this.input.paths;
  }

  private inputPathOf(target: Part | Message, field?: Path): Path {
    const message = messageOf(target);
    const within = field ?? (isPart(target) ? pathWithin(target) : []);
    if (this.steps.length === 0 || message.index < 0) return [...message.path, ...within];
    const { paths } = this;
    const ofPart = isPart(target) && !field ? paths.get(originOf(target.raw, this.origins)) : undefined;
    if (ofPart) return ofPart;
    for (let index = message.index; index >= 0; index--) {
      const path = paths.get(originOf(this.transcript.messages[index]?.raw, this.origins));
      if (path) return index === message.index ? [...path, ...within] : path;
    }
    return this.original.messages[0]?.path ?? [];
  }
}

function readerOf({ format, root, list, inner, inPlace, purpose }: Transcript): () => Transcript {
  return () => Object.assign(format.read({ root, list, inner, inPlace }), { purpose });
}

const byPointer: Locator = (path) => ({ path: pointerOf(path) });

/** A part may be a stretch of a string, into which no pointer leads. */
function pathWithin({ message, path }: Part): Path {
  return typeof valueAt(message.raw, path.slice(0, -1)) === 'string' ? path.slice(0, -1) : path;
}

function pathsIn({ root, messages }: Transcript): Map<unknown, Path> {
  // Mending a session's links brings back records that were no part of its conversation.
  const paths = new Map<unknown, Path>(asArray(root).map((record, slot) => [record, [slot]]));
  for (const message of messages) {
    for (const part of message.parts) if (isContainer(part.raw)) paths.set(part.raw, [...message.path, ...part.path]);
    paths.set(message.raw, message.path);
  }
  return paths;
}
