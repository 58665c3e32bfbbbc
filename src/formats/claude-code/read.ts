/** Reads the live branch of a Claude Code session into messages, with its system prompt, tools and billed usage. */

import { textOf } from '../../json/text.js';
import { asArray, asObject, asString, isObject, type JsonObject, type Path } from '../../json/value.js';
import type { SessionIdentity } from '../../model/format.js';
import type { HistoryRef, LoggedContext, Message, RecordedError, Transcript, Usage } from '../../model/transcript.js';
import { gather } from '../../util/collections.js';
import { UnclearInput } from '../../util/errors.js';
import { ANTHROPIC_BLOCKS, readAnthropicBlock } from '../kit/anthropic-blocks.js';
import { otherPart, readContent, textPart } from '../kit/content.js';
import { defineFields } from '../kit/fields.js';
import { newMessage } from '../kit/messages.js';
import {
  addMessage,
  firstText,
  loggedContext,
  numberIn,
  preambleOf,
  recordedError,
  recordsOf,
  slotOf,
  textsIn,
  unknownRecordsIn,
} from '../kit/session/records.js';
import type { Link } from '../kit/session/relink.js';
import { readTool } from '../kit/tools.js';
import { blocksOf, branchOf, idsOf, isBoundary, isSynthetic, lastReplyIn, sideChainsIn } from './tree.js';

