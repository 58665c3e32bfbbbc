/** The items of OpenAI's Agents SDK for JavaScript: Responses items in camel case, with extras under `providerData`. */

import { set } from '../../json/patch.js';
import { textOf } from '../../json/text.js';
import { asArray, asObject, isObject, isPresent, type JsonObject, type Path } from '../../json/value.js';
import { deleteField, type Edit, messageOf, type NewContent } from '../../model/edits.js';
import { Evidence, type MessageFormat } from '../../model/format.js';
import type { Call, Content, Message, Role, Transcript } from '../../model/transcript.js';
import { jsonOutput, readBlock, readContent, textBlock, toBlocks, toText } from '../kit/content.js';
import { BLOCK_FIELDS, defineFields } from '../kit/fields.js';
import {
  answerServerState,
  modelField,
  preambleUnder,
  readMessages,
  releaseOldCompactions,
  transcriptAt,
} from '../kit/messages.js';
import { readTools } from '../kit/tools.js';
import { ITEM_TURNS, openaiResponses } from '../openai-responses/index.js';
import { ITEM_FIELDS, isMessageItem, linkSearchedTools, readItem, roleOfItem } from '../openai-responses/items.js';
import { danglingReasoning } from '../openai-responses/rules/dangling-reasoning.js';
import { inputText, itemWriter, messageItem } from '../openai-responses/write.js';

/** The types of Responses for those that the SDK names differently. */
const ITEM_TYPES = new Map<unknown, string>([
  ['function_call_result', 'function_call_output'],
  ['computer_call_result', 'computer_call_output'],
]);
/** The types under which the shared reader finds each block's source. */
const BLOCK_TYPES = new Map<unknown, string>([
  ['input_image', 'image'],
  ['input_file', 'file'],
  ['computer_screenshot', 'image'],
]);

function isOwnBlock(block: unknown): boolean {
  const { type, providerData, image, file } = asObject(block);
  return (type === 'output_text' && isPresent(providerData)) || (BLOCK_TYPES.has(type) && isPresent(image ?? file));
}

function recognize(item: JsonObject): Evidence {
  const { type, role, callId, providerData, content } = item;
  if (ITEM_TYPES.has(type)) return Evidence.calls;
  if (type === 'hosted_tool_call' || (role && asArray(content).some(isOwnBlock))) return Evidence.marked;
  if (callId === undefined && providerData === undefined) return Evidence.none;
  if (role) return type === 'message' ? Evidence.marked : Evidence.none;
  const evidence = openaiResponses.recognize(item);
  return callId === undefined && evidence === Evidence.calls ? Evidence.marked : evidence;
}

/** The item as Responses spells it, so that one reader serves both. */
function asResponsesItem(item: JsonObject): JsonObject {
  const { type, callId, call_id, caller, rawContent, output } = item;
  const extras = asObject(item.providerData);
  const withExitCode = (chunk: unknown): JsonObject => {
    const outcome = asObject(asObject(chunk).outcome);
    return { ...asObject(chunk), outcome: { ...outcome, exit_code: outcome.exitCode } };
  };
  return {
    ...item,
    type: ITEM_TYPES.get(type) ?? type,
    call_id: callId ?? call_id ?? (ITEM_TYPES.has(type) ? '' : extras.call_id),
    caller: { caller_id: asObject(caller).callerId },
    summary: rawContent,
    encrypted_content: extras.encrypted_content ?? extras.encryptedContent,
    ...(type === 'shell_call_output' && { output: asArray(output).map(withExitCode) }),
  };
}

function readContentBlock(message: Message, path: Path, raw: unknown): Content {
  const block = asObject(raw);
  const type = BLOCK_TYPES.get(block.type) ?? block.type ?? 'text';
  const { mediaType } = asObject(block.image ?? block.file);
  return { ...readBlock(message, path, { ...block, type, mediaType }), raw };
}

/** An output is a string, one block, or a list of blocks. */
function readOutput(message: Message, output: unknown): Content[] {
  const path = ['output'];
  const content = Array.isArray(output)
    ? output.map((raw, index) => readContentBlock(message, [...path, index], raw))
    : [readContentBlock(message, path, output)];
  return content.every(({ kind }) => kind === 'other') ? jsonOutput(message, path, output) : content;
}

function readParts(message: Message): void {
  const { raw } = message;
  if (isMessageItem(raw) && isPresent(raw.role)) {
    readContent(message, ['content'], raw.content, readContentBlock);
    return;
  }
  const item = asResponsesItem(raw);
  readItem(message, item);
  for (const part of message.parts) {
    part.raw = raw;
    if (part.kind !== 'result' || !/^(function|computer)_/.test(textOf(item.type))) continue;
    // An output that is one block is no fault here, so no rule may write it as a string.
    Object.assign(part, { content: readOutput(message, raw.output), structured: true });
  }
}

