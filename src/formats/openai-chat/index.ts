/** OpenAI Chat Completions, the hosts compatible with it, and its fine-tuning files. */

import { set } from '../../json/patch.js';
import { asArray, asObject, isObject, isPresent, type JsonObject } from '../../json/value.js';
import { Evidence, type HasRequest, type MessageFormat, type OwnRules } from '../../model/format.js';
import { unserializedField } from '../../rules/content/unserialized-field.js';
import { unnamedResult } from '../../rules/pairing/unnamed-result.js';
import { toContent } from '../kit/content.js';
import { BLOCK_FIELDS, defineFields } from '../kit/fields.js';
import { removeEmptied } from '../kit/lists.js';
import { MESSAGES_BODY, modelField, preambleUnder, readMessages, roleField, transcriptAt } from '../kit/messages.js';
import { openAiError } from '../kit/openai.js';
import { invalidToolChoice } from '../kit/rules/invalid-tool-choice.js';
import { readTools } from '../kit/tools.js';
import { isLegacyResult, purposeOf, readParts } from './read.js';
import { openaiChatRequest } from './request.js';
import { developerRole } from './rules/developer-role.js';
import { emptyToolCalls } from './rules/empty-tool-calls.js';
import { exampleWithoutAnswer } from './rules/example-without-answer.js';
import { misplacedImage } from './rules/misplaced-image.js';
import { missingPrefixFlag } from './rules/missing-prefix-flag.js';
import { missingReasoningContent } from './rules/missing-reasoning-content.js';
import { nullContent } from './rules/null-content.js';
import { unsupportedMessageField } from './rules/unsupported-message-field.js';
import { unsupportedSystemRole } from './rules/unsupported-system-role.js';
import { join, signCall } from './write.js';

/** Gateways that pass a request on to Claude also take `any` and `tool`. */
const FORCING_CHOICES = new Set<unknown>(['function', 'any', 'tool']);

/** Other formats have a `tool_calls` too, whose entries do not nest the name and the arguments. */
const isOwnCall = (call: unknown): boolean => isObject(asObject(call).function ?? asObject(call).custom);

function isOwnBlock(block: unknown): boolean {
  const { type } = asObject(block);
  if (type === 'file') return isObject(asObject(block).file);
  return type === 'image_url' || type === 'input_audio' || type === 'document_url';
}

function recognize(message: JsonObject): Evidence {
  const { role, content, tool_calls: calls } = message;
  if (typeof role !== 'string') return Evidence.none;
  if (asArray(calls).some(isOwnCall) || isPresent(message.tool_call_id)) return Evidence.calls;
  if (isObject(message.function_call) || role === 'function' || isPresent(message.tool_call_ids)) {
    return Array.isArray(message.parts) ? Evidence.none : Evidence.calls;
  }
  if (Array.isArray(calls) || isPresent(message.reasoning_content)) return Evidence.marked;
  if (Array.isArray(message.parts) || (isPresent(message.parts) && !isPresent(content))) return Evidence.none;
  return Array.isArray(content) && content.some(isOwnBlock) ? Evidence.marked : Evidence.plain;
}

const FIELDS = defineFields({
  content: 'content tool_calls function_call tool_call_id audio refusal',
  read: 'role name content',
  bookkeeping: 'annotations cache_control',
  // Beside signed blocks, the other fields for reasoning repeat their text.
  beside: { result: 'tool_call_id tool_call_ids', reasoning: 'reasoning reasoning_content reasoning_details' },
  block: {
    read: `${BLOCK_FIELDS} id name arguments input thinking summary signature format`,
    bookkeeping: 'extra_content provider_specific_fields',
    nested: 'function custom',
  },
  passedThrough: /^audio$/,
});

const RULES = [
  emptyToolCalls,
  nullContent,
  misplacedImage,
  unsupportedSystemRole,
  developerRole,
  missingPrefixFlag,
  exampleWithoutAnswer,
  missingReasoningContent,
  unsupportedMessageField,
  invalidToolChoice,
] as const;

export const openaiChat: MessageFormat<'openai-chat'> & OwnRules<typeof RULES> & HasRequest<'openai-chat'> = {
  name: 'openai-chat',
  kind: 'messages',
  body: {
    ...MESSAGES_BODY,
    // A line of a batch file has the request under `body`, and preference data has it under `input`.
    keys: [['messages'], ['body', 'messages'], ['input', 'messages']],
    endpoint: { path: /\/chat\/completions\/?$/, error: openAiError },
    replyLimits: [['max_completion_tokens'], ['max_tokens']],
    replySchemas: [['response_format', 'json_schema', 'schema']],
    forcesCall: ({ tool_choice: choice }) => choice === 'required' || FORCING_CHOICES.has(asObject(choice).type),
    hasToolFormula: true,
    toolKeys: ['functions'],
  },
  fields: FIELDS,
  request: openaiChatRequest,
  api: 'chat',
  rules: RULES,
  severities: [
    [unserializedField, 'error'],
    [unnamedResult, 'error'],
  ],
  turns: { results: 'next-run' },
  recognize,
  marksBareMessages: true,
  ownsBody: (body) => isPresent(body.functions) || isObject(asObject(asArray(body.tools)[0]).function),

  read(ref) {
    const body = asObject(ref.root);
    const messages = readMessages(ref, roleField, readParts);
    return transcriptAt(ref, {
      format: openaiChat,
      messages,
      preamble: preambleUnder(ref, 'system'),
      tools: readTools(body, [isPresent(body.tools) ? 'tools' : 'functions']),
      model: modelField(ref),
      purpose: purposeOf(body, messages),
    });
  },

  write: {
    message: (role, content) => ({ role, content: toContent(content) }),
    result: ({ id, name }, content) =>
      id === undefined ? { role: 'function', name, content } : { role: 'tool', tool_call_id: id, content },
    content: (_, content) => [set(['content'], toContent(content))],
    id({ kind, path, message: { raw } }, id) {
      if (kind === 'call') return [set([...path, 'id'], id)];
      if (isLegacyResult(raw)) return [set(['role'], 'tool'), set(['tool_call_id'], id)];
      return [Array.isArray(raw.tool_call_ids) ? set(['tool_call_ids'], [id]) : set(['tool_call_id'], id)];
    },
    signCall,
    join,
    finalizeChanges: (message, changes) =>
      removeEmptied(message, changes, [['tool_calls'], ['reasoning_details'], ['thinking_blocks']]),
  },
};
