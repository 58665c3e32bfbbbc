import { type Change, type Origins, patch, remove, set } from '../../json/patch.js';
import { asArray, asObject, isPresent, type JsonObject, valueAt } from '../../json/value.js';
import { storeList } from '../../model/apply.js';
import type { NewContent } from '../../model/edits.js';
import type { Placed, Writer } from '../../model/format.js';
import type { Message, Role, Transcript } from '../../model/transcript.js';
import { removeEmptied } from '../kit/lists.js';
import { kindOf, promptsIn } from './read.js';

const TEXT_KINDS: Partial<Record<Role, string>> = { assistant: 'text', system: 'system-prompt' };

const itemOf = (item: NewContent): unknown =>
  typeof item === 'string' ? item : item.kind === 'text' ? item.text : item.raw;

/** A string or a file becomes a part that holds it. */
function asPart(value: unknown, role: Role): unknown {
  if (isPresent(kindOf(value))) return value;
  return { content: typeof value === 'string' ? value : [value], part_kind: TEXT_KINDS[role] ?? 'user-prompt' };
}

/** Wraps new content in parts, since only a prompt's list takes bare items, and removes a prompt that is left empty. */
function finalizeChanges(message: Message, changes: Change[]): Change[] {
  const wrapped = changes.map((change): Change => {
    if (change.op !== 'insert') return change;
    // A result cannot lie within a prompt, so it goes before that prompt.
    const isPart = change.path.length === 2 || isPresent(kindOf(change.value));
    return isPart ? { ...change, path: change.path.slice(0, 2), value: asPart(change.value, message.role) } : change;
  });
  const lists = asArray(message.raw.parts).map((_, index) => ['parts', index, 'content']);
  const emptied = removeEmptied(message, wrapped, lists).slice(wrapped.length);
  return [...wrapped, ...emptied.map(({ path }) => remove(path.slice(0, 2)))];
}

/** Puts the system prompts that were read as messages back into their request, or into a copy of it with no other part. */
function store(transcript: Transcript, sequence: readonly Placed[], origins: Origins): unknown {
  const isPrompt = ({ raw }: { raw: JsonObject }): boolean => isPresent(kindOf(raw));
  const requestOf = ({ path }: Message): JsonObject => asObject(valueAt(transcript.root, path.slice(0, -2)));
  /** The request with these prompts in place of its first `count` parts. */
  const opening = (request: JsonObject, prompts: readonly Placed[], count: number): JsonObject => {
    const parts = asArray(request.parts);
    const changes = parts.slice(0, count).flatMap((part, index) => {
      const prompt = prompts[index]?.raw;
      return part === prompt ? [] : prompt ? set(['parts', index], prompt) : remove(['parts', index]);
    });
    return changes.length > 0 ? patch(request, changes, origins) : request;
  };

  const entries: Placed[] = [];
  let prompts: Placed[] = [];
  sequence.forEach((placed, index) => {
    const { raw, source } = placed;
    if (source && isPrompt(source)) {
      prompts.push(placed);
      const request = requestOf(source);
      const next = sequence[index + 1]?.source;
      if (next && (isPrompt(next) ? requestOf(next) : next.raw) === request) return;
      entries.push({ raw: opening(request, prompts, asArray(request.parts).length) });
    } else
      entries.push(source?.role === 'user' ? { ...placed, raw: opening(raw, prompts, promptsIn(source.raw)) } : placed);
    prompts = [];
  });
  const messages = transcript.messages.filter((message) => !isPrompt(message));
  return storeList({ ...transcript, messages }, entries, origins);
}

export const writer: Writer = {
  message: (role, content) => ({
    parts: content.map((item) => asPart(itemOf(item), role)),
    kind: role === 'assistant' ? 'response' : 'request',
  }),
  text: (text) => text,
  result: ({ id, name }, content) => ({
    tool_name: name,
    content,
    ...(id !== undefined && { tool_call_id: id }),
    part_kind: 'tool-return',
  }),
  content({ path }, content) {
    const items = content.map(itemOf);
    return [set([...path, 'content'], items.every((item) => typeof item === 'string') ? items.join('\n') : items)];
  },
  id: ({ path }, id) => [set([...path, 'tool_call_id'], id)],
  finalizeChanges,
  store,
};
