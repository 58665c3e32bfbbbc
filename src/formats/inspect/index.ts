/** Inspect's evaluation logs. Each sample's `messages` is a conversation, and its `events` only repeat that. */
import { textOf } from '../../json/text.js';
import { asArray, asObject, asString, isObject, isPresent, type JsonObject, type Path } from '../../json/value.js';
import { Evidence, type HistoryLocation, type ReadOnlyFormat } from '../../model/format.js';
import type { Content, HistoryRef, Message, Part, Transcript } from '../../model/transcript.js';
import { pendingCall } from '../../rules/pairing/pending-call.js';
import { mediaPart, readBlock, readContent, readOutput, sourceOf, textPart } from '../kit/content.js';
import { BLOCK_FIELDS, defineFields } from '../kit/fields.js';
import { idOf, MESSAGES_BODY, readMessages, roleField, transcriptAt } from '../kit/messages.js';
import { openaiChat } from '../openai-chat/index.js';

const FIELDS = defineFields({
  content: 'content tool_calls',
  read: 'role content tool_call_id function error',
  bookkeeping: 'id source model metadata internal',
  block: {
    read: `${BLOCK_FIELDS} id function arguments reasoning signature`,
    bookkeeping: 'view parse_error internal summary citations format',
  },
  // A `tool_use` block is a hosted tool's call together with its result.
  passedThrough: /^(tool_use|data)$/,
});

const ATTACHMENT = 'attachment://';

/** In a call and in its result, `function` is the tool's name, where Chat Completions has an object or nothing. */
const isOwnCall = (call: unknown): boolean =>
  isObject(call) && typeof call.function === 'string' && isObject(call.arguments);

function recognize(message: JsonObject): Evidence {
  if (typeof message.role !== 'string') return Evidence.none;
  const isResult = message.role === 'tool' && typeof message.function === 'string';
  return isResult || asArray(message.tool_calls).some(isOwnCall) ? Evidence.calls : Evidence.none;
}

function locate(log: JsonObject): HistoryLocation[] {
  if (!isObject(log.eval)) return [];
  return asArray(log.samples).flatMap((root, index) =>
    asArray(asObject(root).messages).length > 0
      ? { path: ['samples', index], ref: { root, list: ['messages'], inner: [] }, format: inspect }
      : [],
  );
}

function readContentBlock(message: Message, path: Path, raw: unknown): Part {
  const { type, reasoning, signature, redacted } = asObject(raw);
  if (type !== 'reasoning') return readBlock(message, path, raw);
  // Redacted reasoning holds its encrypted form in the place of the text.
  const [text, sealed] = redacted === true ? ['', reasoning] : [textOf(reasoning), signature];
  return { kind: 'reasoning', message, path, raw, text, signature: asString(sealed) };
}

/** A failed call's `content` is usually empty: what the model read is the error's message. */
function readResult(message: Message): Part {
  const { raw } = message;
  const content = readOutput(message, ['content'], raw.content);
  const reason = asString(asObject(raw.error).message);
  if (reason) content.push(textPart(message, ['error', 'message'], reason, reason));
  const id = idOf(raw.tool_call_id);
  return {
    kind: 'result',
    message,
    path: [],
    raw,
    id,
    name: asString(raw.function),
    content,
    isError: isPresent(raw.error),
  };
}

function readParts(message: Message): void {
  const { raw, parts } = message;
  if (message.role === 'tool') parts.push(readResult(message));
  else readContent(message, ['content'], raw.content, readContentBlock);
  asArray(raw.tool_calls).forEach((call, index) => {
    const { id, function: name, arguments: input } = asObject(call);
    if (typeof name === 'string')
      parts.push({ kind: 'call', message, path: ['tool_calls', index], raw: call, id: idOf(id), name, input });
  });
}

/** Inspect moves long texts and images into the sample's `attachments`, and leaves a reference in their place. */
function resolveAttachments(messages: readonly Message[], attachments: JsonObject): void {
  const resolve = (text: string): string =>
    (text.startsWith(ATTACHMENT) ? asString(attachments[text.slice(ATTACHMENT.length)]) : undefined) ?? text;
  const resolved = (part: Content): Content => {
    if (part.kind === 'text') return { ...part, text: resolve(part.text) };
    if (part.kind !== 'media' || part.url === undefined) return part;
    const { message, path, raw, medium, detail } = part;
    return mediaPart(message, path, raw, { medium, detail, ...sourceOf(resolve(part.url)) });
  };
  for (const message of messages) {
    message.parts = message.parts.map((part) => {
      if (part.kind === 'result') return { ...part, content: part.content.map(resolved) };
      if (part.kind === 'reasoning') return { ...part, text: resolve(part.text) };
      if (part.kind !== 'call') return resolved(part);
      const entries = Object.entries(asObject(part.input));
      const input = entries.map(([key, value]) => [key, typeof value === 'string' ? resolve(value) : value]);
      return isObject(part.input) ? { ...part, input: Object.fromEntries(input) } : part;
    });
  }
}

function read(history: HistoryRef): Transcript {
  const { attachments, output } = asObject(history.root);
  const messages = readMessages(history, roleField, readParts);
  if (isObject(attachments)) resolveAttachments(messages, attachments);
  const model = asString(asObject(output).model) || undefined;
  return transcriptAt(history, { format: inspect, messages, tools: [], model, purpose: 'log' });
}

export const inspect: ReadOnlyFormat<'inspect'> = {
  name: 'inspect',
  kind: 'messages',
  refines: openaiChat,
  body: MESSAGES_BODY,
  fields: FIELDS,
  // A run may end on a call, such as the one that submits its answer.
  severities: [[pendingCall, 'off']],
  turns: { results: 'next-run' },
  recognize,
  locate,
  read,
};
