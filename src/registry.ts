import { aiSdk } from './formats/ai-sdk/index.js';
import { aiSdkUi } from './formats/ai-sdk/ui.js';
import { anthropic, blocks } from './formats/anthropic/index.js';
import { atif } from './formats/atif/index.js';
import { bedrock } from './formats/bedrock/index.js';
import { claudeCode } from './formats/claude-code/index.js';
import { codex } from './formats/codex/index.js';
import { copilot } from './formats/copilot/index.js';
import { gemini } from './formats/gemini/index.js';
import { geminiCli } from './formats/gemini-cli/index.js';
import { hfChat } from './formats/hf-chat/index.js';
import { inspect } from './formats/inspect/index.js';
import { definitionsIn } from './formats/kit/tools.js';
import { langchain } from './formats/langchain/index.js';
import { mastra } from './formats/mastra/index.js';
import { ollama } from './formats/ollama/index.js';
import { openaiAgents } from './formats/openai-agents/index.js';
import { openaiChat } from './formats/openai-chat/index.js';
import { openaiResponses } from './formats/openai-responses/index.js';
import { opencode } from './formats/opencode/index.js';
import { openinference } from './formats/openinference/index.js';
import { otel } from './formats/otel/index.js';
import { pi } from './formats/pi/index.js';
import { pydanticAi } from './formats/pydantic-ai/index.js';
import { sharegpt } from './formats/sharegpt/index.js';
import { tagged } from './formats/tagged/index.js';
import type { Format, OwnRules } from './model/format.js';
import { inRepairOrder, type Rule } from './model/rule.js';
import type { Registry } from './rules/checks.js';
import { argumentsNotObject } from './rules/content/arguments-not-object.js';
import { emptyAssistantMessage } from './rules/content/empty-assistant-message.js';
import { emptyErrorResult } from './rules/content/empty-error-result.js';
import { emptyMessage } from './rules/content/empty-message.js';
import { emptyText } from './rules/content/empty-text.js';
import { invalidArguments } from './rules/content/invalid-arguments.js';
import { invalidCacheMark } from './rules/content/invalid-cache-mark.js';
import { loneSurrogate } from './rules/content/lone-surrogate.js';
import { mediaInErrorResult } from './rules/content/media-in-error-result.js';
import { missingThoughtSignature } from './rules/content/missing-thought-signature.js';
import { noMessages } from './rules/content/no-messages.js';
import { notAMessage } from './rules/content/not-a-message.js';
import { overBudget } from './rules/content/over-budget.js';
import { refusedByTemplate } from './rules/content/refused-by-template.js';
import { resultNotObject } from './rules/content/result-not-object.js';
import { trailingThinking } from './rules/content/trailing-thinking.js';
import { unknownCall } from './rules/content/unknown-call.js';
import { unserializedField } from './rules/content/unserialized-field.js';
import { unsignedThinking } from './rules/content/unsigned-thinking.js';
import { FILE_RULES } from './rules/file.js';
import { argumentsSchema } from './rules/lint/arguments-schema.js';
import { duplicateConversation, duplicateCustomId } from './rules/lint/duplicates.js';
import { undeclaredTool } from './rules/lint/undeclared-tool.js';
import { ungroundedArgument } from './rules/lint/ungrounded-argument.js';
import { invalidMediaData } from './rules/media/invalid-media-data.js';
import { oversizedImage } from './rules/media/oversized-image.js';
import { oversizedRequest } from './rules/media/oversized-request.js';
import { tooManyDocuments } from './rules/media/too-many-documents.js';
import { tooManyImages } from './rules/media/too-many-images.js';
import { unsupportedMedia } from './rules/media/unsupported-media.js';
import { wrongMediaType } from './rules/media/wrong-media-type.js';
import { assistantFirst } from './rules/order/assistant-first.js';
import { assistantLast } from './rules/order/assistant-last.js';
import { callTurnFirst } from './rules/order/call-turn-first.js';
import { lateSystemMessage } from './rules/order/late-system-message.js';
import { missingUserMessage } from './rules/order/missing-user-message.js';
import { sameRoleTwice } from './rules/order/same-role-twice.js';
import { systemNotFirst } from './rules/order/system-not-first.js';
import { textBesideResult } from './rules/order/text-beside-result.js';
import { toolLoop } from './rules/order/tool-loop.js';
import { userAfterResult } from './rules/order/user-after-result.js';
import { danglingCall } from './rules/pairing/dangling-call.js';
import { danglingServerCall } from './rules/pairing/dangling-server-call.js';
import { duplicateCallId } from './rules/pairing/duplicate-call-id.js';
import { duplicateResult } from './rules/pairing/duplicate-result.js';
import { invalidCallId } from './rules/pairing/invalid-call-id.js';
import { misplacedResult } from './rules/pairing/misplaced-result.js';
import { missingCallId } from './rules/pairing/missing-call-id.js';
import { orphanResult } from './rules/pairing/orphan-result.js';
import { orphanServerResult } from './rules/pairing/orphan-server-result.js';
import { pendingCall } from './rules/pairing/pending-call.js';
import { reusedCallId } from './rules/pairing/reused-call-id.js';
import { unnamedResult } from './rules/pairing/unnamed-result.js';
import { recordedError } from './rules/recorded-error.js';
import { SESSION_RULES } from './rules/session.js';
import { duplicateTool } from './rules/tools/duplicate-tool.js';
import { invalidToolName } from './rules/tools/invalid-tool-name.js';
import { invalidToolSchema } from './rules/tools/invalid-tool-schema.js';
import { tooManyCalls } from './rules/tools/too-many-calls.js';
import { tooManyTools } from './rules/tools/too-many-tools.js';
import { ConvopackError } from './util/errors.js';

