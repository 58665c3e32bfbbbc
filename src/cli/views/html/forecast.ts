/** What `pack` would do to each part of a conversation. */

import { originOf } from '../../../json/patch.js';
import { textOf } from '../../../json/text.js';
import type { Context } from '../../../model/context.js';
import { type Edit, isPart } from '../../../model/edits.js';
import { isNote } from '../../../model/notes.js';
import type { Revision } from '../../../model/revision.js';
import type { Message, Part, Transcript } from '../../../model/transcript.js';
import type { PackOptions } from '../../../operations/pack/options.js';
import { pack } from '../../../operations/pack/pack.js';
import { append, groupBy } from '../../../util/collections.js';
import { ConvopackError } from '../../../util/errors.js';

export interface Fate {
  dropped: boolean;
  /** The reason of the edit, as a report gives it. */
  reason: string;
}

export interface Forecast {
  budget: number;
  /** The count of what is kept. */
  tokens: number;
  /** The parts and messages that do not stay as they are. */
  fates: ReadonlyMap<Part | Message, Fate>;
  /** The texts that `pack` adds, such as a digest. */
  notes: string[];
}

/** Returns the error if `pack` would refuse the conversation. */
export function forecastOf(input: Revision, options: Context<PackOptions>): Forecast | ConvopackError {
  try {
    const { revision, budget, tokens } = pack(input, options);
    const known = new Set(notesIn(input.transcript));
    const notes = notesIn(revision.transcript).filter((note) => !known.has(note));
    return { budget, tokens, fates: fatesIn(revision), notes };
  } catch (error) {
    if (error instanceof ConvopackError) return error;
    throw error;
  }
}

export function isDropped(message: Message, { fates }: Forecast): boolean {
  const targets = message.parts.length > 0 ? message.parts : [message];
  return targets.every((target) => fates.get(target)?.dropped);
}

const partsOf = ({ messages }: Transcript): Part[] => messages.flatMap(({ parts }) => parts);

const notesIn = (transcript: Transcript): string[] =>
  partsOf(transcript).flatMap((part) => (part.kind === 'text' && isNote(part.text) ? part.text : []));

/** Placing or mending a cache mark changes nothing that the model reads. */
const changesContent = ({ op }: Edit, reason: string): boolean =>
  op === 'replace' || (op === 'set' && !reason.endsWith('cache-mark'));

/** Follows each edit back to the input. What an earlier edit inserted has no part there, and so no fate. */
function fatesIn({ original, steps, origins }: Revision): Map<Part | Message, Fate> {
  const messagesByRaw = groupBy(original.messages, ({ raw }): unknown => raw);
  const partsByRaw = groupBy(partsOf(original), ({ raw }) => (typeof raw === 'object' ? raw : undefined));
  const messagesBehind = ({ raw }: Message): Message[] => messagesByRaw.get(originOf(raw, origins)) ?? [];
  // A result that is a stretch of text has no origin of its own once it has moved into another message.
  const moved = new Map<string, Part[]>();
  const partsBehind = (part: Part): Part[] => {
    const candidates = partsByRaw.get(originOf(part.raw, origins) as object) ?? [
      ...messagesBehind(part.message).flatMap(({ parts }) => parts),
      ...(moved.get(nameOf(part)) ?? []),
    ];
    const ofKind = candidates.filter(({ kind }) => kind === part.kind);
    return ofKind.length > 1 ? ofKind.filter((each) => nameOf(each) === nameOf(part)) : ofKind;
  };

  const fates = new Map<Part | Message, Fate>();
  for (const { revision, edits, reason } of steps) {
    const isInput = revision.transcript === original;
    for (const edit of edits) {
      const { target } = edit;
      if (edit.op === 'move')
        for (const part of isInput ? [edit.target] : partsBehind(edit.target)) append(moved, nameOf(part), part);
      const dropped = edit.op === 'drop';
      if (!target || !(dropped || (isPart(target) && changesContent(edit, edit.reason ?? reason)))) continue;
      const parts = isPart(target) ? [target] : target.parts;
      const messages = isPart(target) ? [] : isInput ? [target] : messagesBehind(target);
      const fate = { dropped, reason: edit.reason ?? reason };
      for (const each of [...messages, ...(isInput ? parts : parts.flatMap(partsBehind))]) fates.set(each, fate);
    }
  }
  return fates;
}

/** Tells a part from the others of its kind in one message. */
function nameOf(part: Part): string {
  if ('id' in part && part.id) return part.id;
  // A stretch of text takes in the line break that parts it from a new neighbour.
  return ('text' in part ? part.text : textOf(part.raw)).trim();
}
