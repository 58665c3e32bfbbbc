/** Chat Completions as chat templates and training libraries take it: Transformers, TRL, ms-swift and their datasets. */

import { type Change, patch, set } from '../../json/patch.js';
import { parseExact, stringify, textOf } from '../../json/text.js';
import { asArray, asObject, asString, isObject, isPresent, type JsonObject, type Path } from '../../json/value.js';
import type { HasRequest, MessageFormat } from '../../model/format.js';
import type { TargetName } from '../../model/target.js';
import { type Call, entriesOf, type HistoryRef, type Message, type Role } from '../../model/transcript.js';
import { invalidArguments } from '../../rules/content/invalid-arguments.js';
import { gather } from '../../util/collections.js';
import { BLOCK_FIELDS, defineFields } from '../kit/fields.js';
import { removeEmptied } from '../kit/lists.js';
import { MESSAGES_BODY, modelField, preambleUnder, readMessages, roleField, transcriptAt } from '../kit/messages.js';
import { parseLiteral } from '../kit/python.js';
import { argumentsIn } from '../kit/tags.js';
import { readTools } from '../kit/tools.js';
import { openaiChat } from '../openai-chat/index.js';
import {
  argumentsOf,
  hasChatCall,
  isClosedModel,
  isForChatHost,
  readVariant,
  setId,
  withId,
} from '../openai-chat/variants.js';
import { hfChatRequest } from './request.js';

const CALLS: Path = ['tool_calls'];
/** A body with one of these was sent to a server. A dataset's row has none. */
const SETTINGS = ['stream', 'temperature', 'top_p', 'max_tokens', 'max_completion_tokens', 'tool_choice'];
/** Mistral's templates demand ids of this form, beside arguments that are an object. */
const TEMPLATE_ID = /^[A-Za-z\d]{9}$/;

/** A column of a dataset has one type, so the calls are often stored as JSON text. */
function listedCalls({ tool_calls: calls }: JsonObject): readonly unknown[] {
  return asArray(typeof calls === 'string' ? parseExact(calls) : calls);
}

/** Templates take a call with or without the wrapper `function`. */
const calledBy = (call: unknown): JsonObject => asObject(asObject(call).function ?? call);
const isCall = (called: JsonObject): boolean => typeof called.name === 'string' && 'arguments' in called;

/** ms-swift gives each call a message of its own. */
const swiftCall = ({ content }: JsonObject): JsonObject =>
  asObject(typeof content === 'string' ? parseLiteral(content) : content);

/** Whether a message spells its calls in a way that Chat Completions does not have. */
function hasOwnSpelling(raw: JsonObject): boolean {
  if (raw.role === 'tool_call') return isCall(swiftCall(raw));
  const isText = typeof raw.tool_calls === 'string';
  return listedCalls(raw).some((call) => (isText || !asObject(call).function) && isCall(calledBy(call)));
}

function claims(history: HistoryRef, target: TargetName | undefined): boolean {
  const entries = entriesOf(history);
  if (hasChatCall(entries)) return false;
  const messages = entries.map(asObject);
  const body = asObject(history.root);
  if (messages.some(hasOwnSpelling)) return true;
  if (isForChatHost(target) || SETTINGS.some((key) => isPresent(body[key]))) return false;
  const model = asString(body.model);
  if (model !== undefined && isClosedModel(model)) return false;
  const calls = gather(messages, listedCalls);
  if (calls.length === 0) return false;
  const hasIds = calls.some((call) => isPresent(asObject(call).id)) || messages.some((raw) => raw.tool_call_id);
  const hasObjects = calls.every((call) => isObject(argumentsOf(call)));
  if (hasIds) return hasObjects && calls.every((call) => TEMPLATE_ID.test(textOf(asObject(call).id)));
  return hasObjects || model === undefined;
}

function roleOf(raw: JsonObject): Role | undefined {
  if (raw.role === 'tool_call') return 'assistant';
  return raw.role === 'tool_response' || raw.role === 'ipython' ? 'tool' : roleField(raw);
}

function callPart(message: Message, path: Path, raw: unknown, call: unknown): Call {
  const called = calledBy(call);
  // The fields of a call that is JSON text are in no table, so arguments under another key would go unseen.
  const input =
    path.length === 0 || typeof message.raw.tool_calls === 'string' ? argumentsIn(called) : called.arguments;
  const id = textOf(asObject(call).id) || undefined;
  return { kind: 'call', message, path, raw, id, name: asString(called.name) ?? '', input };
}

function readParts(message: Message): void {
  const { raw } = message;
  if (raw.role === 'tool_call') {
    const call = swiftCall(raw);
    message.parts.push(callPart(message, [], raw, call.name ? call : { arguments: raw.content }));
    return;
  }
  readVariant(message);
  message.opensTurn = true;
  if (message.role !== 'assistant' || !hasOwnSpelling(raw)) return;
  const calls = listedCalls(raw).map((call, index) => callPart(message, [...CALLS, index], call, call));
  message.parts = [...message.parts.filter(({ path }) => path[0] !== CALLS[0]), ...calls];
}

/** Calls that were stored as JSON text stay so. */
function finalizeChanges(message: Message, changes: Change[]): Change[] {
  const isToCall = ({ path }: Change): boolean => path[0] === CALLS[0] && path.length > 1;
  if (typeof message.raw.tool_calls !== 'string' || !changes.some(isToCall))
    return removeEmptied(message, changes, [CALLS]);
  const { tool_calls } = patch({ tool_calls: listedCalls(message.raw) }, changes.filter(isToCall), new Map());
  return [...changes.filter((change) => !isToCall(change)), set(CALLS, stringify(tool_calls))];
}

const FIELDS = defineFields({
  content: 'content tool_calls',
  read: 'role name content',
  beside: { result: 'tool_call_id', reasoning: 'reasoning reasoning_content reasoning_details' },
  block: { read: `${BLOCK_FIELDS} id name arguments path thinking`, nested: 'function' },
});

export const hfChat: MessageFormat<'hf-chat'> & HasRequest<'hf-chat'> = {
  name: 'hf-chat',
  kind: 'messages',
  refines: openaiChat,
  recognize: openaiChat.recognize,
  claims,
  body: MESSAGES_BODY,
  fields: FIELDS,
  request: hfChatRequest,
  severities: [[invalidArguments, 'warning']],
  turns: { results: 'next-run', fallback: 'order', joinsAssistant: true },

  read(ref) {
    const messages = readMessages(ref, roleOf, readParts);
    return transcriptAt(ref, {
      format: hfChat,
      messages,
      preamble: preambleUnder(ref, 'system'),
      tools: readTools(ref.root),
      model: modelField(ref),
      purpose: messages.at(-1)?.role === 'assistant' ? 'training' : 'log',
    });
  },

  write: {
    ...openaiChat.write,
    result: (call, content) =>
      call.path.length === 0
        ? { role: 'tool_response', content }
        : withId({ role: 'tool', name: call.name, content }, call),
    id: setId,
    finalizeChanges,
  },
};
