/**
 * Reads both versions of OpenCode's export. In version 1 a message is `{info, parts}`. In version 2 it has a `type` and
 * its own fields. In both, one `tool` item holds a call and its result.
 */

import { textOf } from '../../json/text.js';
import { asArray, asObject, asString, isObject, isPresent, type JsonObject, type Path } from '../../json/value.js';
import type {
  Content,
  HistoryRef,
  LoggedContext,
  Message,
  Part,
  SessionFault,
  Transcript,
  Usage,
} from '../../model/transcript.js';
import { sum } from '../../util/collections.js';
import { jsonOutput, mediaPart, mediumOf, otherPart, readContent, sourceOf, textPart } from '../kit/content.js';
import { defineFields } from '../kit/fields.js';
import { idOf, newMessage } from '../kit/messages.js';
import { addMessage, numberIn, recordsOf } from '../kit/session/records.js';

/** Version 1 keeps these parts for its display and its undo, and does not send them. */
const UNSENT_PARTS = /^(step-start|step-finish|snapshot|patch|retry|agent)$/;
/** Version 2 keeps these messages to mark a change of state. */
const UNSENT_MESSAGES = /^(idle|(agent|model|location)-switched)$/;
const MESSAGE_TYPES = /^(user|assistant|compaction|synthetic|system|skill|shell)$/;
/** Version 1 sends this in place of an output that it has pruned. */
const PRUNED = '[Old tool result content cleared]';

/** The fields of both versions. In version 1, all that is not a part lies under `info`, and is never sent. */
const FIELDS = defineFields({
  read: 'id type time text summary files content parts info model tokens status metadata',
  bookkeeping: 'agent agents finish rawFinish reason error snapshot description',
  block: {
    read: 'type id callID name tool state text native metadata mime url uri data',
    bookkeeping: 'sessionID messageID time filename source',
  },
  passedThrough: /^(file|compaction|subtask|shell|skill|)$/,
});

const isVersion1 = (record: JsonObject): boolean => isObject(record.info);
const infoOf = (record: JsonObject | undefined): JsonObject => asObject(record?.info ?? record);

export function readSession(history: HistoryRef): Omit<Transcript, 'format'> {
  const records = recordsOf(history);
  const version1 = records.some(isVersion1);
  const faults = version1 ? [] : faultsIn(records);
  const messages: Message[] = [];
  for (const slot of version1 ? liveSlotsOfVersion1(records) : liveSlots(records, faults)) {
    const record = records[slot] ?? {};
    const { role, type = role } = infoOf(record);
    const message = newMessage(
      messages.length,
      type === 'assistant' || type === 'system' ? type : 'user',
      [...history.list, slot],
      record,
    );
    if (UNSENT_MESSAGES.test(textOf(type))) continue;
    if (version1 || type === 'assistant') readItems(message, version1 ? 'parts' : 'content');
    else readMessage(message);
    addMessage(messages, message, FIELDS);
  }
  return {
    ...history,
    messages,
    tools: [],
    model: modelOf(infoOf(messages.findLast(({ role }) => role === 'assistant')?.raw)),
    purpose: 'log',
    loggedContext: () => loggedContextIn(messages),
    faults,
    usage: () => records.map(infoOf).flatMap(usageOf),
  };
}

const range = (start: number, end: number): number[] =>
  Array.from({ length: Math.max(0, end - start) }, (_, index) => start + index);

/** The last compaction is sent first, then the messages from its `keepID` up to it, and then the later ones. */
function liveSlots(records: readonly JsonObject[], faults: SessionFault[]): number[] {
  const slot = records.findLastIndex(({ type, status }) => type === 'compaction' && status === 'completed');
  if (slot === -1) return range(0, records.length);
  const { keepID } = asObject(records[slot]?.metadata);
  const first = isPresent(keepID) ? records.findIndex(({ id }) => id === keepID) : slot;
  if (first === -1) {
    const message =
      'the first message that the compaction keeps is not in the file: the client would lose all that it kept';
    faults.push({ rule: 'broken-compaction', slot, message });
  }
  const kept = range(first === -1 ? slot : first, slot).filter((each) => records[each]?.type !== 'compaction');
  return [slot, ...kept, ...range(slot + 1, records.length)];
}

/** A compaction is a user message that asks for a summary, and the finished reply to it. It may keep earlier turns. */
function liveSlotsOfVersion1(records: readonly JsonObject[]): number[] {
  const slotOfId = (id: unknown): number =>
    isPresent(id) ? records.findIndex((record) => infoOf(record).id === id) : -1;
  const summary = records
    .map(infoOf)
    .findLastIndex(({ summary, finish, error }) => summary === true && finish && !error);
  const request = slotOfId(infoOf(records[summary]).parentID);
  if (request === -1) return range(0, records.length);
  const tail = slotOfId(
    asArray(records[request]?.parts)
      .map(asObject)
      .find(({ type }) => type === 'compaction')?.tail_start_id,
  );
  return [
    ...range(request, summary + 1),
    ...(tail === -1 ? [] : range(tail, request)),
    ...range(summary + 1, records.length),
  ];
}

/** Reads a message of version 2 that is not the assistant's. */
function readMessage(message: Message): void {
  const { raw } = message;
  message.injected = raw.type !== 'user' && raw.type !== 'compaction';
  const field = raw.type === 'compaction' ? 'summary' : 'text';
  if (typeof raw[field] === 'string') readContent(message, [field], raw[field]);
  else if (raw.type !== 'compaction') message.parts.push(otherPart(message, [], raw, raw.type));
  asArray(raw.files).forEach((file, index) => {
    message.parts.push(readContentItem(message, ['files', index], file));
  });
}

