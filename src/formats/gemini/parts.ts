/** Gemini's parts. REST takes camelCase and snake_case alike, even mixed in one body. */

import { asArray, asObject, asString, isObject, isPresent, type JsonObject, type Path } from '../../json/value.js';
import { NO_SIGNATURE } from '../../model/notes.js';
import type { Call, Content, Message, Part, Result } from '../../model/transcript.js';
import { getOrCreate } from '../../util/collections.js';
import { jsonOutput, mediaPart, mediumOf, otherPart, textPart } from '../kit/content.js';
import { idOf } from '../kit/messages.js';

/** What `readParts` knows, for `defineFields`. */
export const PART_FIELDS = {
  block: {
    read: `text thought inlineData inline_data fileData file_data thoughtSignature thought_signature mediaResolution media_resolution`,
    bookkeeping:
      'videoMetadata video_metadata partMetadata part_metadata mediaProcessing media_processing speechMetadata speech_metadata',
    beside: {
      call: 'functionCall function_call toolCall tool_call',
      result: 'functionResponse function_response toolResponse tool_response',
    },
  },
  passedThrough: /^(audio_?transcription|executable_?code|code_?execution_?result|thought_?signature)$/i,
};

const SNAKE_CASE = new Map<string, string>();
const inSnakeCase = (camel: string): string => camel.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);

/** The spelling under which an object has a field, or `undefined` if it has neither. */
export function keyOf(object: JsonObject, camel: string): string | undefined {
  if (isPresent(object[camel])) return camel;
  const snake = getOrCreate(SNAKE_CASE, camel, inSnakeCase);
  return isPresent(object[snake]) ? snake : undefined;
}

export const fieldOf = (object: JsonObject, camel: string): unknown => object[keyOf(object, camel) ?? camel];

const CALLS = ['functionCall', 'toolCall'];
const EXCHANGES = [...CALLS, 'functionResponse', 'toolResponse'];

/** The key under which a part holds a call or a result. */
export function exchangeKeyOf(part: JsonObject, kinds = EXCHANGES): string | undefined {
  for (const kind of kinds) {
    const key = keyOf(part, kind);
    if (key) return key;
  }
  return undefined;
}

export const partsIn = (parts: unknown): readonly unknown[] => (isObject(parts) ? [parts] : asArray(parts));

/** Reads a list of parts. The API also takes one part, or a string, in the list's place. */
export function readParts(message: Message, list: Path, parts: unknown): void {
  if (typeof parts === 'string' && parts) message.parts.push(textPart(message, list, parts, parts));
  partsIn(parts).forEach((raw, index) => {
    const path = raw === parts ? list : [...list, index];
    const part = readPart(message, path, raw);
    const key = keyOf(asObject(raw), 'thoughtSignature');
    const signature = key && asString(asObject(raw)[key]);
    if (signature && part.kind === 'reasoning') part.signature = signature;
    // A signature on another part is reasoning too: it is billed, and cannot cross to another provider.
    else if (signature && signature !== NO_SIGNATURE)
      message.parts.push({ kind: 'reasoning', message, path: [...path, key], raw: signature, text: '', signature });
    message.parts.push(part);
  });
}

function readPart(message: Message, path: Path, raw: unknown): Part {
  const part = asObject(raw);
  const text = asString(raw) ?? asString(part.text);
  if (text !== undefined)
    return part.thought ? { kind: 'reasoning', message, path, raw, text } : textPart(message, path, raw, text);
  const key = exchangeKeyOf(part);
  if (!key || !isObject(part[key])) return readMedia(message, path, raw);
  const held = asObject(part[key]);
  const server = !key.startsWith('function');
  const id = idOf(held.id) || undefined;
  const name = asString(server ? fieldOf(held, 'toolType') : held.name) ?? '';
  if (exchangeKeyOf(part, CALLS)) {
    const inputPath = !server && isPresent(held.args) ? [...path, key, 'args'] : undefined;
    // Nothing is known to depend on a server call's having its response.
    return {
      kind: 'call',
      message,
      path,
      raw,
      id,
      name,
      input: held.args,
      inputPath,
      server,
      deferred: server,
    };
  }
  const result = { kind: 'result', message, path, raw, id, name } as const;
  if (server)
    return {
      ...result,
      content: jsonOutput(message, [...path, key], held.response),
      server,
      fixedShape: true,
      pairingUnenforced: true,
    };
  const responsePath = [...path, key, 'response'];
  const media = asArray(held.parts).map((inner, index) => readMedia(message, [...path, key, 'parts', index], inner));
  return {
    ...result,
    content: [...jsonOutput(message, responsePath, unwrapped(held.response)), ...media],
    isError: Boolean(asObject(held.response).error),
    namePath: [...path, key, 'name'],
    objectPaths: [responsePath],
  };
}

/** A response must be an object, so plain text comes wrapped in one. */
function unwrapped(response: unknown): unknown {
  const entries = isObject(response) ? Object.entries(response) : [];
  const [key = '', value] = entries[0] ?? [];
  const isWrapper =
    entries.length === 1 && typeof value === 'string' && /^(output|error|result|content|return_value)$/.test(key);
  return isWrapper ? value : response;
}

function readMedia(message: Message, path: Path, raw: unknown): Content {
  const part = asObject(raw);
  const source = fieldOf(part, 'inlineData') ?? fieldOf(part, 'fileData');
  if (!isObject(source))
    return otherPart(
      message,
      path,
      raw,
      Object.keys(part).find((key) => isPresent(part[key])),
    );
  const mimeType = asString(fieldOf(source, 'mimeType'));
  const detail = asString(asObject(fieldOf(part, 'mediaResolution')).level);
  return mediaPart(message, path, raw, {
    medium: mediumOf(mimeType),
    mimeType,
    data: asString(source.data),
    url: asString(fieldOf(source, 'fileUri')),
    detail,
  });
}

/** From the message to the call or the response within its part. */
export const heldPathOf = ({ path, raw }: Call | Result): Path => [...path, exchangeKeyOf(asObject(raw)) ?? ''];
