/** Reads the live messages of a Gemini CLI session into what the client sends when it resumes. */

import { textOf } from '../../json/text.js';
import { asArray, asObject, asString, isObject, isPresent, type JsonObject, type Path } from '../../json/value.js';
import type { SessionIdentity } from '../../model/format.js';
import type {
  Call,
  Content,
  HistoryRef,
  LoggedContext,
  Message,
  RecordedError,
  Result,
  Transcript,
  Usage,
} from '../../model/transcript.js';
import { PART_FIELDS, readParts } from '../gemini/parts.js';
import { jsonOutput } from '../kit/content.js';
import { defineFields } from '../kit/fields.js';
import { idOf, newMessage } from '../kit/messages.js';
import { addMessage, firstText, loggedContext, numberIn, recordedError, recordsOf } from '../kit/session/records.js';
import { type Entry, Journal } from './journal.js';

const CONTENT: Path = ['content'];
/** The client leaves out a user message that is blank or begins like this: a command, or context that it builds afresh. */
const UNSENT = /^\s*($|[/?]|<(session|hook)_context>)/;
/** The types of the messages that the client shows and never sends. */
const NOTICES: readonly unknown[] = ['info', 'warning', 'error'];

const FIELDS = defineFields({
  ...PART_FIELDS,
  read: 'id type content toolCalls model tokens',
  bookkeeping: 'timestamp thoughts displayContent',
  // An entry of `toolCalls` is a block too.
  block: {
    ...PART_FIELDS.block,
    read: `${PART_FIELDS.block.read} id name args result`,
    bookkeeping: `${PART_FIELDS.block.bookkeeping} status timestamp displayName description resultDisplay agentId`,
  },
});

/** The client takes a string or a single part wherever a list of parts may stand. */
const partsIn = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : value ? [value] : []);

export const responseIn = (part: unknown): JsonObject | undefined => {
  const { functionResponse } = asObject(part);
  return isObject(functionResponse) ? functionResponse : undefined;
};

/** After a resume, each parallel call's `result` holds the responses of all its siblings. This leaves those out. */
export function ownParts({ id, result }: JsonObject): unknown[] {
  const parts = partsIn(result);
  const own =
    parts.find((part) => responseIn(part)?.id === id) ??
    parts.find((part) => responseIn(part) && !responseIn(part)?.id);
  return parts.filter((part) => part === own || !responseIn(part));
}

/** Returns the responses in the user's messages between the reply at `index` and the next one. */
export function responsesAfter(records: readonly JsonObject[], index: number): JsonObject[] {
  const parts: JsonObject[] = [];
  for (let next = index + 1; next < records.length && records[next]?.type !== 'gemini'; next++) {
    if (records[next]?.type === 'user') parts.push(...partsIn(records[next]?.content).filter(responseIn).map(asObject));
  }
  return parts;
}

export function readSession(history: HistoryRef): Omit<Transcript, 'format'> {
  const journal = new Journal(history);
  const entries = [...journal.entries.values()];
  const records = entries.map(({ record }) => record);
  const messages: Message[] = [];
  const answered = new Set<unknown>();
  const unknownRecords = [...journal.unknown];
  entries.forEach(({ record, copies }, index) => {
    const message = newMessage(
      messages.length,
      record.type === 'gemini' ? 'assistant' : 'user',
      copies.at(-1) ?? [],
      record,
    );
    if (record.type === 'gemini') {
      answered.clear();
      readReply(message, new Set(responsesAfter(records, index).map((part) => responseIn(part)?.id || undefined)));
    } else if (record.type === 'user') readUser(message, answered);
    else if (!NOTICES.includes(record.type)) unknownRecords.push({ path: message.path, value: record });
    if (record.type === 'gemini' || message.parts.length > 0) addMessage(messages, message, FIELDS);
  });
  return {
    ...history,
    messages,
    tools: [],
    model: asString(records.findLast(({ model }) => model)?.model),
    purpose: 'log',
    loggedContext: () => loggedContextIn(messages),
    lastError: lastErrorIn(entries),
    faults: journal.faults,
    unknownRecords,
    usage: () => [...journal.written.values()].flatMap(usageOf),
  };
}

function readUser(message: Message, answered: Set<unknown>): void {
  readParts(message, CONTENT, message.raw.content);
  message.sent = CONTENT;
  const opening = message.parts.map((part) => (part.kind === 'text' ? part.text.slice(0, 200) : part.kind)).join('');
  if (UNSENT.test(opening)) message.parts = [];
  for (const part of message.parts) {
    if (part.kind !== 'result' || !part.id) continue;
    // The client keeps the first of two results.
    part.pairingUnenforced = answered.has(part.id);
    answered.add(part.id);
  }
}