/** Detection prefers the earlier of two formats for which the evidence is even. */
const REGISTERED = [
  openaiChat,
  anthropic,
  blocks,
  openaiResponses,
  gemini,
  bedrock,
  aiSdk,
  aiSdkUi,
  langchain,
  sharegpt,
  otel,
  tagged,
  ollama,
  hfChat,
  openaiAgents,
  pydanticAi,
  mastra,
  atif,
  inspect,
  openinference,
  claudeCode,
  codex,
  pi,
  copilot,
  geminiCli,
  opencode,
] as const;

export type FormatName = (typeof REGISTERED)[number]['name'];

export const FORMATS: readonly Format<FormatName>[] = REGISTERED;

export const FORMAT_NAMES: readonly FormatName[] = FORMATS.map(({ name }) => name);

/** The formats that `convert` can write. */
export type OutputFormat = Extract<(typeof REGISTERED)[number], { request: object }>['name'];

export const OUTPUT_FORMATS = FORMATS.flatMap(({ name, request }) => (request ? name : [])) as readonly OutputFormat[];

export function formatNamed(name: string): Format {
  const format = FORMATS.find((each) => each.name === name);
  if (!format) throw new ConvopackError(`unknown format "${name}": use one of ${FORMAT_NAMES.join(', ')}`);
  return format;
}

/** The rules that are no format's own, in the order in which `repair` takes them: an early fix often spares a later. */
const SHARED_RULES = [
  // The file
  ...FILE_RULES,
  ...SESSION_RULES,
  unknownCall,
  notAMessage,
  noMessages,
  loneSurrogate,
  // Pairs
  missingCallId,
  duplicateCallId,
  duplicateResult,
  misplacedResult,
  danglingCall,
  pendingCall,
  orphanResult,
  danglingServerCall,
  orphanServerResult,
  reusedCallId,
  invalidCallId,
  unnamedResult,
  // Content
  unserializedField,
  argumentsNotObject,
  resultNotObject,
  invalidArguments,
  invalidToolName,
  // Media
  invalidMediaData,
  unsupportedMedia,
  wrongMediaType,
  oversizedImage,
  tooManyImages,
  oversizedRequest,
  tooManyDocuments,
  // Empty content
  emptyText,
  emptyMessage,
  emptyAssistantMessage,
  emptyErrorResult,
  mediaInErrorResult,
  // Reasoning
  unsignedThinking,
  trailingThinking,
  // Order
  lateSystemMessage,
  systemNotFirst,
  tooManyCalls,
  textBesideResult,
  callTurnFirst,
  assistantFirst,
  missingUserMessage,
  userAfterResult,
  sameRoleTwice,
  assistantLast,
  // The request
  invalidCacheMark,
  missingThoughtSignature,
  duplicateTool,
  tooManyTools,
  invalidToolSchema,
  refusedByTemplate,
  overBudget,
  toolLoop,
  // The dataset
  undeclaredTool,
  argumentsSchema,
  ungroundedArgument,
  duplicateConversation,
  duplicateCustomId,
  // What the other fixes have dealt with
  recordedError,
] as const;

type RulesOf<F> = F extends OwnRules<infer Rules> ? Rules[number] : never;

export type RuleName = ((typeof SHARED_RULES)[number] | RulesOf<(typeof REGISTERED)[number]>)['name'];

/** Every rule, the formats' own among them. */
export const RULES: readonly Rule[] = inRepairOrder(
  SHARED_RULES,
  FORMATS.flatMap(({ rules = [] }) => rules),
);

/** What the rules' machinery needs to know of this registry. */
export const REGISTRY: Registry = { formats: FORMATS, shared: SHARED_RULES, definitionsIn };
