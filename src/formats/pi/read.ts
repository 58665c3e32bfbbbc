/** Reads the live branch of a pi session into messages, with its system prompt, tools and billed usage. */

import { textOf } from '../../json/text.js';
import { asArray, asObject, asString, isObject, type JsonObject, type Path, valueAt } from '../../json/value.js';
import { drop } from '../../model/edits.js';
import type { SessionIdentity } from '../../model/format.js';
import type {
  HistoryRef,
  LoggedContext,
  Message,
  Part,
  RecordedError,
  Role,
  SessionFault,
  ToolDefinition,
  Transcript,
  Usage,
} from '../../model/transcript.js';
import { getOrCreate, lazy } from '../../util/collections.js';
import { readBlock, readContent, readOutput, textBlock, textPart } from '../kit/content.js';
import { BLOCK_FIELDS, defineFields } from '../kit/fields.js';
import { idOf, newMessage } from '../kit/messages.js';
import {
  addMessage,
  loggedContext,
  numberIn,
  preambleOf,
  recordedError,
  recordsOf,
  slotOf,
  textsIn,
  unknownRecordsIn,
} from '../kit/session/records.js';
import { readTool } from '../kit/tools.js';
import { type Branch, branchOf, isFromClaude, replyOf } from './tree.js';

/** The fields of an entry's `message`. Those beside it are for the client alone, and are never sent. */
const FIELDS = defineFields({
  read: 'role content api model usage stopReason responseId',
  bookkeeping: `provider responseModel rawStopReason errorMessage thinkingLevel timestamp details diagnostics
    customType display fullOutputPath`,
  beside: { result: 'toolCallId toolName', text: 'command output' },
  block: {
    read: `${BLOCK_FIELDS} id name arguments thinking thinkingSignature`,
    bookkeeping: 'textSignature thoughtSignature partialJson partialArgs',
  },
});

export function readSession(ref: HistoryRef): Omit<Transcript, 'format'> {
  const records = recordsOf(ref);
  const branch = branchOf(records);
  const { slots, compaction, faults } = branch;
  const edits = new Map(
    slots
      .map((slot) => records[slot] ?? {})
      .filter(({ type }) => type === 'context_edit')
      .map((edit) => [edit.targetId, edit]),
  );
  const messages: Message[] = [];
  const sent = slots.filter((slot) => records[slot]?.type !== 'compaction');
  for (const slot of compaction === undefined ? sent : [compaction, ...sent]) {
    const record = edited(records[slot] ?? {}, edits.get(records[slot]?.id));
    const role = record && roleOf(record);
    if (!record || !role) continue;
    const message = newMessage(messages.length, role, [slot], record);
    readParts(message);
    addMessage(messages, message, FIELDS, ['message']);
  }
  const lastReply = messages.findLast(({ role }) => role === 'assistant');
  return {
    ...ref,
    ...promptOf(ref, records, branch),
    messages,
    model: lastReply && asString(replyOf(lastReply.raw).model),
    purpose: 'log',
    loggedContext: () => loggedContextIn(messages, compaction),
    lastError: lastErrorIn(records, slots),
    faults: [...faults, ...messages.flatMap(loneReasoning)],
    unknownRecords: unknownEntriesIn(records, slots),
    usage: () => usageIn(records),
  };
}

const KNOWN_TYPES =
  /^(session(_info)?|compaction|context_edit|branch_summary|custom(_message)?|(model|thinking_level)_change|label|usage)$/;

const isKnown = (record: JsonObject): boolean =>
  record.type === 'message' ? replyOf(record).role !== undefined : KNOWN_TYPES.test(textOf(record.type));

/** An entry with no link is on no other branch, so it may belong to the live one. */
function unknownEntriesIn(records: readonly JsonObject[], slots: readonly number[]): Transcript['unknownRecords'] {
  const live = lazy(() => new Set(slots));
  return unknownRecordsIn(records, (entry, slot) => !isKnown(entry) && (!('parentId' in entry) || live().has(slot)));
}

