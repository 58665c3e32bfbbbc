/** Gemini's generateContent, on its own API and on Vertex. */

import { type Change, remove, set } from '../../json/patch.js';
import { asObject, isObject, isPresent, type JsonObject, type Path, valueAt } from '../../json/value.js';
import { type NewContent, setField } from '../../model/edits.js';
import { Evidence, type HasRequest, type MessageFormat, type OwnRules } from '../../model/format.js';
import type { Message, Result, ToolDefinition } from '../../model/transcript.js';
import { argumentsNotObject } from '../../rules/content/arguments-not-object.js';
import { missingThoughtSignature } from '../../rules/content/missing-thought-signature.js';
import { resultNotObject } from '../../rules/content/result-not-object.js';
import { textBesideResult } from '../../rules/order/text-beside-result.js';
import { unnamedResult } from '../../rules/pairing/unnamed-result.js';
import { bareTextBlock, isMedia, toBlocks, toText } from '../kit/content.js';
import { defineFields } from '../kit/fields.js';
import {
  answerServerState,
  modelField,
  readMessages,
  readPreamble,
  readPrompt,
  roleField,
  transcriptAt,
} from '../kit/messages.js';
import { invalidToolChoice } from '../kit/rules/invalid-tool-choice.js';
import { readTool, readTools } from '../kit/tools.js';
import { exchangeKeyOf, fieldOf, heldPathOf, keyOf, PART_FIELDS, partsIn, readParts } from './parts.js';
import { geminiRequest } from './request.js';
import { mismatchedCallId } from './rules/mismatched-call-id.js';
import { checkToolChoice } from './rules/tool-choice.js';
import { unsupportedCallId } from './rules/unsupported-call-id.js';

const PARTS: Path = ['parts'];

function recognize({ role, parts }: JsonObject): Evidence {
  if (typeof parts === 'string') return typeof role === 'string' ? Evidence.plain : Evidence.none;
  if (!Array.isArray(parts) && !(isObject(parts) && typeof role === 'string')) return Evidence.none;
  const list = partsIn(parts);
  if (list.some((part) => isPresent(asObject(part).type))) return Evidence.none;
  if (list.some((part) => exchangeKeyOf(asObject(part)))) return Evidence.calls;
  return list.length > 0 ? Evidence.marked : Evidence.plain;
}

/** Returns the path of a setting. REST has it at the top of the body, and the SDKs under `config`. */
function pathOf(body: JsonObject, field: string): Path {
  const key = keyOf(body, field);
  return key ? [key] : ['config', keyOf(asObject(body.config), field) ?? field];
}

function readInstruction(preamble: Message): void {
  const path = pathOf(preamble.raw, 'systemInstruction');
  const instruction = valueAt(preamble.raw, path);
  if (isObject(instruction) && isPresent(instruction.parts)) readParts(preamble, [...path, 'parts'], instruction.parts);
  else if (!isObject(instruction) || isPresent(instruction.text)) readParts(preamble, path, instruction);
}

function readDeclarations(body: JsonObject): ToolDefinition[] {
  const path = pathOf(body, 'tools');
  const tools = valueAt(body, path);
  return (isObject(tools) ? [readTool(tools, path)] : readTools(body, path)).flatMap((tool) => {
    const key = keyOf(asObject(tool.raw), 'functionDeclarations');
    if (!key) return tool;
    return readTools(body, [...tool.path, key]).map((declared) => ({
      ...declared,
      openApi: isPresent(asObject(declared.raw).parameters),
    }));
  });
}

function replaceResponse(result: Result, content: readonly NewContent[]): Change[] {
  const path = heldPathOf(result);

  const media = toBlocks(content.filter(isMedia));
  const text = toText(content.filter((item) => !isMedia(item)));
  return [
    set([...path, 'response'], { [result.isError ? 'error' : 'output']: text }),
    media.length > 0 ? set([...path, 'parts'], media) : remove([...path, 'parts']),
  ];
}

const FIELDS = defineFields({
  content: 'parts',
  read: 'role parts',
  ...PART_FIELDS,
});

function error(code: number, message: string): JsonObject {
  const status = { 403: 'PERMISSION_DENIED', 404: 'NOT_FOUND' }[code];
  return { error: { code, message, status: status ?? (code >= 500 ? 'UNAVAILABLE' : 'INVALID_ARGUMENT') } };
}

const RULES = [unsupportedCallId, mismatchedCallId, invalidToolChoice] as const;

export const gemini: MessageFormat<'gemini'> & OwnRules<typeof RULES> & HasRequest<'gemini'> = {
  name: 'gemini',
  kind: 'messages',
  body: {
    keys: [['contents']],
    takesPrompt: true,
    checkToolChoice,
    endpoint: { path: /([^/]*):(?:g|streamG)enerateContent$/, error },
    replyLimits: [
      ['generationConfig', 'maxOutputTokens'],
      ['generation_config', 'max_output_tokens'],
      ['config', 'maxOutputTokens'],
    ],
  },
  fields: FIELDS,
  request: geminiRequest,
  api: 'gemini',
  rules: RULES,
  severities: [
    [argumentsNotObject, 'error'],
    [resultNotObject, 'error'],
    [unnamedResult, 'error'],
    [textBesideResult, 'warning'],
    [missingThoughtSignature, 'error'],
  ],
  turns: { joinsAssistant: true, results: 'next-message', resultRole: 'user', fallback: 'name' },
  recognize,
  ownsBody: ({ contents }) => isPresent(contents),

  read(ref) {
    const body = asObject(ref.root);
    const roleOf = (raw: JsonObject): Message['role'] | undefined =>
      isPresent(raw.parts) ? (raw.role ? roleField(raw) : 'user') : undefined;
    const messages =
      readPrompt(ref) ?? readMessages(ref, roleOf, (message) => readParts(message, PARTS, message.raw.parts));
    const continues = isPresent(fieldOf(body, 'cachedContent') ?? fieldOf(asObject(body.config), 'cachedContent'));
    if (continues) answerServerState(messages);
    return transcriptAt(ref, {
      format: gemini,
      messages,
      preamble: readPreamble(ref, readInstruction),
      tools: readDeclarations(body),
      model: modelField(ref),
      purpose: isPresent(body.contents) ? 'request' : 'log',
      continues,
    });
  },

  write: {
    message: (role, content) => ({
      role: role === 'assistant' ? 'model' : 'user',
      parts: toBlocks(content, bareTextBlock),
    }),
    text: bareTextBlock,
    result({ id, name, raw }, output) {
      const key = isPresent(asObject(raw).function_call) ? 'function_response' : 'functionResponse';
      return { [key]: { ...(id && { id }), name, response: { output } } };
    },
    content: replaceResponse,
    signCall(call, signature) {
      const part = asObject(call.raw);
      const key = isPresent(part.function_call) ? 'thought_signature' : 'thoughtSignature';
      return fieldOf(part, 'thoughtSignature') ? [] : [setField(call, [...call.path, key], signature)];
    },
    id: (part, id) => [set([...heldPathOf(part), 'id'], id)],
  },
};
