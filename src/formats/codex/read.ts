/** Reads a Codex session. Each record is `{timestamp, ordinal, type, payload}`. Records have no links: the conversation is the last compaction's history, and then the items that follow it. */

import { stringify, textOf } from '../../json/text.js';
import { asArray, asObject, asString, isObject, isPresent, type JsonObject, type Path } from '../../json/value.js';
import { setField } from '../../model/edits.js';
import type { SessionIdentity } from '../../model/format.js';
import { resultText } from '../../model/notes.js';
import type {
  HistoryRef,
  LoggedContext,
  Message,
  RecordedError,
  SessionFault,
  Transcript,
  Usage,
} from '../../model/transcript.js';
import { textPart } from '../kit/content.js';
import { accountFor, defineFields } from '../kit/fields.js';
import { answerServerState, newMessage } from '../kit/messages.js';
import {
  appendRecord,
  firstText,
  loggedContext,
  MENDED,
  missingHeader,
  numberIn,
  preambleOf,
  recordedError,
  recordsOf,
  unknownRecordsIn,
  uuidFrom,
} from '../kit/session/records.js';
import { ITEM_FIELDS, linkSearchedTools, linkUnknownOutputs, readItem, roleOfItem } from '../openai-responses/items.js';

/** How the client's context messages begin. It sends only changes to them, so each stays while `world_state` does. */
const CONTEXT = /^\s*(<(environment_context|user_instructions)>|# AGENTS\.md instructions)/;
const CLIENT_TEXT = /^\s*<(subagent_notification|turn_aborted|user_shell_command|skill)>/;
/** The lines of a command's output that differ on every run. The exit code is not among them. */
const RUN_HEADER = /^(Chunk ID|Wall time|Original token count): .*\n/gm;

const FIELDS = defineFields({
  ...ITEM_FIELDS,
  bookkeeping: `${ITEM_FIELDS.bookkeeping} internal_chat_message_metadata_passthrough metadata`,
});

export function readSession(ref: HistoryRef): Omit<Transcript, 'format'> {
  const records = recordsOf(ref);
  const start = Math.max(
    0,
    records.findLastIndex(
      (record) => record.type === 'compacted' && Array.isArray(payloadOf(record).replacement_history),
    ),
  );
  let messages: Message[] = [];
  records.forEach((record, slot) => {
    // The client skips a line that has no timestamp.
    if (slot < start || !record.timestamp) return;
    const payload = payloadOf(record);
    if (record.type === 'response_item') add(messages, [slot], record, payload, ['payload']);
    else if (record.type === 'compacted') messages = afterCompaction(messages, record, slot);
    else if (payload.type === 'thread_rolled_back') messages = rolledBack(messages, numberIn(payload.num_turns));
  });
  messages.forEach((message, index) => {
    message.index = index;
  });
  linkUnknownOutputs(messages);
  linkSearchedTools(messages);

  const header = payloadOf(records[0]);
  // A fork holds no copy of the thread that it came from.
  const continues = Boolean(header.history_base) && start === 0;
  if (continues) answerServerState(messages);
  return {
    ...ref,
    messages,
    preamble: preambleOf(ref, [[[0, 'payload', 'base_instructions', 'text'], asObject(header.base_instructions).text]]),
    tools: [],
    model: asString(payloadOf(records.findLast(({ type }) => type === 'turn_context')).model),
    purpose: 'log',
    loggedContext: () => loggedContextIn(records, messages),
    lastError: lastErrorIn(ref, records),
    continues,
    stateless: true,
    faults: faultsIn(records),
    unknownRecords: unknownRecordsIn(records, (record, slot) => slot >= start && isUnknownItem(record)),
    usage: () => usageIn(records),
  };
}

/** Events repeat the calls of the items. An item that has no role is not read, and nor is a call in another record. */
function isUnknownItem(record: JsonObject): boolean {
  const role = roleOfItem(payloadOf(record));
  return record.type === 'response_item'
    ? !role
    : record.type !== 'event_msg' && (role === 'assistant' || role === 'tool');
}

function add(messages: Message[], path: Path, raw: JsonObject, item: JsonObject, base: Path): void {
  const role = item.type === 'ghost_snapshot' ? undefined : roleOfItem(item);
  if (!role) return;
  const message = newMessage(0, role, path, raw);
  readItem(message, item, base);
  accountFor(message, FIELDS, base);
  const [first] = message.parts;
  if (first?.kind === 'result') first.stableText = withoutRunHeader(resultText(first));
  const opening = first?.kind === 'text' ? first.text.slice(0, 100) : '';
  const kinds = asArray(asObject(item.internal_chat_message_metadata_passthrough).content_item_kinds).map(textOf);
  const isPersons =
    kinds.length > 0
      ? kinds.some((kind) => /^(user\.|compaction\.|unknown)/.test(kind))
      : !CONTEXT.test(opening) && !CLIENT_TEXT.test(opening);
  message.injected = role === 'user' && !isPersons;
  if (first && (role === 'system' || (message.injected && CONTEXT.test(opening)))) first.essential = true;
  messages.push(message);
}

function withoutRunHeader(text: string): string | undefined {
  const end = text.slice(0, 400).indexOf('Output:\n');
  return end === -1 ? undefined : text.slice(0, end).replace(RUN_HEADER, '') + text.slice(end);
}

function afterCompaction(before: Message[], record: JsonObject, slot: number): Message[] {
  const { replacement_history: history, message: summary } = payloadOf(record);
  if (Array.isArray(history)) {
    const messages: Message[] = [];
    for (const [index, item] of history.entries())
      add(messages, [slot, 'payload', 'replacement_history', index], asObject(item), asObject(item), []);
    return messages;
  }
  // Older clients keep the prompts, and add the summary.
  const message = newMessage(0, 'user', [slot], record);
  message.parts.push({
    ...textPart(message, ['payload', 'message'], summary, asString(summary) ?? ''),
    essential: true,
  });
  return [...before.filter(isPrompt), message];
}

const isPrompt = ({ role, injected }: Message): boolean => role === 'user' && !injected;

function rolledBack(messages: Message[], turns: number): Message[] {
  const prompts = messages.filter(isPrompt);
  const first = turns > 0 ? (prompts.at(-turns) ?? prompts[0]) : undefined;
  return first ? messages.slice(0, messages.indexOf(first)) : messages;
}

export const payloadOf = (record: JsonObject | undefined): JsonObject => asObject(record?.payload);

const isPaginated = (records: readonly JsonObject[]): boolean => payloadOf(records[0]).history_mode === 'paginated';
const nextOrdinal = (records: readonly JsonObject[]): number =>
  records.reduce((next, { ordinal }) => Math.max(next, numberIn(ordinal) + 1), 0);

/** Makes a record with the timestamp and the ordinal that it needs to follow `records`. */
export function recordAfter(records: readonly JsonObject[], type: string, payload: JsonObject): JsonObject {
  const { timestamp } = records.findLast((record) => record.timestamp) ?? {};
  return { timestamp, ...(isPaginated(records) && { ordinal: nextOrdinal(records) }), type, payload };
}

/** In a paginated log, the client cannot resume unless the last record has an ordinal. */
export function missingOrdinal(records: readonly JsonObject[]): number | undefined {
  return isPaginated(records) && !isPresent(records.at(-1)?.ordinal) ? nextOrdinal(records) : undefined;
}

function faultsIn(records: readonly JsonObject[]): SessionFault[] {
  const faults: SessionFault[] = [];
  const header = missingHeader(
    records,
    ({ type }) => type === 'session_meta',
    () => newHeader(records),
  );
  if (header) faults.push(header);
  const incomplete = (slot: number, field: string, value: unknown, outcome: string): void => {
    const message = `the record has no ${field}, so the client ${outcome}`;
    faults.push({ rule: 'incomplete-record', slot, message, fix: () => [setField(undefined, [slot, field], value)] });
  };
  let timestamp = records.find((record) => record.timestamp)?.timestamp;
  records.forEach((record, slot) => {
    if (record.timestamp) timestamp = record.timestamp;
    else if (timestamp && (record.type === 'response_item' || record.type === 'compacted'))
      incomplete(slot, 'timestamp', timestamp, 'skips it');
  });
  const ordinal = missingOrdinal(records);
  if (ordinal !== undefined) incomplete(records.length - 1, 'ordinal', ordinal, 'will not resume');
  return faults;
}

function newHeader(records: readonly JsonObject[]): JsonObject {
  const found = (read: (payload: JsonObject) => unknown): string | undefined =>
    records.map((record) => asString(read(payloadOf(record)))).find(Boolean);
  const { timestamp } = records.find((record) => record.timestamp) ?? {};
  const id = found(({ thread_id }) => thread_id) ?? uuidFrom(textOf(timestamp));
  const paginated = records.some(({ ordinal }) => isPresent(ordinal));
  const payload = {
    id,
    session_id: found(({ session_id }) => session_id) ?? id,
    timestamp,
    cwd: found(({ cwd }) => cwd) ?? '.',
    originator: 'convopack',
    cli_version: '0.0.0',
    source: 'cli',
    model_provider: found(({ thread_settings }) => asObject(thread_settings).model_provider_id) ?? 'openai',
    ...(paginated && { history_mode: 'paginated' }),
  };
  return { timestamp, ...(paginated && { ordinal: 0 }), type: 'session_meta', payload };
}

export const isCount = (record: JsonObject): boolean =>
  payloadOf(record).type === 'token_count' && isObject(payloadOf(record).info);

/** Older logs have only `token_count` events. Those repeat, but the running total tells one response from the next. */
function usageIn(records: readonly JsonObject[]): Usage[] {
  const firstRecorded = records.findIndex(({ type }) => type === 'token_usage_record');
  const usages: Usage[] = [];
  let model = 'unknown';
  let total: unknown;
  let isCopied = false;
  records.forEach((record, slot) => {
    const payload = payloadOf(record);
    if (record.type === 'turn_context') {
      model = asString(payload.model) ?? model;
      isCopied = precedesFork(payload.turn_id, payloadOf(records[0]));
    } else if (record.type === 'token_usage_record' && !isCopied)
      usages.push(usageOf(textOf(payload.response_id), asString(payload.model) ?? model, payload.usage, record));
    else if (isCount(record) && (firstRecorded === -1 || slot < firstRecorded)) {
      const { total_token_usage, last_token_usage } = asObject(payload.info);
      const previous = total;
      total = asObject(total_token_usage).total_tokens;
      // A fork repeats its parent's events, with new times and the same counts.
      if (total !== previous && !isCopied)
        usages.push(usageOf(stringify([total_token_usage, last_token_usage]), model, last_token_usage, record));
    }
  });
  return usages;
}

const TIME_ORDERED_ID = /^[\da-f]{8}-[\da-f]{4}-7/;

/** Whether a turn is older than the fork that holds it, and so was billed to the parent. UUIDs of version 7 sort by time. */
function precedesFork(turn: unknown, { id, forked_from_id }: JsonObject): boolean {
  const [turnId, forkId] = [textOf(turn), textOf(id)];
  return Boolean(forked_from_id) && TIME_ORDERED_ID.test(turnId) && TIME_ORDERED_ID.test(forkId) && turnId < forkId;
}

function usageOf(response: string, model: string, usage: unknown, { timestamp }: JsonObject): Usage {
  const { input_tokens, output_tokens, cached_input_tokens, cache_write_input_tokens } = asObject(usage);
  const [cacheRead, cacheWrite] = [numberIn(cached_input_tokens), numberIn(cache_write_input_tokens)];
  return {
    response,
    model,
    input: Math.max(0, numberIn(input_tokens) - cacheRead - cacheWrite),
    output: numberIn(output_tokens),
    cacheRead,
    cacheWrite,
    time: asString(timestamp),
  };
}

/** An error is an event of its own, or a field of the event that ends the turn. */
function lastErrorIn(history: HistoryRef, records: readonly JsonObject[]): RecordedError | undefined {
  const errorIn = (record: JsonObject): JsonObject | undefined => {
    const payload = record.type === 'event_msg' ? payloadOf(record) : {};
    return payload.type === 'error'
      ? payload
      : payload.type === 'task_complete' && payload.error
        ? asObject(payload.error)
        : undefined;
  };
  const supersedes = (record: JsonObject): boolean =>
    MENDED in record ||
    record.type === 'compacted' ||
    payloadOf(record).type === 'thread_rolled_back' ||
    (record.type === 'response_item' && roleOfItem(payloadOf(record)) === 'assistant');
  const slot = records.findLastIndex((record) => errorIn(record) || supersedes(record));
  const record = records[slot] ?? {};
  const logged = errorIn(record);
  const error = logged && recordedError(record, [slot], logged.message);
  // The client's index points into the file by offset, so the mark goes on a new event that says nothing else.
  const mark = (): JsonObject => ({
    ...recordAfter(records, 'event_msg', { type: 'token_count', info: null }),
    [MENDED]: true,
  });
  return error && { ...error, dismiss: () => [appendRecord(history, mark())] };
}

export function identify(history: HistoryRef): SessionIdentity {
  const records = recordsOf(history);
  return {
    id: asString(payloadOf(records[0]).id),
    title: firstText(records.toReversed(), 'payload', 'thread_name'),
    project: firstText(records, 'payload', 'cwd'),
  };
}

/** The count that follows a compaction has only a total, which covers the whole history. */
function loggedContextIn(records: readonly JsonObject[], messages: readonly Message[]): LoggedContext | undefined {
  const count = records.findLast(isCount);
  const { input_tokens, total_tokens } = asObject(asObject(payloadOf(count).info).last_token_usage);
  const reply = numberIn(input_tokens) > 0 ? messages.findLast(({ role }) => role === 'assistant') : undefined;
  return loggedContext(numberIn(input_tokens) || numberIn(total_tokens), count, reply);
}