/** A tool's own image or file is spelled differently from one in a list. */
function asInput(item: NewContent): NewContent {
  if (typeof item === 'string') return item;
  if (item.kind !== 'media') return item.kind === 'text' ? item.text : item;
  const { type, image, file } = asObject(item.raw);
  if (textOf(type).startsWith('input_')) return item;
  const { id, fileId, filename } = asObject(image ?? file);
  const inline = item.mimeType && item.data ? `data:${textOf(item.mimeType)};base64,${textOf(item.data)}` : item.data;
  const source = item.url ?? inline ?? { id: id ?? fileId };
  return {
    raw:
      type === 'file'
        ? { type: 'input_file', file: source, ...(filename ? { filename } : {}) }
        : { type: 'input_image', image: source },
  };
}

function newMessage(role: Role, content: readonly NewContent[]): JsonObject {
  const items = content.map(asInput);
  if (role === 'assistant')
    return { type: 'message', role, status: 'completed', content: [{ type: 'output_text', text: toText(items) }] };
  return items.every((item) => typeof item === 'string') ? { role, content: toText(items) } : messageItem(role, items);
}

function newResult(call: Call, text: string, transcript: Transcript): JsonObject {
  const { call_id, ...item } = asObject(itemWriter.result?.(call, text, transcript));
  const result = { ...item, callId: call_id };
  if (item.type !== 'function_call_output') return result;
  const { namespace } = asObject(call.raw);
  const own = { type: 'function_call_result', name: call.name, status: 'completed', output: textBlock(text) };
  return { ...result, ...own, ...(isPresent(namespace) && { namespace }) };
}

/** An item that gives up its id has a copy of it among its extras. */
function followUpEdits(edits: readonly Edit[], transcript: Transcript): Edit[] {
  return (itemWriter.followUpEdits?.(edits, transcript) ?? []).flatMap((edit) => {
    const hasCopy = edit.target && isPresent(asObject(messageOf(edit.target).raw.providerData).id);
    return hasCopy ? [edit, { ...deleteField(edit.target, ['providerData', 'id']), reason: edit.reason }] : edit;
  });
}

const FIELDS = defineFields({
  ...ITEM_FIELDS,
  content: 'content',
  read: `${ITEM_FIELDS.read} callId`,
  bookkeeping: `${ITEM_FIELDS.bookkeeping} providerData toolSearchAgentName toolSearchMcpToolNames`,
  beside: { ...ITEM_FIELDS.beside, reasoning: 'rawContent' },
  block: { read: BLOCK_FIELDS, bookkeeping: 'annotations providerData promptCacheBreakpoint format' },
});

export const openaiAgents: MessageFormat<'openai-agents'> = {
  name: 'openai-agents',
  kind: 'messages',
  refines: openaiResponses,
  recognize,
  // The SDK gives its input hook `input` and `instructions`.
  body: { keys: [['input']] },
  ownsBody: ({ input }) => isPresent(input),
  fields: FIELDS,
  rules: [danglingReasoning],
  turns: ITEM_TURNS,

  read(ref) {
    const body = asObject(ref.root);
    const messages = readMessages(ref, (raw) => roleOfItem(asResponsesItem(raw)), readParts);
    const continues = isPresent(body.previousResponseId ?? body.conversationId);
    if (continues) answerServerState(messages);
    releaseOldCompactions(messages);
    linkSearchedTools(messages);
    const key = isPresent(body.systemInstructions) ? 'systemInstructions' : 'instructions';
    return transcriptAt(ref, {
      format: openaiAgents,
      messages,
      preamble: preambleUnder(ref, key),
      tools: readTools(body),
      model: modelField(ref),
      purpose: 'log',
      continues,
    });
  },

  write: {
    message: newMessage,
    result: newResult,
    content(result, content) {
      const { type, output } = result.message.raw;
      if (type !== 'function_call_result') return itemWriter.content(result, content);
      const items = content.map(asInput);
      if (!items.every((item) => typeof item === 'string')) return [set(['output'], toBlocks(items, inputText))];
      return [set(['output'], isObject(output) ? textBlock(toText(items)) : toText(items))];
    },
    id: ({ message: { raw } }, id) => [
      set([isPresent(raw.call_id) && !isPresent(raw.callId) ? 'call_id' : 'callId'], id),
    ],
    followUpEdits,
  },
};