const views = new WeakMap<JsonObject, JsonObject>();

/** An entry as a later `context_edit` has it sent. The view is remembered, so that it is the same at each reading. */
function edited(record: JsonObject, edit: JsonObject | undefined): JsonObject | undefined {
  if (!edit) return record;
  if (!isObject(edit.replacement)) return undefined;
  const { content: given } = edit.replacement;
  const content = typeof given === 'string' ? [textBlock(given)] : given;
  return getOrCreate(views, edit, () =>
    record.message ? { ...record, message: { ...replyOf(record), content } } : { ...record, content },
  );
}

export const isFinished = (stopReason: unknown): boolean => stopReason !== 'aborted' && stopReason !== 'error';

function roleOf(record: JsonObject): Role | undefined {
  if (record.type === 'compaction' || record.type === 'branch_summary' || record.type === 'custom_message')
    return 'user';
  if (record.type !== 'message') return undefined;
  const { role, stopReason, excludeFromContext } = replyOf(record);
  // The client leaves out a reply that did not finish, though not the results of its calls.
  if (role === 'assistant') return isFinished(stopReason) ? role : undefined;
  if (role === 'toolResult') return 'tool';
  return role === undefined || role === 'system' || excludeFromContext ? undefined : 'user';
}

function loneReasoning(message: Message): SessionFault[] {
  const last = message.parts.at(-1);
  if (!last || !isReasoningItem(last)) return [];
  return [
    {
      rule: 'lone-reasoning',
      slot: slotOf(message),
      message: 'the reply ends on reasoning, with no item after it',
      fix: () => [drop(last)],
    },
  ];
}

const CONTENT: Path = ['message', 'content'];
const WHOLE: Path = [];

/** On the Responses API an id is `call_…|fc_…`, of which the first half pairs. */
const callIdOf = (id: unknown): string => idOf(id).replace(/\|.*/s, '');

function readParts(message: Message): void {
  const { raw, parts } = message;
  const { role, content, toolCallId, toolName, isError, command, output } = replyOf(raw);
  if (typeof raw.summary === 'string') parts.push(textPart(message, ['summary'], raw.summary, raw.summary));
  else if (raw.type === 'custom_message') readContent(message, ['content'], raw.content);
  else if (role === 'bashExecution')
    parts.push(textPart(message, WHOLE, raw, `Ran \`${textOf(command)}\`\n${textOf(output)}`));
  else if (role !== 'toolResult') readContent(message, CONTENT, content, readReplyBlock);
  else {
    const result = readOutput(message, CONTENT, content);
    parts.push({
      kind: 'result',
      message,
      path: WHOLE,
      raw,
      id: callIdOf(toolCallId),
      name: asString(toolName),
      content: result,
      isError: isError === true,
    });
  }
  message.injected = message.role === 'user' && role !== 'user' && raw.type !== 'compaction';
}

function readReplyBlock(message: Message, path: Path, raw: unknown): Part {
  const block = asObject(raw);
  if (block.type === 'toolCall') {
    const inputPath = [...path, 'arguments'];
    return {
      kind: 'call',
      message,
      path,
      raw,
      id: callIdOf(block.id),
      name: asString(block.name) ?? '',
      input: block.arguments,
      inputPath,
    };
  }
  if (block.type !== 'thinking') return readBlock(message, path, raw);
  const signature = asString(block.thinkingSignature) || undefined;
  const bindsPrefix = signature !== undefined && isFromClaude(message.raw);
  return { kind: 'reasoning', message, path, raw, text: asString(block.thinking) ?? '', signature, bindsPrefix };
}

/** On the Responses API, a signature holds the whole reasoning item. */
export const isReasoningItem = (part: Part): boolean =>
  part.kind === 'reasoning' && Boolean(part.signature?.startsWith('{'));

