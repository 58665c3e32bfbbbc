/** pi's session files. */

import { remove, set } from '../../json/patch.js';
import { textOf } from '../../json/text.js';
import { asObject, isObject, type JsonObject, type Path, valueAt } from '../../json/value.js';
import { deleteField, type Edit, isPart, type NewContent, setField } from '../../transcript/edits.js';
import type { Call, Result, Role, Transcript } from '../../transcript/model.js';
import { spellBlocks, textBlock } from '../common/content.js';
import { Evidence, type Format } from '../format.js';
import { numberIn, SESSION_RULES } from '../session/records.js';
import { isHeader } from './branch.js';
import { isReasoningItem, readSession, replyOf } from './read.js';
import { storeSession } from './store.js';

const ENTRY_TYPES =
  /^(message|compaction|context_edit|branch_summary|custom(_message)?|(model|thinking_level)_change)$/;

function isSessionRecord(record: JsonObject): boolean {
  if (typeof record.timestamp !== 'string') return false;
  if (isHeader(record)) return 'id' in record && 'cwd' in record;
  const { role, stopReason } = replyOf(record);
  return (
    ENTRY_TYPES.test(textOf(record.type)) &&
    (('parentId' in record && 'id' in record) || role === 'toolResult' || stopReason !== undefined)
  );
}

function newEntry(role: Role, content: readonly NewContent[], { messages }: Transcript): JsonObject {
  if (role !== 'assistant') return { message: { role: 'user', content: spellBlocks(content) } };
  const { api, provider, model } = replyOf(messages.findLast((message) => message.role === 'assistant')?.raw ?? {});
  // The client crashes on a reply that has no usage.
  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
  return { message: { role, content: spellBlocks(content), api, provider, model, usage, stopReason: 'stop' } };
}

const idPathOf = ({ kind, path }: Call | Result): Path =>
  kind === 'call' ? [...path, 'id'] : ['message', 'toolCallId'];

/** Once a reply's reasoning item is gone, the Responses API refuses the ids of the items that came with it. */
function releaseIds(edits: readonly Edit[], { messages }: Transcript): Edit[] {
  const dropped = new Set(edits.flatMap((edit) => (edit.op === 'drop' ? edit.target : [])));
  const unbacked = [...dropped].flatMap((target) =>
    isPart(target) && isReasoningItem(target) ? target.message.parts : [],
  );
  if (unbacked.length === 0) return [];
  const calls = new Set(unbacked.flatMap((part) => (part.kind === 'call' ? part.id : [])));
  const results = messages.flatMap(({ parts }) => parts.filter((part) => part.kind === 'result' && calls.has(part.id)));
  return [...unbacked, ...results].flatMap((part): Edit[] => {
    if (dropped.has(part)) return [];
    const reason = 'reasoning-removed';
    if (part.kind === 'call' || part.kind === 'result') return [{ ...setField(part, idPathOf(part), part.id), reason }];
    return 'textSignature' in asObject(part.raw)
      ? [{ ...deleteField(part, [...part.path, 'textSignature']), reason }]
      : [];
  });
}

/** The client takes the size of the context from the newest reply. */
function recount({ messages }: Transcript, tokens: number): Edit[] {
  const usageOf = (record: JsonObject): JsonObject => asObject(replyOf(record).usage);
  const sizeOf = ({ totalTokens, input, cacheRead, cacheWrite }: JsonObject): number =>
    numberIn(totalTokens) || numberIn(input) + numberIn(cacheRead) + numberIn(cacheWrite);
  const newest = messages.findLast(({ role, raw }) => role === 'assistant' && sizeOf(usageOf(raw)) > 0);
  if (!newest || sizeOf(usageOf(newest.raw)) <= tokens) return [];
  const input = Math.max(0, tokens - numberIn(usageOf(newest.raw).output));
  return Object.entries({ input, cacheRead: 0, cacheWrite: 0, totalTokens: tokens }).map(([field, value]) =>
    setField(newest, ['message', 'usage', field], value),
  );
}

export const pi: Format = {
  name: 'pi',
  preset: 'pi',
  rules: {
    ...SESSION_RULES,
    'lone-reasoning': 'error',
    'trailing-thinking': 'error',
    'arguments-not-object': 'error',
    'dangling-call': 'warning',
    'invalid-utf8': 'warning',
    'lone-surrogate': 'warning',
    'empty-text': 'warning',
  },
  turns: { results: 'next-run' },
  recognize: () => Evidence.none,
  isSessionRecord,

  read(site) {
    const session = readSession(site);
    const lastReply = session.messages.findLast(({ role }) => role === 'assistant');
    return {
      ...session,
      format: /anthropic|bedrock/.test(textOf(replyOf(lastReply?.raw ?? {}).api)) ? piOnClaude : pi,
    };
  },

  write: {
    message: newEntry,
    text: textBlock,
    result: ({ raw, name }, text) => ({
      message: {
        role: 'toolResult',
        toolCallId: asObject(raw).id,
        toolName: name,
        content: [textBlock(text)],
        isError: false,
      },
    }),
    content: ({ message }, content) => [
      set(['message', 'content'], spellBlocks(content)),
      // For display, a result may keep its output or a diff a second time.
      ...(isObject(replyOf(message.raw).details) ? [remove(['message', 'details'])] : []),
    ],
    id(part, id) {
      const itemId = /\|.*/s.exec(textOf(valueAt(part.message.raw, idPathOf(part))))?.[0] ?? '';
      return [set(idPathOf(part), id + itemId)];
    },
    entailed: releaseIds,
    recount,
    store: storeSession,
  },
};

/** One log can hold several providers. The rules are those of the one that answered last. */
const piOnClaude: Format = { ...pi, api: 'anthropic' };
