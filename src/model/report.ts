/** Edits as users see them: positions, ids, tool names and reasons, never content. */

import { type Edit, isPart } from './edits.js';
import type { Position, Revision } from './revision.js';
import type { Message, Part, PartKind } from './transcript.js';

export interface EditRecord extends Position {
  op: 'drop' | 'move' | 'insert' | 'replace' | 'rename' | 'set' | 'delete';
  /** The rule that asked for the edit, or another cause such as `over-budget`. */
  reason: string;
  /** What was edited: a whole message, a kind of part, a field of the body or a line of the file. */
  subject: PartKind | 'message' | 'field' | 'line';
  callId?: string;
  tool?: string;
  /** The calls made or answered in a message that was edited as a whole. */
  callIds?: string[];
  newId?: string;
  /** The call whose result now stands for this one's. */
  standsFor?: Position & { callId?: string };
}

export function editsOf({ steps }: Revision): EditRecord[] {
  return steps.flatMap(({ revision, edits, reason }) => edits.map((edit) => describe(edit, revision, reason)));
}

/** The id and the tool name of a call or a result. */
export function identify(target: Part | Message | undefined): { callId?: string; tool?: string } {
  if (!target || !isPart(target) || (target.kind !== 'call' && target.kind !== 'result')) return {};
  const { id: callId, name: tool } = target;
  if (callId) return tool ? { callId, tool } : { callId };
  return tool ? { tool } : {};
}

function describe(edit: Edit, revision: Revision, reason: string): EditRecord {
  const { messages } = revision.transcript;
  const { target, standsFor } = edit;
  const place = edit.op === 'insert-message' ? (messages[edit.before] ?? messages.at(-1)) : target;
  // Only the body's own field names are shown: deeper keys may be content.
  const field = !target && 'path' in edit ? edit.path.slice(0, 1) : undefined;
  const callIds = target && !isPart(target) ? target.parts.flatMap((part) => identify(part).callId ?? []) : [];
  return {
    op: opOf(edit),
    reason: edit.reason ?? reason,
    subject: subjectOf(edit),
    ...revision.positionOf(place, field),
    ...identify(edit.op === 'move' ? edit.call : target),
    ...(callIds.length > 0 && { callIds }),
    ...(edit.op === 'rename' && { newId: edit.id }),
    ...(standsFor && { standsFor: { ...revision.positionOf(standsFor), callId: standsFor.id } }),
  };
}

function opOf({ op }: Edit): EditRecord['op'] {
  if (op === 'move-message') return 'move';
  return op === 'insert-message' || op === 'answer' ? 'insert' : op;
}

function subjectOf({ op, target }: Edit): EditRecord['subject'] {
  if (op === 'answer') return 'result';
  if (op === 'insert') return 'text';
  if (op === 'insert-message') return 'message';
  if (!target) return 'field';
  return isPart(target) ? target.kind : 'message';
}