function readItems(message: Message, field: string): void {
  const items = asArray(message.raw[field]).map(asObject);
  let opensStep = false;
  items.forEach((item, index) => {
    opensStep ||= item.type === 'step-start';
    if (UNSENT_PARTS.test(textOf(item.type)) || item.ignored) return;
    const [first, ...rest] = readItem(message, [field, index], item);
    message.parts.push(Object.assign(first, { opensStep }), ...rest);
    opensStep = false;
  });
  message.injected = message.role === 'user' && items.every(({ synthetic }) => synthetic);
}

function readItem(message: Message, path: Path, raw: JsonObject): [Part, ...Part[]] {
  if (raw.type === 'reasoning') {
    const signature = asString(asObject(raw.native ?? asObject(raw.metadata).anthropic).signature);
    return [{ kind: 'reasoning', message, path, raw, text: textOf(raw.text), signature }];
  }
  if (raw.type !== 'tool') return [readContentItem(message, path, raw)];
  const state = asObject(raw.state);
  const shared = { message, path, raw, id: idOf(raw.callID ?? raw.id), name: textOf(raw.tool ?? raw.name) };
  const call: Part = { kind: 'call', ...shared, input: state.input, inputPath: [...path, 'state', 'input'] };
  if (state.status !== 'completed' && state.status !== 'error') return [call];
  const isError = state.status === 'error';
  return [
    call,
    { kind: 'result', ...shared, content: outputOf(message, [...path, 'state'], state), isError, inline: true },
  ];
}

function outputOf(message: Message, path: Path, state: JsonObject): Content[] {
  const { status, error, output, content, attachments, time } = state;
  if (status === 'error') return jsonOutput(message, [...path, 'error'], asObject(error).message ?? error);
  if (asObject(time).compacted) return jsonOutput(message, [...path, 'output'], PRUNED);
  const field = content ? 'content' : 'attachments';
  const items = asArray(content ?? attachments).map((item, index) =>
    readContentItem(message, [...path, field, index], item),
  );
  return [...jsonOutput(message, [...path, 'output'], output), ...items];
}

function readContentItem(message: Message, path: Path, raw: unknown): Content {
  const { type, text, mime, url, uri, data } = asObject(raw);
  if (type === 'text' && typeof text === 'string') return textPart(message, path, raw, text);
  // The text of an attached file or folder is in a part of its own.
  if (typeof mime !== 'string' || /^text\/|x-directory/.test(mime)) return otherPart(message, path, raw, type);
  return mediaPart(message, path, raw, { ...sourceOf(url ?? uri ?? data), medium: mediumOf(mime), mimeType: mime });
}

/** Finds what makes version 2 refuse an import, or leave a part of it out. */
function faultsIn(records: readonly JsonObject[]): SessionFault[] {
  const ids = new Set<unknown>();
  return records.flatMap(({ id, type, time, content }, slot): SessionFault[] => {
    const hasEmptyResult = asArray(content).some((item) => {
      const { status, content } = asObject(asObject(item).state);
      return status === 'completed' && asArray(content).length === 0;
    });
    const refusals = [
      ids.has(id) && 'the message has the id of an earlier one',
      (typeof id !== 'string' || !isPresent(asObject(time).created)) && 'the message has no id or no time.created',
      !MESSAGE_TYPES.test(textOf(type)) &&
        !UNSENT_MESSAGES.test(textOf(type)) &&
        'the message is of no type that OpenCode knows',
      hasEmptyResult && 'a completed call has no content',
    ].flatMap((cause) => (cause ? `${cause}, so the client will not import the session` : []));
    const isUnfinished = type === 'assistant' && !isPresent(asObject(time).completed);
    const losses = isUnfinished ? ['the reply has no time.completed, so an import leaves all of it out'] : [];
    const rule = ids.has(id) ? 'duplicate-record' : 'incomplete-record';
    ids.add(id);
    return [...refusals, ...losses].map((message) => ({ rule, slot, message }));
  });
}

const modelOf = ({ modelID, model }: JsonObject): string | undefined => asString(modelID ?? asObject(model).id);

function loggedContextIn(messages: readonly Message[]): LoggedContext | undefined {
  const sizeOf = ({ raw }: Message): number =>
    sum(usageOf(infoOf(raw)), ({ input, cacheRead, cacheWrite }) => input + cacheRead + cacheWrite);
  const reply = messages.findLast((message) => message.role === 'assistant' && sizeOf(message) > 0);
  // A compaction is sent first though it is stored later. Its own request, and those before it, had the old history.
  const slotOf = (message: Message | undefined): number => Number(message?.path.at(-1));
  if (!reply || slotOf(reply) < slotOf(messages[0]) || infoOf(reply.raw).summary === true) return undefined;
  return { tokens: sizeOf(reply), reply };
}

/** `input` leaves out the cached tokens, and `output` the reasoning, which is billed as output. */
function usageOf(info: JsonObject): Usage[] {
  if (!isObject(info.tokens)) return [];
  const { input, output, reasoning, cache } = info.tokens;
  return [
    {
      response: textOf([info.id, asObject(info.time).created]),
      model: modelOf(info) ?? 'unknown',
      input: numberIn(input),
      output: numberIn(output) + numberIn(reasoning),
      cacheRead: numberIn(asObject(cache).read),
      cacheWrite: numberIn(asObject(cache).write),
      // The client writes 0 for a model whose price it does not know.
      cost: numberIn(info.cost) || undefined,
      time: numberIn(asObject(info.time).created) || undefined,
    },
  ];
}
