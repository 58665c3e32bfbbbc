/** Cache breakpoints, for the formats in which a request must ask for them. */

import type { Context } from '../../model/context.js';
import type { Edit } from '../../model/edits.js';
import { type CacheMarks, writerOf } from '../../model/format.js';
import { isBlank } from '../../model/notes.js';
import type { Message, Part, Transcript } from '../../model/transcript.js';
import { MAX_MARKS } from '../../rules/content/invalid-cache-mark.js';
import type { Repaired } from '../../rules/repair.js';
import { repair } from '../repair.js';

/** Places the marks. They depend on the packed history alone, so a second run finds them in place. */
export function markCache(packed: Repaired, options: Context): Repaired & { warnings: string[] } {
  const { transcript } = packed.revision;
  const marks = writerOf(transcript).cacheMarks;
  if (!marks) return { ...packed, warnings: [`${transcript.format.name} has no cache marks, so none were placed`] };
  if (marks.lacksCache?.(options.modelNameFor(transcript) ?? ''))
    return { ...packed, warnings: ['the model has no prompt cache, so no marks were placed'] };
  let { revision, faults } = packed;
  const warnings: string[] = [];
  for (const place of [wholeRequest, systemPrompt, previousRequest]) {
    const part = lastPartOf(place(revision.transcript), marks);
    let marked = revision.apply(part ? marks.add(part) : [], 'cache-mark');
    if (marked === revision) continue;
    const isCrowded = (): boolean => marks.list(marked.transcript).length > MAX_MARKS;
    if (place === wholeRequest && isCrowded())
      marked = marked.apply(unmarkOldest(marked.transcript, marks), 'cache-mark');
    // Nothing is fixed here. The faults are wanted as the next reader will find them, who detects the format afresh.
    const after = repair(marked, options, () => false).faults;
    // A mark may also be refused for coming before one that lives longer.
    if (!isCrowded() && after.length <= faults.length) {
      revision = marked;
      faults = after;
    } else if (place === wholeRequest) warnings.push("the request's own cache marks leave no place for one at its end");
  }
  return { revision, faults, warnings };
}

/** Frees a mark for the end. A caller who packs its own output would otherwise keep those of old requests for good. */
function unmarkOldest({ messages }: Transcript, marks: CacheMarks): Edit[] {
  const end = lastPartOf(messages, marks);
  const parts = messages.flatMap(({ role, parts }) => (role === 'system' ? [] : parts));
  const oldest = parts.find((part) => part !== end && marks.remove(part).length > 0);
  return oldest ? marks.remove(oldest) : [];
}

/** The end of the request is marked because all of a stable request is the prefix of the next. */
const wholeRequest = ({ messages }: Transcript): Message[] => messages;

/** The system prompt is marked so that it stays cached when the cut moves. */
function systemPrompt({ preamble, messages }: Transcript): Message[] {
  const opening = messages.findIndex(({ role }) => role !== 'system');
  return [...(preamble ? [preamble] : []), ...messages.slice(0, Math.max(0, opening))];
}

/** The previous request is marked because a mark looks back only 20 blocks, and parallel calls can add more. */
function previousRequest({ messages }: Transcript): Message[] {
  const answer = messages.findLastIndex(
    ({ role }, index) => role === 'assistant' && messages[index - 1]?.role !== role,
  );
  return messages.slice(0, Math.max(0, answer));
}

function lastPartOf(messages: readonly Message[], marks: CacheMarks): Part | undefined {
  const holdsMark = (part: Part): boolean => (part.kind === 'text' ? !isBlank(part.text) : marks.canHold(part));
  return messages.findLast(({ parts }) => parts.some(holdsMark))?.parts.findLast(holdsMark);
}
