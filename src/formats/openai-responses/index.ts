/** OpenAI's Responses API. */

import { asObject, isPresent, type JsonObject } from '../../json/value.js';
import { Evidence, type HasRequest, type MessageFormat, type OwnRules, type Turns } from '../../model/format.js';
import { unserializedField } from '../../rules/content/unserialized-field.js';
import { duplicateCallId } from '../../rules/pairing/duplicate-call-id.js';
import { duplicateResult } from '../../rules/pairing/duplicate-result.js';
import { defineFields } from '../kit/fields.js';
import {
  answerServerState,
  modelField,
  preambleUnder,
  readMessages,
  readPrompt,
  releaseOldCompactions,
  transcriptAt,
} from '../kit/messages.js';
import { openAiError } from '../kit/openai.js';
import { emptyCompaction } from '../kit/rules/empty-compaction.js';
import { invalidToolChoice } from '../kit/rules/invalid-tool-choice.js';
import { readTools } from '../kit/tools.js';
import {
  CALL_KINDS,
  ITEM_FIELDS,
  linkSearchedTools,
  linkUnknownOutputs,
  OUTPUT_TYPES,
  readItem,
  roleOfItem,
} from './items.js';
import { openaiResponsesRequest } from './request.js';
import { assistantInputText } from './rules/assistant-input-text.js';
import { conflictingState } from './rules/conflicting-state.js';
import { danglingReasoning } from './rules/dangling-reasoning.js';
import { duplicateItemId } from './rules/duplicate-item-id.js';
import { foreignReasoning } from './rules/foreign-reasoning.js';
import { interleavedMessage } from './rules/interleaved-message.js';
import { invalidItemField } from './rules/invalid-item-field.js';
import { invalidItemId } from './rules/invalid-item-id.js';
import { misplacedCompactionTrigger } from './rules/misplaced-compaction-trigger.js';
import { outputWithoutCallId } from './rules/output-without-call-id.js';
import { unstoredReasoning } from './rules/unstored-reasoning.js';
import { linkStoredCalls } from './stored-calls.js';
import { itemWriter } from './write.js';

export const ITEM_TURNS: Turns = { joinsAssistant: true, results: 'anywhere' };

export const ITEM_RULES = [
  foreignReasoning,
  duplicateItemId,
  outputWithoutCallId,
  emptyCompaction,
  invalidItemId,
  invalidItemField,
  assistantInputText,
  unstoredReasoning,
  danglingReasoning,
  interleavedMessage,
] as const;

const OWN_ITEMS =
  /^(reasoning|compaction|item_reference|additional_tools|(web_search|file_search|code_interpreter|image_generation|mcp)_call)$/;

/** How OpenAI names the types that it adds. A bare `tool_call` is the name that event logs use. */
const NEW_CALL_TYPE = /^(?!tool_call)\w+_call(_output)?$/;

function isOwnBlock(block: unknown): boolean {
  const { type } = asObject(block);
  return type === 'input_text' || type === 'output_text' || type === 'input_image' || type === 'input_file';
}

function recognize(item: JsonObject): Evidence {
  const { type, role } = item;
  if (typeof role === 'string') {
    if (isPresent(item.parts)) return Evidence.none;
    return Array.isArray(item.content) && item.content.some(isOwnBlock) ? Evidence.marked : Evidence.plain;
  }
  if (typeof type !== 'string') return Evidence.none;
  if (CALL_KINDS.has(type) || OUTPUT_TYPES.has(type)) return Evidence.calls;
  if (isPresent(item.call_id) && NEW_CALL_TYPE.test(type)) return Evidence.calls;
  // Other formats have a block of the type `reasoning`, but it holds its text itself.
  return OWN_ITEMS.test(type) && !('text' in item) ? Evidence.marked : Evidence.none;
}

const FIELDS = defineFields({
  content: 'content',
  ...ITEM_FIELDS,
});

const RULES = [...ITEM_RULES, misplacedCompactionTrigger, conflictingState, invalidToolChoice] as const;

export const openaiResponses: MessageFormat<'openai-responses'> &
  OwnRules<typeof RULES> &
  HasRequest<'openai-responses'> = {
  name: 'openai-responses',
  kind: 'messages',
  body: {
    keys: [['input'], ['body', 'input']],
    takesPrompt: true,
    endpoint: { path: /\/responses\/?$/, error: openAiError },
    replyLimits: [['max_output_tokens']],
    replySchemas: [['text', 'format', 'schema']],
    forcesCall: ({ tool_choice: choice }) => choice === 'required' || asObject(choice).type === 'function',
  },
  fields: FIELDS,
  request: openaiResponsesRequest,
  api: 'responses',
  rules: RULES,
  severities: [
    [unserializedField, 'error'],
    // OpenAI has been seen to take one call id twice, and to refuse it.
    [duplicateCallId, 'warning'],
    [duplicateResult, 'warning'],
  ],
  turns: ITEM_TURNS,
  recognize,
  ownsBody: ({ input }) => isPresent(input),

  read(ref) {
    const body = asObject(ref.root);
    const messages = readPrompt(ref) ?? readMessages(ref, roleOfItem, (message) => readItem(message));
    linkUnknownOutputs(messages);
    const continues = isPresent(body.previous_response_id) || isPresent(body.conversation) || isPresent(body.prompt);
    if (continues) answerServerState(messages);
    linkStoredCalls(messages, continues);
    releaseOldCompactions(messages);
    linkSearchedTools(messages);
    const model = modelField(ref);
    return transcriptAt(ref, {
      format: openaiResponses,
      messages,
      preamble: preambleUnder(ref, 'instructions'),
      tools: readTools(body),
      model,
      purpose: model === undefined ? 'log' : 'request',
      continues,
      stateless: body.store === false,
    });
  },

  write: itemWriter,
};
