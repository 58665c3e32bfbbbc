/** What the formats that refine Chat Completions share. Their calls need no ids, and their arguments are objects. */
import { type Change, set } from '../../json/patch.js';
import { asArray, asObject, asString, type JsonObject } from '../../json/value.js';
import type { TargetName } from '../../model/target.js';
import type { Call, Message, Result } from '../../model/transcript.js';
import { HOSTS, hostsOf } from '../../targets/hosts.js';
import { modelNamed } from '../../targets/models.js';
import { readParts } from './read.js';

/** Whether the user has said that the history goes to a host of Chat Completions. Ollama has its own API too. */
export function isForChatHost(target: TargetName | undefined): boolean {
  return target !== undefined && target !== 'ollama' && hostsOf(target).some((name) => HOSTS[name].apis[0] === 'chat');
}

/** Whether the name is that of a model whose weights nobody can download, so that only a provider's API serves it. */
export function isClosedModel(name: string): boolean {
  const family = modelNamed(name)?.family;
  return family === 'claude' || family === 'gemini' || (family === 'openai' && !/oss/i.test(name));
}

/** Whether any call has both an id, even a blank one, and its arguments as text, which only Chat Completions asks for. */
export const hasChatCall = (entries: readonly unknown[]): boolean => entries.some(makesChatCall);

const makesChatCall = (entry: unknown): boolean => asArray(asObject(entry).tool_calls).some(isChatCall);
const isChatCall = (call: unknown): boolean =>
  typeof asObject(call).id === 'string' && typeof argumentsOf(call) === 'string';

export const argumentsOf = (call: unknown): unknown => asObject(asObject(call).function).arguments;

/** Reads a message as Chat Completions does, with the `thinking` field that chat templates know. */
export function readVariant(message: Message): void {
  const { raw, parts } = message;
  const text = asString(raw.thinking);
  if (text && message.role === 'assistant')
    parts.push({ kind: 'reasoning', message, path: ['thinking'], raw: text, text });
  readParts(message);
  for (const part of parts) if (part.kind === 'call' || part.kind === 'result') part.id ||= undefined;
}

export const withId = (result: JsonObject, { id }: Call): JsonObject => (id ? { ...result, tool_call_id: id } : result);

export const setId = ({ kind, path }: Call | Result, id: string): Change[] => [
  set([...path, kind === 'call' ? 'id' : 'tool_call_id'], id),
];
