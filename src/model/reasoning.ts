/** Signed reasoning may cover everything before it, so an edit invalidates all that follows the edit. */
import { textOf } from '../json/text.js';
import type { RepairOptions } from './context.js';
import { drop, type Edit } from './edits.js';
import type { Revision } from './revision.js';
import type { Model } from './target.js';
import { allMessages, type Part, type Transcript } from './transcript.js';

type Choice = RepairOptions['thinking'];

/** Whether this part is signed reasoning that has to be removed if anything before it is edited. */
export function isBound(part: Part, model: Model | undefined, choice: Choice): boolean {
  if (part.kind !== 'reasoning' || !part.signature || choice === 'keep') return false;
  return choice !== undefined || (part.bindsPrefix === true && model?.bindsThinking !== false);
}

/** Returns the edits that drop the signed reasoning after the first place where `transcript` differs from `original`. */
export function staleReasoning(
  { original, transcript }: Pick<Revision, 'original' | 'transcript'>,
  model: Model | undefined,
  choice: Choice,
  sound?: ReadonlySet<string>,
): Edit[] {
  const isSound = (part: Part): boolean => part.kind === 'reasoning' && sound?.has(part.signature ?? '') === true;
  const bound = (part: Part): boolean => isBound(part, model, choice) && !isSound(part);
  if (!transcript.messages.some(({ parts }) => parts.some(bound))) return [];
  const before = partsOf(original);
  const after = partsOf(transcript);
  const toolsChanged = original.tools.length !== transcript.tools.length;
  const firstEdit =
    toolsChanged || choice === 'strip-all' ? 0 : after.findIndex((part, index) => !readsAlike(part, before[index]));
  return firstEdit === -1 ? [] : after.slice(firstEdit).filter(bound).map(drop);
}

/** Whether thinking was removed from an open tool loop of an unknown model. Some models need that, and others refuse it. */
export function isGuess(revision: Revision, model: Model | undefined, choice: Choice): boolean {
  if (choice || model?.bindsThinking !== undefined) return false;
  const loopIsOpen = revision.transcript.messages.at(-1)?.parts.some((part) => part.kind === 'result') ?? false;
  return (
    loopIsOpen &&
    revision.steps.some(({ reason, edits }) => edits.some((edit) => (edit.reason ?? reason) === 'stale-reasoning'))
  );
}

const partsOf = (transcript: Transcript): Part[] => allMessages(transcript).flatMap(({ parts }) => parts);

/** Whether the model reads two parts alike. A cache mark, for one, is not read. */
function readsAlike(part: Part, other: Part | undefined): boolean {
  if (!other || part.message.role !== other.message.role) return false;
  return part.raw === other.raw || meaningOf(part) === meaningOf(other);
}

function meaningOf(part: Part): string {
  switch (part.kind) {
    case 'text':
      return `text ${part.text}`;
    case 'reasoning':
      return `reasoning ${part.signature} ${part.text}`;
    case 'call':
      return `call ${part.id} ${part.name} ${typeof part.input} ${textOf(part.input)}`;
    case 'result':
      return `result ${part.id} ${part.isError} ${part.content.map(meaningOf).join('\n')}`;
    case 'media':
      return `media ${part.url ?? part.data}`;
    case 'other':
      return textOf(part.visible ?? part.raw);
  }
}