/** The system entries each patch the prompt and the tools, starting from the last compaction's checkpoint. */
function promptOf(
  ref: HistoryRef,
  records: readonly JsonObject[],
  { slots, compaction = -1 }: Branch,
): Pick<Transcript, 'preamble' | 'tools'> {
  const checkpoint = isObject(records[compaction]?.systemMessage);
  const entries = slots.filter(
    (slot) => replyOf(records[slot] ?? {}).role === 'system' && (!checkpoint || slot > compaction),
  );
  const texts = new Map<string, readonly [Path, unknown]>();
  const tools = new Map<unknown, ToolDefinition>();
  for (const path of [
    ...(checkpoint ? [[compaction, 'systemMessage']] : []),
    ...entries.map((slot) => [slot, 'message']),
  ]) {
    const { content, sections, toolsAdded, toolsRemoved } = asObject(valueAt(records, path));
    texts.set(path.join(), [[...path, 'content'], content]);
    for (const [name, text] of Object.entries(asObject(sections))) texts.set(name, [[...path, 'sections', name], text]);
    for (const tool of asArray(toolsRemoved)) tools.delete(asObject(tool).name);
    for (const [index, tool] of asArray(toolsAdded).entries())
      tools.set(asObject(tool).name, readTool(tool, [...path, 'toolsAdded', index]));
  }
  return { preamble: preambleOf(ref, [...texts.values()]), tools: [...tools.values()] };
}

function usageIn(records: readonly JsonObject[]): Usage[] {
  let model = 'unknown';
  return records.flatMap((record) => {
    const holder = record.type === 'message' ? replyOf(record) : record;
    model = asString(holder.model) ?? model;
    if (!isObject(holder.usage)) return [];
    const { input, output, cacheRead, cacheWrite } = holder.usage;
    const response = asString(holder.responseId) ?? textOf([record.id, record.timestamp]);
    return [
      {
        response,
        model,
        input: numberIn(input),
        output: numberIn(output),
        cacheRead: numberIn(cacheRead),
        cacheWrite: numberIn(cacheWrite),
        // The client writes 0 for a model whose price it does not know.
        cost: numberIn(asObject(holder.usage.cost).total) || undefined,
        time: asString(record.timestamp),
      },
    ];
  });
}

function lastErrorIn(records: readonly JsonObject[], slots: readonly number[]): RecordedError | undefined {
  const isAnswer = (record: JsonObject = {}): boolean =>
    record.type === 'compaction' || (replyOf(record).role === 'assistant' && replyOf(record).stopReason !== 'aborted');
  const slot = slots.findLast((each) => isAnswer(records[each])) ?? -1;
  const record = records[slot] ?? {};
  const { stopReason, errorMessage } = replyOf(record);
  return stopReason === 'error' ? recordedError(record, [slot], errorMessage) : undefined;
}

export function identify(history: HistoryRef): SessionIdentity {
  const records = recordsOf(history);
  const { id, cwd } = records.find(({ type }) => type === 'session') ?? {};
  const { name } = records.findLast(({ type }) => type === 'session_info') ?? {};
  return { id: asString(id), title: asString(name), project: asString(cwd), prompts: promptsIn(records) };
}

function* promptsIn(records: readonly JsonObject[]): Generator<string> {
  for (const record of records) if (replyOf(record).role === 'user') yield* textsIn(replyOf(record).content);
}

/** An edit lowers `totalTokens` alone, since the other figures were billed. */
function loggedContextIn(messages: readonly Message[], compaction = -1): LoggedContext | undefined {
  const sizeOf = ({ raw }: Message): number => {
    const { input, cacheRead, cacheWrite, totalTokens } = asObject(replyOf(raw).usage);
    return Math.min(numberIn(input) + numberIn(cacheRead) + numberIn(cacheWrite), numberIn(totalTokens) || Infinity);
  };
  const reply = messages.findLast((message) => message.role === 'assistant' && sizeOf(message) > 0);
  // A reply that a compaction has kept still has the size from before it.
  if (!reply || slotOf(reply) < compaction) return undefined;
  return loggedContext(sizeOf(reply), replyOf(reply.raw).usage, reply);
}