/**
 * A reply's calls are in its `toolCalls`, and after a resume in its `content` too, which then wins. If no user message
 * has a call's result, the client sends the copy in `toolCalls`. `recorded` holds the ids that do have one.
 */
function readReply(message: Message, recorded: ReadonlySet<unknown>): void {
  const { content, toolCalls } = message.raw;
  readParts(message, CONTENT, content);
  const isInContent =
    message.parts.some(({ kind }) => kind === 'call') || partsIn(content).some((part) => asObject(part).thought);
  // Thoughts are stored, but not sent.
  const sent = message.parts.filter(({ raw }) => !asObject(raw).thought);
  const unmatched = asArray(toolCalls).map((raw, index) => ({ raw: asObject(raw), path: ['toolCalls', index] }));
  if (!isInContent) sent.push(...unmatched.map(({ raw, path }) => readCall(message, path, raw)));

  message.parts = [];
  for (const part of sent) {
    message.parts.push(part);
    if (part.kind !== 'call') continue;
    const index = unmatched.findIndex(({ raw }) => (idOf(raw.id) || undefined) === part.id);
    const [stored] = index === -1 ? [] : unmatched.splice(index, 1);
    if (!stored) continue;
    if (isInContent) part.markers = [stored.path];
    if (!recorded.has(part.id) && ownParts(stored.raw).length > 0)
      message.parts.push(readStoredResult(part, stored.path, stored.raw));
  }
}

function readCall(message: Message, path: Path, raw: JsonObject): Call {
  const inputPath = isPresent(raw.args) ? [...path, 'args'] : undefined;
  return {
    kind: 'call',
    message,
    path,
    raw,
    id: idOf(raw.id) || undefined,
    name: textOf(raw.name),
    input: raw.args,
    inputPath,
  };
}

function readStoredResult({ message, id, name }: Call, callPath: Path, stored: JsonObject): Result {
  const path = [...callPath, 'result'];
  const holder = newMessage(-1, 'user', [], stored);
  readParts(holder, path, ownParts(stored));
  const content = holder.parts.flatMap((part): Content[] => {
    if (part.kind === 'result') return part.content;
    return part.kind === 'call' || part.kind === 'reasoning' ? jsonOutput(message, path, part.raw) : [part];
  });
  return {
    kind: 'result',
    message,
    path,
    raw: stored.result,
    id,
    name,
    content: content.map((part) => ({ ...part, message, path })),
    isError: holder.parts.some((part) => part.kind === 'result' && part.isError),
    inline: true,
  };
}

/** `input` includes the cached tokens, and thoughts are billed as output. */
function usageOf({ id, model, tokens, timestamp }: JsonObject): Usage[] {
  if (!isObject(tokens)) return [];
  const cacheRead = numberIn(tokens.cached);
  const input = Math.max(0, numberIn(tokens.input) - cacheRead) + numberIn(tokens.tool);
  const output = numberIn(tokens.output) + numberIn(tokens.thoughts);
  return [
    {
      response: textOf(id),
      model: asString(model) ?? 'unknown',
      input,
      output,
      cacheRead,
      cacheWrite: 0,
      time: asString(timestamp),
    },
  ];
}

/** The client logs its own errors, such as a mistyped command, in the same way as the provider's. */
function lastErrorIn(entries: readonly Entry[]): RecordedError | undefined {
  const textIn = ({ content }: JsonObject): string =>
    partsIn(content)
      .map((part) => textOf(asObject(part).text ?? part))
      .join('');
  const last = entries.findLast(
    ({ record }) => record.type === 'gemini' || (record.type === 'error' && /API Error/i.test(textIn(record))),
  );
  return last?.record.type === 'error'
    ? recordedError(last.record, last.copies.at(-1) ?? [], textIn(last.record))
    : undefined;
}

export function identify(history: HistoryRef): SessionIdentity {
  const headers =
    history.list.length > 0
      ? [asObject(history.root)]
      : recordsOf(history).map((record) => asObject(record.$set ?? record));
  return { id: firstText(headers, 'sessionId'), title: firstText(headers.toReversed(), 'summary') };
}

export const lastBilledIn = (messages: readonly Message[]): Message | undefined =>
  messages.findLast(({ raw }) => isObject(raw.tokens));

function loggedContextIn(messages: readonly Message[]): LoggedContext | undefined {
  const reply = lastBilledIn(messages);
  return loggedContext(numberIn(asObject(reply?.raw.tokens).input), reply?.raw.tokens, reply);
}