const CONTENT: Path = ['message', 'content'];
const WHOLE: Path = [];
/** How the text begins in the `user` records that the client writes by itself. */
const CLIENT_TEXT =
  /^\s*(<(local-command-|command-name>|bash-std|task-notification|system-reminder)|\[Request interrupted by user)/;
const COMMAND = /^.{0,200}?<command-name>([^<]*)<\/command-name>(?:.{0,200}?<command-args>([^<]*))?/s;
/** Older clients did not record how an attachment was rendered. They never sent attachments of these types. */
const UNSENT_ATTACHMENTS =
  /^(hook_(success|cancelled|non_blocking_error|permission_decision)|command_permissions|prompt_snapshot|session_context|thinking_stripped)$/;

/** The fields of a record's `message`. Those beside it are for the client alone, and are never sent. */
const FIELDS = defineFields({
  ...ANTHROPIC_BLOCKS,
  read: 'role content model usage',
  bookkeeping: 'id type stop_reason stop_sequence stop_details container context_management diagnostics',
});

const isTurn = ({ type }: JsonObject): boolean => type === 'user' || type === 'assistant';
/** Most releases of the client add bookkeeping, some with copies of messages. So only a linked message is looked into. */
const isUnknownTurn = (record: JsonObject): boolean => 'uuid' in record && isObject(record.message) && !isTurn(record);

/** Other clients have copied the links, but not the messages or the rules of resuming. */
function refuseLookAlike(records: readonly JsonObject[]): void {
  if (records.some((record) => isTurn(record) && 'content' in asObject(record.message))) return;
  const turns = records.filter(isTurn).map(({ message }) => asObject(message));
  if (turns.length === 0) return;
  const writer = turns.some((turn) => 'parts' in turn) ? 'Qwen Code' : 'another client';
  throw new UnclearInput(
    `this looks like a session of ${writer}, which convopack does not read: its records are linked like Claude Code's, but have no message.content`,
  );
}

export function readSession(ref: HistoryRef): Omit<Transcript, 'format'> {
  const records = recordsOf(ref);
  refuseLookAlike(records);
  const { chain, faults, late } = branchOf(records);
  const recordsRendering = records.some((record) => 'rendered' in record);
  const messages: Message[] = [];
  const answered = new Set<string | undefined>();
  for (const { slot } of chain) {
    const record = records[slot] ?? {};
    const message = newMessage(messages.length, record.type === 'assistant' ? 'assistant' : 'user', [slot], record);
    if (record.type === 'attachment') readAttachment(message, recordsRendering);
    else if (record.type === 'user' || (record.type === 'assistant' && !record.isApiErrorMessage)) readTurn(message);
    for (const part of message.parts) {
      if (part.kind === 'call') answered.delete(part.id);
      if (part.kind !== 'result') continue;
      // The client keeps the first of two results, and moves a late one up.
      part.pairingUnenforced = late.has(slot) || answered.has(part.id);
      answered.add(part.id);
    }
    // The client joins only the records of one reply. It wants a call's result before the next reply begins.
    message.opensTurn = asObject(record.message).id !== asObject(messages.at(-1)?.raw.message).id;
    if (message.sent) addMessage(messages, message, FIELDS, ['message']);
    else if (message.parts.length > 0) messages.push(message);
  }

  return {
    ...ref,
    ...promptOf(ref, records, chain),
    messages,
    model: asString(asObject(lastReplyIn(messages)?.raw.message).model),
    purpose: 'log',
    loggedContext: () => loggedContextIn(records, messages),
    ofSubagents: () => countCalls(sideChainsIn(records)),
    lastError: lastErrorIn(records, chain),
    faults,
    unknownRecords: unknownRecordsIn(records, isUnknownTurn),
    usage: () => gather(records, usageOf),
  };
}

function countCalls(records: readonly JsonObject[]): Record<'toolCalls' | 'toolResults', number> {
  const count = (type: 'tool_use' | 'tool_result'): number => records.flatMap((record) => idsOf(record, type)).length;
  return { toolCalls: count('tool_use'), toolResults: count('tool_result') };
}

function readTurn(message: Message): void {
  const { raw, parts } = message;
  message.sent = CONTENT;
  readContent(message, CONTENT, asObject(raw.message).content, readAnthropicBlock);
  if (message.role !== 'user') return;
  // The client sends a record's results first, whatever their order in it.
  if (parts.length > 1) parts.sort((a, b) => Number(b.kind === 'result') - Number(a.kind === 'result'));
  const isClients = parts.every((part) => part.kind === 'text' && CLIENT_TEXT.test(part.text.slice(0, 100)));
  message.injected = raw.isMeta === true || isClients || parts[0]?.kind === 'result';
}

function readAttachment(message: Message, recordsRendering: boolean): void {
  const { rendered, attachment } = message.raw;
  const { type } = asObject(attachment);
  message.injected = type !== 'queued_command';
  asArray(rendered).forEach((piece, index) => {
    readContent(message, ['rendered', index, 'content'], asObject(piece).content);
  });
  if (recordsRendering || UNSENT_ATTACHMENTS.test(textOf(type))) return;
  const { content, prompt = content } = asObject(attachment);
  const part =
    typeof prompt === 'string' && prompt
      ? textPart(message, WHOLE, prompt, prompt)
      : otherPart(message, WHOLE, attachment, type);
  message.parts.push(part);
}

/** The system prompt and the tools, each from the last snapshot on the branch that has it. */
function promptOf(
  ref: HistoryRef,
  records: readonly JsonObject[],
  chain: readonly Link[],
): Pick<Transcript, 'preamble' | 'tools'> {
  const attachmentAt = (slot: number): JsonObject => asObject(records[slot]?.attachment);
  const snapshots = chain.filter(({ slot }) => attachmentAt(slot).type === 'prompt_snapshot').map(({ slot }) => slot);
  const listIn = (field: string): (readonly [Path, unknown])[] => {
    const slot = snapshots.findLast((each) => field in attachmentAt(each)) ?? -1;
    return asArray(attachmentAt(slot)[field]).map((value, index) => [[slot, 'attachment', field, index], value]);
  };
  return {
    preamble: preambleOf(ref, listIn('systemPrompt')),
    tools: listIn('tools').map(([path, tool]) => {
      const { schema } = asObject(tool);
      return schema ? readTool(schema, [...path, 'schema']) : readTool(tool, path);
    }),
  };
}

/** Steps of a reply that are billed apart from it, and that its own figures leave out. */
const BILLED_APART: readonly unknown[] = ['compaction', 'advisor_message'];

/**
 * Every record of a reply repeats its usage, under one id. Some clients copy each record of a subagent into a
 * `progress` record, which may be the only copy left.
 */
function usageOf(outer: JsonObject): Usage[] {
  const record = outer.type === 'progress' ? asObject(asObject(outer.data).message) : outer;
  const { id, model, usage } = asObject(record.message);
  if (record.type !== 'assistant' || isSynthetic(record) || !usage) return [];
  const response = textOf(id ?? record.uuid);
  const time = asString(record.timestamp);
  const tokens = asObject(usage);
  // Fast mode has prices of its own, so it must not pass for the model at its usual speed.
  const name = tokens.speed === 'fast' ? `${textOf(model)}-fast` : textOf(model);
  const usages = [billed(response, name, tokens, time, numberIn(record.costUSD) || undefined)];
  asArray(tokens.iterations).forEach((each, index) => {
    const step = asObject(each);
    if (BILLED_APART.includes(step.type))
      usages.push(billed(`${response} ${index}`, asString(step.model) ?? name, step, time));
  });
  return usages;
}

function billed(response: string, model: string, tokens: JsonObject, time?: string, cost?: number): Usage {
  return {
    response,
    model,
    input: numberIn(tokens.input_tokens),
    output: numberIn(tokens.output_tokens),
    cacheRead: numberIn(tokens.cache_read_input_tokens),
    cacheWrite: numberIn(tokens.cache_creation_input_tokens),
    hourCacheWrite: numberIn(asObject(tokens.cache_creation).ephemeral_1h_input_tokens) || undefined,
    cost,
    time,
  };
}

/** The client logs an error as a reply of its own making. */
function lastErrorIn(records: readonly JsonObject[], chain: readonly Link[]): RecordedError | undefined {
  const isAnswer = (record: JsonObject = {}): boolean =>
    record.type === 'assistant' && (record.isApiErrorMessage === true || !isSynthetic(record));
  const slot = chain.findLast((link) => isAnswer(records[link.slot]))?.slot ?? -1;
  const record = records[slot];
  if (!record?.isApiErrorMessage) return undefined;
  const text = asObject(blocksOf(record)[0]).text ?? asObject(record.message).content;
  return recordedError(record, [slot], text, record.apiErrorStatus);
}

export function identify(history: HistoryRef): SessionIdentity {
  const records = recordsOf(history);
  const newest = records.toReversed();
  // A summary record may describe another session, whose leaf is not in this file.
  const summary = newest.find(
    ({ type, leafUuid }) => type === 'summary' && records.some(({ uuid }) => uuid === leafUuid),
  );
  return {
    id: firstText(newest, 'sessionId'),
    title: firstText(newest, 'customTitle') ?? firstText(newest, 'aiTitle') ?? asString(summary?.summary),
    project: firstText(records, 'cwd'),
    prompts: promptsIn(records),
  };
}

/** A slash command comes after every prompt, since `/clear` or `/model` says little about a session. */
function* promptsIn(records: readonly JsonObject[]): Generator<string> {
  const commands: string[] = [];
  for (const record of records) {
    if (record.type !== 'user' || record.isMeta || record.isCompactSummary) continue;
    for (const text of textsIn(asObject(record.message).content)) {
      const [, name, args = ''] = COMMAND.exec(text) ?? [];
      if (name) commands.push(`${name} ${args}`);
      else if (!CLIENT_TEXT.test(text.slice(0, 100))) yield text;
    }
  }
  yield* commands;
}

/** A reply that took several requests lists them as `iterations`, and the client goes by the last. */
function loggedContextIn(records: readonly JsonObject[], messages: readonly Message[]): LoggedContext | undefined {
  const reply = lastReplyIn(messages);
  // A reply that a compaction has preserved still has the size from before it.
  if (!reply || slotOf(reply) < records.findLastIndex(isBoundary)) return undefined;
  const usage = asObject(asObject(reply.raw.message).usage);
  const last = asObject(asArray(usage.iterations).at(-1) ?? usage);
  const cached = numberIn(last.cache_read_input_tokens) + numberIn(last.cache_creation_input_tokens);
  return loggedContext(numberIn(last.input_tokens) + cached, last, reply);
}
