/** What `pack` would do to each part of a conversation. */

import type { Context } from '../../../model/context.js';
import { isPart } from '../../../model/edits.js';
import { Lineage, type Piece, piecesOf } from '../../../model/lineage.js';
import { isNote } from '../../../model/notes.js';
import type { Revision, Step } from '../../../model/revision.js';
import type { Message, Part, Transcript } from '../../../model/transcript.js';
import type { PackOptions } from '../../../operations/pack/options.js';
import { pack } from '../../../operations/pack/pack.js';
import { ConvopackError } from '../../../util/errors.js';

export interface Fate {
  /** Nothing of it is left. Otherwise it stays in another form, or in part. */
  dropped: boolean;
  /** The reason of the edit, as a report gives it. */
  reason: string;
}

export interface Forecast {
  budget: number;
  /** The count of what is kept. */
  tokens: number;
  /** The parts and messages that do not stay as they are. */
  fates: ReadonlyMap<Piece, Fate>;
  /** The texts that `pack` adds, such as a digest. */
  notes: string[];
}

/** Returns the error if `pack` would refuse the conversation. */
export function forecastOf(input: Revision, options: Context<PackOptions>): Forecast | ConvopackError {
  try {
    const { revision, budget, tokens } = pack(input.traced(Lineage.of(input.transcript)), options);
    const known = new Set(notesIn(input.transcript));
    const notes = notesIn(revision.transcript).filter((note) => !known.has(note));
    return { budget, tokens, fates: fatesIn(revision), notes };
  } catch (error) {
    if (error instanceof ConvopackError) return error;
    throw error;
  }
}

export function isDropped(message: Message, { fates }: Forecast): boolean {
  return piecesOf(message).every((piece) => fates.get(piece)?.dropped);
}

export function labelOf({ dropped, reason }: Fate): string {
  if (reason !== 'over-budget') return reason.replaceAll('-', ' ');
  return dropped ? 'dropped' : 'partly dropped';
}

const partsOf = ({ messages }: Transcript): Part[] => messages.flatMap(({ parts }) => parts);

const notesIn = (transcript: Transcript): string[] =>
  partsOf(transcript).flatMap((part) => (part.kind === 'text' && isNote(part.text) ? part.text : []));

/** A piece is dropped if nothing of it is left. The reason is that of the last edit to what held it. */
function fatesIn(packed: Revision): Map<Piece, Fate> {
  const fates = new Map<Piece, Fate>();
  for (const [index, step] of packed.steps.entries()) {
    const next = packed.steps[index + 1]?.revision ?? packed;
    const reasons = reasonsIn(step, next.transcript);
    const left = next.lineage?.survivors();
    for (const piece of step.revision.lineage?.survivors() ?? []) {
      const dropped = !left?.has(piece);
      // A piece can also go with no edit of its own, as when the links of a session are mended.
      if (dropped || reasons.has(piece)) fates.set(piece, { dropped, reason: reasons.get(piece) ?? step.reason });
    }
  }
  return fates;
}

/** For each piece of the input whose content a step touches, the reason. */
function reasonsIn({ revision, edits, reason: common }: Step, edited: Transcript): Map<Piece, string> {
  const reasons = new Map<Piece, string>();
  const unchanged = new Set(partsOf(edited).map(({ raw }) => raw));
  for (const { op, target, reason = common } of edits) {
    // Placing or mending a cache mark changes nothing that the model reads.
    const changesContent = op === 'replace' || (op === 'set' && !reason.endsWith('cache-mark'));
    if (!target || !(op === 'drop' || changesContent)) continue;
    const touched = isPart(target)
      ? [target]
      : op === 'drop'
        ? piecesOf(target)
        : target.parts.filter(({ raw }) => !unchanged.has(raw));
    for (const piece of touched)
      for (const source of revision.lineage?.sourcesOf(piece) ?? []) reasons.set(source, reason);
  }
  return reasons;
}
