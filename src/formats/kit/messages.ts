/** The frame that every list-shaped format shares: entries become messages, and the body gives a system prompt. */

import { asObject, asString, isNumeric, isObject, type JsonObject, type Path, valueAt } from '../../json/value.js';
import type { Body } from '../../model/format.js';
import {
  entriesOf,
  type HistoryRef,
  type Message,
  type Part,
  type Role,
  type Transcript,
} from '../../model/transcript.js';
import { compactor, ListedMessage, LONG_HISTORY } from './compact.js';
import { readContent } from './content.js';
import { accountFor } from './fields.js';
import { accountForMisplaced } from './misplaced.js';

/** The body of a format that keeps its history under `messages`, as most do. */
export const MESSAGES_BODY: Body = { keys: [['messages']], sentAsChat: true };

const ROLES = new Map<string, Role>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'assistant'],
  ['model', 'assistant'],
  ['ai', 'assistant'],
  ['tool', 'tool'],
  ['function', 'tool'],
]);

export function roleNamed(name: unknown): Role | undefined {
  return typeof name === 'string' ? (ROLES.get(name) ?? ROLES.get(name.trim().toLowerCase()) ?? 'other') : undefined;
}

export const roleField = (raw: JsonObject): Role | undefined => roleNamed(raw.role);

export function newMessage(index: number, role: Role, path: Path, raw: JsonObject): Message {
  return { index, role, parts: [], path, raw, name: undefined, injected: undefined, unread: undefined };
}

/** Reads the entries of a history into messages. An entry that has no role is no message, and is left out. */
export function readMessages(
  ref: HistoryRef,
  roleOf: (raw: JsonObject) => Role | undefined,
  readParts: (message: Message) => void,
): Message[] {
  const entries = entriesOf(ref);
  const compact = entries.length > LONG_HISTORY ? compactor() : undefined;
  const messages: Message[] = [];
  entries.forEach((raw, slot) => {
    const role = isObject(raw) ? roleOf(raw) : undefined;
    if (!role) return;
    const message = new ListedMessage(messages.length, role, raw as JsonObject, ref, slot);
    readParts(message);
    compact?.(message);
    messages.push(message);
  });
  return messages;
}

/** A history that is given as one string is one user message, whose `raw` is the body. */
export function readPrompt({ root, list }: HistoryRef): Message[] | undefined {
  const prompt = valueAt(root, list);
  if (typeof prompt !== 'string') return undefined;
  const message = newMessage(0, 'user', [], asObject(root));
  readContent(message, list, prompt);
  return [message];
}

/** Builds the transcript, and accounts for its messages' fields. Every property is listed so that all transcripts have one shape: a spread is several times slower. */
export function transcriptAt(
  { root, list, inner, inPlace }: HistoryRef,
  read: Omit<Transcript, keyof HistoryRef>,
): Transcript {
  const { format, messages, preamble, tools, model, purpose, continues, stateless, requiresThinking } = read;
  // A prompt that is given as one string has the whole body as its `raw`.
  if (format.kind === 'messages')
    for (const message of messages) {
      if (message.raw === root) continue;
      accountFor(message, format.fields);
      accountForMisplaced(message, format.fields);
    }
  return {
    root,
    list,
    inner,
    inPlace,
    format,
    messages,
    preamble,
    tools,
    model,
    purpose,
    continues,
    stateless,
    requiresThinking,
    faults: read.faults,
    usage: read.usage,
  };
}

export function readPreamble(ref: HistoryRef, readParts: (preamble: Message) => void): Message | undefined {
  if (!isObject(ref.root)) return undefined;
  const preamble = newMessage(-1, 'system', [], ref.root);
  readParts(preamble);
  return preamble.parts.length > 0 ? preamble : undefined;
}

/** The preamble of a body that keeps its instructions as ordinary content under one key. */
export function preambleUnder(ref: HistoryRef, key: string): Message | undefined {
  return readPreamble(ref, (preamble) => readContent(preamble, [key], preamble.raw[key]));
}

export const modelField = (ref: HistoryRef): string | undefined => asString(asObject(ref.root).model);

/** The id of a call or a result, in a format where one is due. */
export function idOf(value: unknown): string {
  return typeof value === 'string' ? value : isNumeric(value) ? String(value) : '';
}

/** In a continuation, the results before the first assistant message answer calls that the server holds. */
export function answerServerState(messages: readonly Message[]): void {
  for (const { role, parts } of messages) {
    if (role === 'assistant') return;
    for (const part of parts) if (part.kind === 'result') Object.assign(part, { standalone: true, essential: true });
  }
}

/** Lets `pack` drop every compaction block but the newest, which stands for all that came before it. */
export function releaseOldCompactions(messages: readonly Message[]): void {
  let newest: Part | undefined;
  for (const { parts } of messages) {
    for (const part of parts) {
      if (part.kind !== 'other' || part.type !== 'compaction') continue;
      if (newest) newest.essential = false;
      newest = part;
    }
  }
}
