/** Writes an edited conversation back into a Copilot CLI session. Every event that it adds meets the client's schema. */
import { type Change, insert, type Origins, patch, remove, set } from '../../json/patch.js';
import { asArray, asObject, type JsonObject, pointerOf } from '../../json/value.js';
import { type Edit, type NewContent, setField } from '../../model/edits.js';
import type { Placed, SessionWriter } from '../../model/format.js';
import type { Message, Recount, Result, Role, Transcript } from '../../model/transcript.js';
import { isMedia, toText } from '../kit/content.js';
import {
  isOutdated,
  NO_SUMMARY,
  noteOf,
  RECOUNTED,
  recordsOf,
  slotOf,
  unusedId,
  uuidFrom,
} from '../kit/session/records.js';
import { dataOf, isSubagents } from './events.js';
import { sizeSlotIn, windowOf } from './read.js';

export const writer: SessionWriter = {
  message: newEvent,
  result: ({ id }, content) => ({
    type: 'tool.execution_complete',
    data: { toolCallId: id, success: true, result: { content } },
  }),
  content: replaceOutput,
  id: ({ kind, path }, id) => [set(kind === 'call' ? [...path, 'toolCallId'] : ['data', 'toolCallId'], id)],
  finalizeChanges: keepContentField,
  resetLoggedUsage,
  store: storeSession,
};

function newEvent(role: Role, content: readonly NewContent[]): JsonObject {
  const text = toText(content.filter((item) => !isMedia(item)));
  if (role === 'assistant') return { type: 'assistant.message', data: { content: text, toolRequests: [] } };
  const attachments = content.filter(isMedia).map(({ data, mimeType }) => ({ type: 'blob', data, mimeType }));
  return { type: 'user.message', data: { content: text, ...(attachments.length > 0 && { attachments }) } };
}

/** The whole `result` is replaced, since its other fields repeat the output for display. */
function replaceOutput({ isError }: Result, content: readonly NewContent[]): Change[] {
  const text = toText(content.filter((item) => !isMedia(item)));
  if (isError) return [set(['data', 'error', 'message'], text), remove(['data', 'result'])];
  const media = content.filter(isMedia).map(({ raw }) => raw);
  return [set(['data', 'result'], { content: text, ...(media.length > 0 && { binaryResultsForLlm: media }) })];
}

/** The client demands `content`, and sends it where `transformedContent` is absent. So dropped text leaves it empty. */
function keepContentField(_: Message, changes: Change[]): Change[] {
  return changes.flatMap((change) => {
    const pointer = change.op === 'remove' && pointerOf(change.path);
    if (pointer === '/data/content') return set(change.path, '');
    return pointer === '/data/transformedContent' ? [change, set(['data', 'content'], '')] : change;
  });
}

function storeSession(transcript: Transcript, sequence: readonly Placed[], origins: Origins): unknown {
  const events = recordsOf(transcript);
  const { start, summary, quoted } = windowOf(events);
  const taken = new Set(events.map(({ id }) => id));
  const staying = new Set<Message>();
  const changes: Change[] = [];
  // What is added goes after the message before it, but never before the header or into what was compacted.
  const earliest = Math.max(start, 1);
  const isQuoted = new Set([summary?.slot, ...quoted]);
  let next = earliest;
  let previous = events[next - 1] ?? {};
  for (const { raw, source, moved } of sequence) {
    if (source && !moved) {
      staying.add(source);
      if (raw !== source.raw) changes.push(set(source.path, raw));
      if (!isQuoted.has(slotOf(source))) [next, previous] = [slotOf(source) + 1, raw];
      continue;
    }
    previous = source ? raw : complete(raw, unusedId(previous.id, uuidFrom, taken), previous);
    taken.add(previous.id);
    changes.push(insert([next], previous));
  }
  for (const message of transcript.messages) {
    if (staying.has(message)) continue;
    const isSummary = slotOf(message) === summary?.slot;
    changes.push(isSummary ? set([...message.path, 'data', summary.field], NO_SUMMARY) : remove(message.path));
  }
  return patch(transcript.root, changes.concat(startChanges(events, transcript.messages, sequence)), origins);
}

function complete({ type, data }: JsonObject, id: string, previous: JsonObject): JsonObject {
  const named = type === 'assistant.message' ? { messageId: id, ...asObject(data) } : data;
  return { type, data: named, id, timestamp: previous.timestamp, parentId: previous.id ?? null };
}

const callIdsIn = (event: JsonObject): unknown[] =>
  asArray(dataOf(event).toolRequests).map((call) => asObject(call).toolCallId);

/** A `tool.execution_start` repeats a call of the reply before it. It goes if the reply no longer has that call. */
function startChanges(
  events: readonly JsonObject[],
  messages: readonly Message[],
  sequence: readonly Placed[],
): Change[] {
  const now = new Map(sequence.map(({ source, raw }) => [source, raw]));
  const replies = new Map(
    messages.flatMap((message) => (message.role === 'assistant' ? [[slotOf(message), message] as const] : [])),
  );
  const gone = new Set<unknown>();
  return events.flatMap((event, slot) => {
    const reply = replies.get(slot);
    if (reply) {
      const kept = callIdsIn(now.get(reply) ?? {});
      for (const id of callIdsIn(event)) gone.add(id);
      for (const id of kept) gone.delete(id);
    }
    const isStart = event.type === 'tool.execution_start' && !isSubagents(event);
    return isStart && gone.has(dataOf(event).toolCallId) ? remove([slot]) : [];
  });
}

/** The client ignores old counts when it resumes, so the new size is only noted beside them. */
function resetLoggedUsage(transcript: Transcript, size: Recount): Edit[] {
  if (!isOutdated(transcript.loggedContext?.()?.tokens ?? 0, size)) return [];
  return [setField(undefined, [sizeSlotIn(recordsOf(transcript)), RECOUNTED], noteOf(size))];
}
