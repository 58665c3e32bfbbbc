/** Fixes that several rules, and repair by hand, have in common. */

import { parseExact } from '../json/text.js';
import { isObject, isPresent, type JsonObject } from '../json/value.js';
import { messagesRemovedBy } from '../model/apply.js';
import type { RepairOptions } from '../model/context.js';
import { deleteField, drop, type Edit, insertMessage, isPart, messageOf, type NewContent } from '../model/edits.js';
import {
  contentText,
  fence,
  fencedOutput,
  isBlank,
  isStub,
  REST_FOLLOWS,
  STUB,
  toolOutputNote,
  USER_FILLER,
} from '../model/notes.js';
import type { Revision } from '../model/revision.js';
import type { Fault } from '../model/rule.js';
import type { Call, Content, Message, Part, Result, Transcript, Unread } from '../model/transcript.js';
import { textIn, unreadTextOf } from '../model/unread.js';

/** The reason for deleting an unread field whose message a fix removes. */
export const UNREAD_FIELD = 'unread-field';

export const answer = (call: Call, text: string = STUB): Edit => ({ op: 'answer', target: call, text });

/** The fix for a call that has no result: a stub, unless the user wants the call gone or no text can answer it. */
export function closeCall(call: Call, { dangling }: Pick<RepairOptions, 'dangling'>): Edit {
  return dangling === 'drop' || call.unanswerable ? drop(call) : answer(call);
}

/** The fix for a result that has no call. `ends` gives `runEnds`, which only a demotion needs. */
export function closeOrphan(
  result: Result,
  options: Pick<RepairOptions, 'orphans'>,
  ends: () => Map<Part, Part>,
): Edit[] {
  return dropsOrphan(result, options) ? [drop(result)] : demote(result, ends());
}

/** Whether a result that has no call is dropped. Otherwise it is demoted. */
export function dropsOrphan(result: Result, { orphans }: Pick<RepairOptions, 'orphans'>): boolean {
  return orphans === 'drop' || isStub(result);
}

/** How a finding names a call or a result. */
export function named(part: Call | Result): string {
  const noun = part.kind === 'call' ? `${part.name ? `${part.name} ` : ''}call` : 'result';
  if (part.id) return `${noun}${part.kind === 'result' ? ' for' : ''} ${part.id}`;
  return part.kind === 'result' && part.name ? `${part.name} result` : noun;
}

/** Maps each result to the last one of its unbroken run, since user content can only go after that. */
export function runEnds({ messages }: Transcript): Map<Part, Part> {
  const ends = new Map<Part, Part>();
  let end: Result | undefined;
  for (const message of messages.toReversed()) {
    for (const part of message.parts.toReversed()) {
      // What a server ran begins a reply, and is no part of the run before that.
      if (part.kind !== 'result' || (end?.server && end.message !== message)) end = undefined;
      if (part.kind === 'result') end ??= part;
      if (end) ends.set(part, end);
    }
  }
  return ends;
}

/** The text in the unread fields that would go if this part or message did. */
export function unreadTextsIn(target: Part | Message): string[] {
  const fields = (messageOf(target).unread ?? []).filter((field) => !isPart(target) || liesIn(field, target));
  return fields.map(textIn).filter(Boolean);
}

const liesIn = ({ path }: Unread, part: Part): boolean => part.path.every((key, index) => path[index] === key);

/**
 * A message goes when its last part does, and takes its unread fields along. Returns an edit for each of those that
 * holds text, so that the loss is reported. A field within a block shares the fate of that block.
 */
export function lostFields(revision: Revision, edits: readonly Edit[]): Edit[] {
  const mayLose = (edit: Edit): boolean =>
    (edit.op === 'drop' || edit.op === 'move') && unreadTextOf(messageOf(edit.target)).length > 0;
  if (!edits.some(mayLose)) return [];
  const carried = new Set(edits.flatMap(({ carries = [] }) => carries));
  return messagesRemovedBy(revision, edits).flatMap((message) => {
    const holders = message.parts.filter((part) => part.path.length > 0 || carried.has(part));
    return (message.unread ?? [])
      .filter((field) => !field.isPart && textIn(field) && !holders.some((part) => liesIn(field, part)))
      .map(({ path }) => ({ ...deleteField(message, path), reason: UNREAD_FIELD }));
  });
}

/** Turns a result, with any unread text on it, into user content that is fenced and labelled, after the run that it lies in. */
export function demote(result: Result, ends: Map<Part, Part>): Edit[] {
  const media = result.content.filter((part) => part.kind === 'media');
  const texts = result.content.flatMap((part) => (part.kind === 'media' ? [] : contentText(part)));
  const text = [...texts, ...unreadTextsIn(result)].join('\n');
  const content = [fencedOutput(result, text), ...media];
  return [drop(result), { op: 'insert', target: ends.get(result) ?? result, role: 'user', content, carries: [result] }];
}

/** Moves media out of a result that may not hold it, into user content after the run. */
export function moveMediaOut(result: Result, ends: Map<Part, Part>, leaves: (part: Content) => boolean): Edit[] {
  const staying: NewContent[] = result.content.filter((part) => !leaves(part));
  const leaving = result.content
    .filter(leaves)
    .map((part) => (part.kind === 'media' ? part : fence(contentText(part))));
  const content = [toolOutputNote(result), ...leaving];
  return [
    { op: 'replace', target: result, content: [...staying, REST_FOLLOWS] },
    { op: 'insert', target: ends.get(result) ?? result, role: 'user', content, carries: [result] },
  ];
}

/** If an edit has left a request ending on the assistant, a short user turn closes it again. */
export function coverAssistant({ original, transcript }: Revision): (() => Edit[]) | undefined {
  if (original.messages.at(-1)?.role === 'assistant') return undefined;
  return () => [insertMessage(transcript.messages.length, 'user', USER_FILLER)];
}

/** Arguments as the object that providers want. */
export function asArguments(input: unknown): JsonObject {
  if (!isPresent(input) || input === '') return {};
  const parsed = typeof input === 'string' ? parseExact(input) : input;
  return isObject(parsed) ? parsed : { input };
}

/** Whether a message is text alone, so that a fix can join it to another and lose nothing. */
export function isOnlyText(message: Message): boolean {
  return message.parts.every(({ kind }) => kind === 'text') && unreadTextOf(message).length === 0;
}

/** The fix that drops something empty. There is none if its message has unread text, which may be the content. */
export function dropEmpty(target: Part | Message): Fault['fix'] {
  const message = messageOf(target);
  const goesWhole = message.parts.every((part) => part.kind === 'text' && isBlank(part.text));
  return unreadTextsIn(goesWhole ? message : target).length > 0 ? undefined : () => [drop(target)];
}
