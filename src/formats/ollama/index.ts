/** Ollama's own `/api/chat`. Its messages look like those of Chat Completions, but each API refuses the other's calls. */

import { set } from '../../json/patch.js';
import { asArray, asObject, asString, isObject, isPresent, type JsonObject } from '../../json/value.js';
import type { NewContent } from '../../model/edits.js';
import type { HasRequest, MessageFormat, OwnRules } from '../../model/format.js';
import type { TargetName } from '../../model/target.js';
import { entriesOf, type HistoryRef, type Message, type Role } from '../../model/transcript.js';
import { argumentsNotObject } from '../../rules/content/arguments-not-object.js';
import { gather } from '../../util/collections.js';
import { isMedia, mediaPart, sourceOf, toText } from '../kit/content.js';
import { BLOCK_FIELDS, defineFields } from '../kit/fields.js';
import { removeEmptied } from '../kit/lists.js';
import { MESSAGES_BODY, modelField, readMessages, roleField, transcriptAt } from '../kit/messages.js';
import { readTools } from '../kit/tools.js';
import { openaiChat } from '../openai-chat/index.js';
import { purposeOf } from '../openai-chat/read.js';
import {
  argumentsOf,
  hasChatCall,
  isClosedModel,
  isForChatHost,
  readVariant,
  setId,
  withId,
} from '../openai-chat/variants.js';
import { ollamaRequest } from './request.js';
import { contentNotString } from './rules/content-not-string.js';

function hasOwnSettings({ model, options, keep_alive, think, format }: JsonObject): boolean {
  if (typeof model !== 'string') return false;
  return isObject(options) || isObject(format) || format === 'json' || isPresent(keep_alive ?? think);
}

/** A dataset may list the paths of its images under the same key. */
const hasImageBytes = ({ images }: JsonObject): boolean =>
  asArray(images).some((image) => typeof image === 'string' && /^[\w+/]{16}[\w+/=]*$/.test(image.slice(0, 500)));

function claims(history: HistoryRef, target: TargetName | undefined): boolean {
  const body = asObject(history.root);
  const entries = entriesOf(history);
  const hasSettings = hasOwnSettings(body);
  const isChat = hasChatCall(entries);
  if ((isChat && !hasSettings) || isForChatHost(target)) return false;
  const messages = entries.map(asObject);
  const namesTools = messages.some(({ role, tool_name }) => role === 'tool' && typeof tool_name === 'string');
  // Clients also send these settings to Ollama's copy of Chat Completions.
  if (isChat) return namesTools;
  if (hasSettings && !messages.some(({ content }) => Array.isArray(content))) return true;
  const model = asString(body.model);
  if (model !== undefined && isClosedModel(model)) return false;
  const calls = gather(messages, ({ tool_calls }) => asArray(tool_calls));
  if (calls.length === 0 && messages.some(({ tool_call_id }) => tool_call_id)) return false;
  if (namesTools || messages.some(hasImageBytes) || (target === 'ollama' && calls.length > 0)) return true;
  if (calls.length === 0 || !calls.every((call) => isObject(argumentsOf(call)))) return false;
  if (calls.some((call) => isPresent(asObject(asObject(call).function).index))) return true;
  // Ollama's names are bare or have a tag, as in `qwen3:8b`. One with an owner and no tag is from Hugging Face.
  if (model === undefined || (model.includes('/') && !model.includes(':'))) return false;
  return model.includes(':') || !calls.some((call) => asObject(call).id);
}

function readParts(message: Message): void {
  readVariant(message);
  const { raw, parts } = message;
  const images = asArray(raw.images).map((image, index) =>
    mediaPart(message, ['images', index], image, { medium: 'image', ...sourceOf(image) }),
  );
  for (const part of parts) {
    // The server takes a call with no arguments.
    if (part.kind === 'call' && !isPresent(part.input)) part.inputPath = undefined;
    if (part.kind !== 'result') continue;
    part.name = asString(raw.tool_name) || part.name;
    part.content.push(...images.splice(0));
  }
  parts.push(...images);
}

/** Content is always a string, and images lie beside it. */
function splitImages(content: readonly NewContent[]): { text: string; images: unknown[] } {
  const isImage = (item: NewContent): boolean => isMedia(item) && item.path[0] === 'images';
  return {
    text: toText(content.filter((item) => !isImage(item))),
    images: content.filter(isImage).map((item) => asObject(item).raw),
  };
}

function messageOf(role: Role, content: readonly NewContent[]): JsonObject {
  const { text, images } = splitImages(content);
  return { role, content: text, ...(images.length > 0 && { images }) };
}

const FIELDS = defineFields({
  content: 'content tool_calls',
  read: 'role name content images',
  beside: { result: 'tool_name tool_call_id' },
  block: { read: `${BLOCK_FIELDS} id name arguments`, nested: 'function' },
});

const RULES = [contentNotString] as const;

export const ollama: MessageFormat<'ollama'> & OwnRules<typeof RULES> & HasRequest<'ollama'> = {
  name: 'ollama',
  kind: 'messages',
  refines: openaiChat,
  recognize: openaiChat.recognize,
  claims,
  body: {
    ...MESSAGES_BODY,
    replyLimits: [['options', 'num_predict']],
    endpoint: { path: /\/api\/chat\/?$/, error: (_, message) => ({ error: message }) },
  },
  fields: FIELDS,
  request: ollamaRequest,
  host: 'ollama',
  rules: RULES,
  severities: [[argumentsNotObject, 'error']],
  turns: { results: 'next-run', fallback: 'order' },

  read(ref) {
    const messages = readMessages(ref, roleField, readParts);
    return transcriptAt(ref, {
      format: ollama,
      messages,
      tools: readTools(ref.root),
      model: modelField(ref),
      purpose: purposeOf(asObject(ref.root), messages),
    });
  },

  write: {
    message: messageOf,
    result: (call, content) => withId({ role: 'tool', tool_name: call.name, content }, call),
    content({ message }, content) {
      const { text, images } = splitImages(content);
      return [set(['content'], text), ...(message.raw.images ? [set(['images'], images)] : [])];
    },
    id: setId,
    finalizeChanges: (message, changes) => removeEmptied(message, changes, [['tool_calls'], ['images']]),
  },
};
