/** Calls and results that are tagged stretches of a message's text, as Hermes introduced them. */
import { stringify, textOf } from '../../json/text.js';
import { asObject, asString, isObject, type JsonObject, type Path } from '../../json/value.js';
import type { Call, Message, Result } from '../../model/transcript.js';
import { jsonOutput } from './content.js';
import { parseLiteral } from './python.js';

/** Writes a result in its tags: as JSON if it has a name, and otherwise as bare text. */
export const responseTag = (name: string | undefined, content: string): string =>
  `<tool_response>\n${name ? stringify({ name, content }) : content}\n</tool_response>`;

/** The text within a stretch's tags. A stop sequence may have cut the closing one off. */
export function insideOf(stretch: string, tag: string): string {
  const rest = stretch.slice(tag.length + 2).trim();
  return rest.endsWith(`</${tag}>`) ? rest.slice(0, -tag.length - 3).trimEnd() : rest;
}

/** The name can often be read from a body that cannot be parsed. */
const nameIn = (body: string): string | undefined => /^\{\s*["']name["']\s*:\s*["']([^"']+)/.exec(body)?.[1];

/**
 * The arguments of a call that a model wrote as JSON. Models do not agree on their key, and some put them beside the
 * name.
 */
export function argumentsIn(call: JsonObject): unknown {
  const { name: _name, id: _id, type: _type, ...rest } = call;
  const [only, ...more] = Object.keys(rest);
  if ('arguments' in rest || 'parameters' in rest) return rest.arguments ?? rest.parameters;
  if (only === undefined) return undefined;
  return more.length === 0 && /^(args|input|params)$/.test(only) && isObject(rest[only]) ? rest[only] : rest;
}

export function callIn(message: Message, path: Path, raw: string, body: string): Call {
  const call = asObject(parseLiteral(body));
  const name = asString(call.name);
  return {
    kind: 'call',
    message,
    path,
    raw,
    id: undefined,
    name: name ?? nameIn(body) ?? '',
    input: name ? argumentsIn(call) : body,
  };
}

const WRAPPER_KEY = /^(name|content|role|type|id|tool_call_id)$/;

export function resultIn(message: Message, path: Path, raw: string, body: string): Result {
  const response = asObject(body.trimStart().startsWith('{') && parseLiteral(body));
  // A tool's own output may have a name and content too, as a file has. It then has other fields, which must not be lost.
  const wrapped =
    'content' in response && 'name' in response && Object.keys(response).every((key) => WRAPPER_KEY.test(key));
  return {
    kind: 'result',
    message,
    path,
    raw,
    id: undefined,
    name: wrapped ? asString(response.name) : undefined,
    content: jsonOutput(message, path, wrapped ? response.content : body),
  };
}

export function joinStretches(stretches: readonly unknown[]): string {
  const texts = stretches.map(textOf);
  return texts
    .map((text, index) => (text.startsWith('<') && texts[index - 1]?.endsWith('>') ? `\n${text}` : text))
    .join('');
}
