/** Reads Pydantic AI's requests and responses. One request holds system prompts, results and the user's words. */
import { textOf } from '../../json/text.js';
import { asArray, asObject, asString, isPresent, type JsonObject, type Path } from '../../json/value.js';
import type { Content, Media, Message, Part, Role } from '../../model/transcript.js';
import { jsonOutput, mediaPart, mediumOf, otherPart, readContent, sourceOf, textPart } from '../kit/content.js';
import { idOf, newMessage } from '../kit/messages.js';

export const kindOf = (part: unknown): unknown => asObject(part).part_kind;

/** How many system prompts a message opens with. */
export function promptsIn({ parts }: JsonObject): number {
  const list = asArray(parts);
  const end = list.findIndex((part) => kindOf(part) !== 'system-prompt');
  return end === -1 ? list.length : end;
}

export function roleOf(raw: JsonObject): Role | undefined {
  if (!Array.isArray(raw.parts)) return undefined;
  if (raw.kind === 'response') return 'assistant';
  if (raw.kind !== 'request') return undefined;
  return raw.parts.length > 0 && promptsIn(raw) === raw.parts.length ? 'system' : 'user';
}

/** The system prompts that share a request with other parts become messages of their own, to be kept without those. */
export function withPromptsApart(messages: readonly Message[]): Message[] {
  const all = messages.flatMap((message) => {
    const prompts = message.role === 'user' ? asArray(message.raw.parts).slice(0, promptsIn(message.raw)) : [];
    const apart = prompts.map((raw, index) => {
      const prompt = newMessage(0, 'system', [...message.path, 'parts', index], asObject(raw));
      readContent(prompt, ['content'], prompt.raw.content);
      return prompt;
    });
    return [...apart, message];
  });
  all.forEach((message, index) => {
    message.index = index;
  });
  return all;
}

export function readParts(message: Message): void {
  const skipped = message.role === 'user' ? promptsIn(message.raw) : 0;
  const parts = asArray(message.raw.parts);
  message.parts = parts.flatMap((raw, index) => (index < skipped ? [] : readPart(message, ['parts', index], raw)));
  // Pydantic AI itself asks the model to try again.
  const kinds = parts.map(kindOf);
  message.injected = kinds.includes('retry-prompt') && !kinds.includes('user-prompt');
}

function readPart(message: Message, path: Path, raw: unknown): Part | Part[] {
  const part = asObject(raw);
  const { part_kind: kind, content, tool_name: name, tool_call_id: id } = part;
  const base = { message, path, raw };
  const half = {
    ...base,
    // Early releases had no ids.
    id: isPresent(id) ? idOf(id) : undefined,
    name: asString(name) ?? '',
    server: textOf(kind).startsWith('builtin-'),
  };
  if (kind === 'tool-call' || kind === 'builtin-tool-call') return { kind: 'call', ...half, input: part.args || {} };
  if (kind === 'tool-return' || kind === 'builtin-tool-return' || (kind === 'retry-prompt' && isPresent(name))) {
    const isError = kind === 'retry-prompt' || part.outcome === 'failed' || undefined;
    return { kind: 'result', ...half, content: readReturn(message, [...path, 'content'], content), isError };
  }
  switch (kind) {
    case 'user-prompt':
      if (!Array.isArray(content)) return textPart(message, path, raw, textOf(content));
      return content.flatMap((item, index) =>
        asObject(item).kind === 'cache-point' ? [] : readItem(message, [...path, 'content', index], item),
      );
    case 'text':
    case 'retry-prompt':
    case 'system-prompt':
      return {
        ...textPart(message, path, raw, textOf(content)),
        essential: kind === 'system-prompt' && message.role !== 'system',
      };
    case 'thinking': {
      const signature = asString(part.signature);
      const bindsPrefix = Boolean(signature) && /anthropic|bedrock/.test(textOf(part.provider_name));
      return { kind: 'reasoning', ...base, text: textOf(content), signature, bindsPrefix };
    }
    case 'file':
      return { ...readItem(message, path, content), raw };
    default:
      return { ...otherPart(message, path, raw, kind), essential: kind === 'compaction' };
  }
}

const MEDIA_KIND = /^(?:(image|audio|video|document)-url|binary)$/;

/** An item of a prompt or a result: a string, or a file by its link or its bytes. */
function readItem(message: Message, path: Path, raw: unknown): Content {
  if (typeof raw === 'string') return textPart(message, path, raw, raw);
  const { kind, content, url, data, media_type } = asObject(raw);
  if (kind === 'text-content') return textPart(message, path, raw, textOf(content));
  const match = MEDIA_KIND.exec(textOf(kind));
  if (!match) return otherPart(message, path, raw, kind);
  const mimeType = asString(media_type);
  // Pydantic writes bytes in the base64 alphabet for URLs.
  const source = sourceOf(url ?? asString(data)?.replaceAll('-', '+').replaceAll('_', '/'));
  return mediaPart(message, path, raw, {
    mimeType,
    ...source,
    medium: (match[1] as Media['medium']) ?? mediumOf(mimeType),
  });
}

/** A tool returns any JSON, a file, or a list that holds files. */
function readReturn(message: Message, path: Path, content: unknown): Content[] {
  const isFile = (item: unknown): boolean => {
    const { kind, url, data } = asObject(item);
    return MEDIA_KIND.test(textOf(kind)) && typeof (url ?? data) === 'string';
  };
  if (isFile(content)) return [readItem(message, path, content)];
  if (!asArray(content).some(isFile)) return jsonOutput(message, path, content);
  return asArray(content).flatMap((item, index) =>
    isFile(item) ? readItem(message, [...path, index], item) : jsonOutput(message, [...path, index], item),
  );
}
