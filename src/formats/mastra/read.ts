/** Reads a stored message of Mastra. The fields beside `parts` repeat those, and each is sent only if no part is of its kind. */
import { parseExact, textOf } from '../../json/text.js';
import { asArray, asObject, asString, type JsonObject, type Path, valueAt } from '../../json/value.js';
import type { Content, Message, Part, Role } from '../../model/transcript.js';
import { jsonOutput, mediaPart, mediumOf, readBlock, readContent, readOutput, sourceOf } from '../kit/content.js';
import { idOf, roleField } from '../kit/messages.js';
import { readReasoning } from '../kit/ui-parts.js';

export const PARTS: Path = ['content', 'parts'];
export const INVOCATIONS: Path = ['content', 'toolInvocations'];
export const ATTACHMENTS: Path = ['content', 'experimental_attachments'];
/** From a tool's part to what the model reads in place of the result, if the tool has a `toModelOutput`. */
export const MODEL_OUTPUT: Path = ['providerMetadata', 'mastra', 'modelOutput'];
/** Parts of these types are for display, and are not sent. */
export const UNSENT = /^(step-start$|source|data-|error$)/;

export const isStored = ({ content }: JsonObject): boolean =>
  asObject(content).format === 2 && Array.isArray(asObject(content).parts);

/** A row of Mastra's database has its content as JSON text. Returns the message with that text parsed. */
export function decoded(raw: JsonObject): JsonObject {
  const { content } = raw;
  const parsed =
    typeof content === 'string' && /^\{\s*"format":\s*2\s*,/.test(content) ? parseExact(content) : undefined;
  return parsed ? { ...raw, content: parsed } : raw;
}

export const roleOf = (raw: JsonObject): Role | undefined => (raw.role === 'signal' ? 'user' : roleField(raw));

export function readParts(message: Message): void {
  message.raw = decoded(message.raw);
  const { raw, parts } = message;
  if (!isStored(raw)) {
    readContent(message, ['content'], raw.content);
    return;
  }
  // A signal is a reminder or a notice from the application, unless its type says that a person sent it.
  message.injected = raw.role === 'signal' && !/^user/.test(textOf(raw.type));
  let opensStep = false;
  let followsTool = false;
  asArray(valueAt(raw, PARTS)).forEach((block, index) => {
    const { type } = asObject(block);
    opensStep ||= type === 'step-start';
    if (UNSENT.test(textOf(type))) return;
    const [first, ...rest] = readPart(message, [...PARTS, index], asObject(block));
    // Mastra begins a step after the tools' parts, whether or not a marker says so.
    first.opensStep = opensStep || (followsTool && first.kind !== 'call');
    parts.push(first, ...rest);
    [opensStep, followsTool] = [false, first.kind === 'call'];
  });
  readFallbacks(message);
  for (const part of parts.slice(1)) part.sentApart = part.opensStep || part.kind === 'result';
}

function readFallbacks(message: Message): void {
  const { raw, parts } = message;
  const kinds = new Set(parts.map(({ kind }) => kind));
  const entriesAt = (list: Path) =>
    asArray(valueAt(raw, list)).map((entry, index) => [[...list, index], asObject(entry)] as const);
  const { content, reasoning } = asObject(raw.content);
  const before: Part[] = [];
  if (!kinds.has('call'))
    before.push(...entriesAt(INVOCATIONS).flatMap(([path, entry]) => readTool(message, path, entry)));
  if (!kinds.has('reasoning') && reasoning) {
    before.push({
      kind: 'reasoning',
      message,
      path: ['content', 'reasoning'],
      raw: reasoning,
      text: textOf(reasoning),
    });
  }
  if (!kinds.has('media'))
    before.push(...entriesAt(ATTACHMENTS).map(([path, entry]) => readFile(message, path, entry)));
  parts.unshift(...before);
  if (!kinds.has('text')) readContent(message, ['content', 'content'], content);
}

function readPart(message: Message, path: Path, raw: JsonObject): [Part, ...Part[]] {
  if (raw.type === 'tool-invocation') return readTool(message, path, raw);
  if (raw.type === 'file') return [readFile(message, path, raw)];
  if (raw.type !== 'reasoning') return [readBlock(message, path, raw)];
  const details = asArray(raw.details).map(asObject);
  const text = asString(raw.reasoning) || details.map((detail) => textOf(detail.text)).join('') || raw.text;
  const signature = details.find((detail) => detail.signature)?.signature;
  return [{ ...readReasoning(message, path, { ...raw, text, signature }), raw }];
}

function readFile(message: Message, path: Path, raw: JsonObject): Content {
  const source = sourceOf(raw.data ?? raw.url);
  const mimeType = source.mimeType ?? asString(raw.mimeType ?? raw.mediaType ?? raw.contentType);
  return mediaPart(message, path, raw, { ...source, mimeType, medium: mediumOf(mimeType) });
}

/** `raw` is a tool's part, or an entry of `toolInvocations`, which is the invocation itself. */
function readTool(message: Message, path: Path, raw: JsonObject): [Part, ...Part[]] {
  const { state, toolCallId, toolName, args, rawInput, result, errorText, isError, approval } = asObject(
    raw.toolInvocation ?? raw,
  );
  const shared = {
    message,
    path,
    raw,
    id: idOf(toolCallId),
    name: asString(toolName) ?? '',
    server: raw.providerExecuted === true,
  };
  const call: Part = { kind: 'call', ...shared, input: args ?? rawInput, deferred: /^approval/.test(textOf(state)) };
  if (state !== 'result' && !/^output/.test(textOf(state))) return [call];
  const denied = state === 'output-denied';
  const output = denied
    ? (asObject(approval).reason ?? 'Tool call was not approved by the user')
    : (errorText ?? result);
  const { type, value } = asObject(state === 'result' && valueAt(raw, MODEL_OUTPUT));
  const content = type === 'content' ? readOutput(message, path, value) : jsonOutput(message, path, value ?? output);
  return [
    call,
    {
      kind: 'result',
      ...shared,
      content,
      isError: state !== 'result' || isError === true,
      fixedShape: denied,
      inline: true,
    },
  ];
}
