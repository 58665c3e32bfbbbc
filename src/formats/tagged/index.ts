/** Plain chat in which calls are tags in the assistant's text, and results are the turns after it. */

import { type Change, patch, remove, set } from '../../json/patch.js';
import { asObject, isPresent, type JsonObject, type Path, pointerOf, valueAt } from '../../json/value.js';
import type { NewContent } from '../../model/edits.js';
import { Evidence, type MessageFormat } from '../../model/format.js';
import {
  type Call,
  entriesOf,
  type HistoryRef,
  type Message,
  type Role,
  type Transcript,
} from '../../model/transcript.js';
import { invalidArguments } from '../../rules/content/invalid-arguments.js';
import { groupBy } from '../../util/collections.js';
import { isMedia, toBlocks, toText } from '../kit/content.js';
import { BLOCK_FIELDS, defineFields } from '../kit/fields.js';
import { modelField, preambleUnder, readMessages, transcriptAt } from '../kit/messages.js';
import { joinStretches, responseTag } from '../kit/tags.js';
import { readTools } from '../kit/tools.js';
import { openaiChat } from '../openai-chat/index.js';
import { hasCall } from './calls.js';
import { HEADER, keysOf, opensOnResponseTag, readParts, roleOf, textsOf } from './read.js';

/** Tags count for less than a real call, since a model that has real calls may only be speaking of them. */
function recognize(raw: JsonObject): Evidence {
  return roleOf(raw) === 'assistant' && textsOf(raw).some(hasCall) ? Evidence.marked : Evidence.none;
}

function claims(history: HistoryRef): boolean {
  const entries = entriesOf(history);
  return (
    !entries.some((entry) => openaiChat.recognize(asObject(entry)) === Evidence.calls) &&
    entries.some((entry) => recognize(asObject(entry)) !== Evidence.none)
  );
}

function read(ref: HistoryRef, format: MessageFormat): Transcript {
  const body = asObject(ref.root);
  const messages = readMessages(ref, roleOf, () => {});
  readParts(messages, format === withResponseTags);
  return transcriptAt(ref, {
    format,
    messages,
    preamble: preambleUnder(ref, 'system'),
    tools: readTools(body, [isPresent(body.tools) ? 'tools' : 'functions']),
    model: modelField(ref),
    // A run ends on the call by which the agent submits its work.
    purpose: messages.at(-1)?.role === 'assistant' ? 'training' : 'log',
  });
}

/** A history with no result at all gets the kind that usually goes with its calls. */
function dialect(ref: HistoryRef): MessageFormat {
  if (entriesOf(ref).some((entry) => opensOnResponseTag(asObject(entry)))) return withResponseTags;
  const parts = read(ref, tagged).messages.flatMap((message) => message.parts);
  const wantsTags = parts.every(
    ({ kind, raw }) => kind !== 'result' && (kind !== 'call' || String(raw).startsWith('<tool_call>')),
  );
  return wantsTags ? withResponseTags : tagged;
}

const DATASET_NAMES: Partial<Record<Role, string>> = { user: 'human', assistant: 'gpt' };

function contentOf(content: readonly NewContent[]): unknown {
  return content.some(isMedia) ? toBlocks(content) : toText(content);
}

/** A new message has the keys and the name of its role that the history uses. */
function messageOf(role: Role, content: readonly NewContent[], { messages }: Transcript): JsonObject {
  const [roleKey, key] = keysOf(messages[0]?.raw ?? {});
  const used = messages.find((message) => message.role === role)?.raw[roleKey];
  return {
    [roleKey]: used ?? (roleKey === 'from' ? DATASET_NAMES[role] : undefined) ?? role,
    [key]: contentOf(content),
  };
}

const headerOf = (raw: unknown): string => (typeof raw === 'string' && HEADER.exec(raw)?.[0]) || '';

/** A new result follows the example of the first that the history has. */
function resultOf({ name }: Call, text: string, transcript: Transcript): JsonObject {
  const [example] = transcript.messages.find(({ parts }) => parts[0]?.kind === 'result')?.parts ?? [];
  if (example?.message.role === 'tool') return messageOf('tool', [text], transcript);
  const header = headerOf(example?.raw).startsWith('EXECUTION') ? `EXECUTION RESULT of [${name}]:` : 'OBSERVATION:';
  return messageOf('user', [`${header}\n${text}`], transcript);
}

/** Turns the changes to the stretches of each string into one change to that string. */
function finalizeStretches({ raw, parts }: Message, changes: Change[]): Change[] {
  const holderOf = ({ path }: { path: Path }): string | undefined =>
    typeof valueAt(raw, path.slice(0, -1)) === 'string' ? pointerOf(path.slice(0, -1)) : undefined;
  const settled = Array.from(groupBy(changes, holderOf), ([holder, own]) => {
    const stretches = parts.filter((part) => holderOf(part) === holder);
    const path = stretches[0]?.path.slice(0, -1) ?? [];
    const within = own.map((change) => ({ ...change, path: change.path.slice(-1) }));
    const text = joinStretches(
      patch(
        stretches.map((part) => part.raw),
        within,
        new Map(),
      ),
    );
    return text || path.length === 1 ? set(path, text) : remove(path.slice(0, -1));
  });
  return [...changes.filter((change) => holderOf(change) === undefined), ...settled];
}

const FIELDS = defineFields({
  content: 'content value',
  read: 'role from name',
  block: { read: BLOCK_FIELDS },
});

export const tagged: MessageFormat<'tagged'> = {
  name: 'tagged',
  kind: 'messages',
  refines: openaiChat,
  recognize,
  marksBareMessages: true,
  // Any body can hold such a history, and the tags say more than its other fields do.
  ownsBody: () => true,
  claims,
  dialect,
  body: { ...openaiChat.body, endpoint: undefined },
  fields: FIELDS,
  severities: [[invalidArguments, 'warning']],
  turns: { results: 'next-run', fallback: 'order' },
  read: (ref) => read(ref, tagged),

  write: {
    message: messageOf,
    result: resultOf,
    content({ path, raw, name }, content) {
      if (path.length > 1) return [set(path, responseTag(name, toText(content)))];
      return [set(path, typeof raw === 'string' ? headerOf(raw) + toText(content) : contentOf(content))];
    },
    id: () => [],
    finalizeChanges: finalizeStretches,
  },
};

/** One turn holds the results of all the calls, each in `<tool_response>` tags. */
const withResponseTags: MessageFormat = {
  ...tagged,
  turns: { ...tagged.turns, resultRole: 'user' },
  read: (ref) => read(ref, withResponseTags),
  write: { ...tagged.write, result: (_, text) => responseTag(undefined, text) },
};
