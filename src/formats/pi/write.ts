/** Writes an edited conversation back into a pi session. */

import { type Change, type Origins, patch, remove, set } from '../../json/patch.js';
import { textOf } from '../../json/text.js';
import { asObject, isObject, type JsonObject, type Path, valueAt } from '../../json/value.js';
import { deleteField, type Edit, isPart, type NewContent, setField } from '../../model/edits.js';
import type { Placed, SessionWriter } from '../../model/format.js';
import type { Call, Message, Recount, Result, Role, Transcript } from '../../model/transcript.js';
import { textBlock, toBlocks } from '../kit/content.js';
import {
  appendRecord,
  droppedMessages,
  isOutdated,
  NO_SUMMARY,
  noteOf,
  numberIn,
  RECOUNTED,
  recordsOf,
  slotOf,
  unusedId,
} from '../kit/session/records.js';
import { endOn, relink } from '../kit/session/relink.js';
import { isFinished, isReasoningItem } from './read.js';
import { branchOf, hasLinks, KEYS, replyOf } from './tree.js';

const lastReplyIn = (messages: readonly Message[]): JsonObject =>
  replyOf(messages.findLast(({ role }) => role === 'assistant')?.raw ?? {});

function newEntry(role: Role, content: readonly NewContent[], { messages }: Transcript): JsonObject {
  if (role !== 'assistant') return { message: { role: 'user', content: toBlocks(content) } };
  const { api, provider, model } = lastReplyIn(messages);
  // The client crashes on a reply that has no usage.
  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
  return { message: { role, content: toBlocks(content), api, provider, model, usage, stopReason: 'stop' } };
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

export const writer: SessionWriter = {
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
    set(['message', 'content'], toBlocks(content)),
    // For display, a result may keep its output or a diff a second time.
    ...(isObject(replyOf(message.raw).details) ? [remove(['message', 'details'])] : []),
  ],
  id(part, id) {
    const itemId = /\|.*/s.exec(textOf(valueAt(part.message.raw, idPathOf(part))))?.[0] ?? '';
    return [set(idPathOf(part), id + itemId)];
  },
  followUpEdits: releaseIds,
  resetLoggedUsage,
  store: storeSession,
};

const isSummary = (message: Message | undefined): boolean => message?.raw.type === 'compaction';

function storeSession(transcript: Transcript, all: readonly Placed[], origins: Origins): unknown {
  const records = recordsOf(transcript);
  const { slots, compaction = -1 } = branchOf(records);
  const linked = hasLinks(records);

  // The summary is sent first but linked last, so it takes no part in the relinking.
  const summary = transcript.messages.find(isSummary);
  if (summary)
    records[compaction] =
      all.find(({ source }) => source === summary)?.raw ?? patch(summary.raw, [set(['summary'], NO_SUMMARY)], origins);
  const messages = transcript.messages.filter((message) => message !== summary);
  const untouched = new Set(all.flatMap(({ raw, source }) => (raw === source?.raw ? source : [])));
  const sequence = all.flatMap((placed) => {
    const { source } = placed;
    if (isSummary(source)) return [];
    // What is sent may be a view of the entry, through a `context_edit`.
    return source && untouched.has(source) ? { ...placed, raw: records[slotOf(source)] ?? placed.raw } : placed;
  });
  const touched = new Set(messages.filter((message) => !untouched.has(message)).map(({ raw }) => raw.id));
  const alsoGone = new Set(
    slots.filter((slot) => records[slot]?.type === 'context_edit' && touched.has(records[slot]?.targetId)),
  );

  const complete = (raw: JsonObject, id: string, { timestamp }: JsonObject): JsonObject => {
    const message = { ...asObject(raw.message), timestamp: Date.parse(textOf(timestamp)) || 0 };
    return { type: 'message', ...(linked && { id, parentId: null }), timestamp, message };
  };
  const remnants = new Map<number, JsonObject>();
  for (const message of droppedMessages(messages, sequence)) {
    const remnant = usageOnly(records[slotOf(message)] ?? {}, transcript, origins);
    if (remnant) remnants.set(slotOf(message), remnant);
  }
  const chain = slots.map((slot, group) => ({ slot, group }));
  const { records: stored, branch } = relink({
    records,
    chain,
    messages,
    sequence,
    keys: KEYS,
    origins,
    alsoGone,
    remnants,
    complete,
  });

  const [first, leaf] = [branch[0], branch.at(-1)];
  const ordered = leaf && stored.at(-1) !== leaf ? endOn(stored, leaf) : stored;
  const entry = branch.findLast(({ type }) => type === 'compaction');
  if (!entry || !first) return ordered;
  const [key, value] = linked ? ['firstKeptEntryId', first.id] : ['firstKeptEntryIndex', ordered.indexOf(first)];
  const changes: Change[] = entry[key] === value ? [] : [set([ordered.indexOf(entry), key], value)];
  return patch(ordered, changes, origins);
}

/**
 * Returns what stays of a dropped entry that was billed. A reply stays without its content, which pi never sends and
 * readers of usage still count. Any other entry becomes pi's own kind of entry for usage.
 */
function usageOnly(entry: JsonObject, { messages }: Transcript, origins: Origins): JsonObject | undefined {
  const { id, parentId, timestamp, type } = entry;
  const { usage, role = type, ...reply } = type === 'message' ? replyOf(entry) : entry;
  if (!['input', 'output', 'cacheRead', 'cacheWrite'].some((field) => numberIn(asObject(usage)[field]) > 0))
    return undefined;
  if (role === 'assistant') return patch(entry, [set(['message', 'content'], [])], origins);
  const earlier = messages.slice(0, messages.findIndex(({ raw }) => raw.id === id) + 1);
  const { provider, model } = reply.model ? reply : lastReplyIn(earlier);
  return { type: 'usage', ...(id !== undefined && { id, parentId }), timestamp, kind: role, provider, model, usage };
}

/**
 * pi takes the size of the context from the newest reply's `totalTokens`, which is not billed, so that is lowered. Its
 * check for an overflow reads the billed fields, but is skipped after a `context_edit`, so one that edits nothing is
 * appended.
 */
function resetLoggedUsage(transcript: Transcript, size: Recount): Edit[] {
  const sizeOf = ({ totalTokens, input, cacheRead, cacheWrite }: JsonObject): number =>
    numberIn(totalTokens) || numberIn(input) + numberIn(cacheRead) + numberIn(cacheWrite);
  const records = recordsOf(transcript);
  const sizeAt = (slot: number): number => {
    const { role, usage, stopReason } = replyOf(records[slot] ?? {});
    return role === 'assistant' && isFinished(stopReason) ? sizeOf(asObject(usage)) : 0;
  };
  const newest = branchOf(records).slots.findLast((slot) => sizeAt(slot) > 0);
  if (newest === undefined || !isOutdated(sizeAt(newest), size)) return [];

  const usage = {
    ...asObject(replyOf(records[newest] ?? {}).usage),
    totalTokens: size.tokens,
    [RECOUNTED]: noteOf(size),
  };
  const lowered = setField(undefined, [newest, 'message', 'usage'], usage);
  const leaf = records.at(-1) ?? {};
  if (leaf.type === 'context_edit') return [lowered];
  const id = unusedId(leaf.id, KEYS.idFrom, new Set(records.map((record) => record.id)));
  const link = hasLinks(records) && { id, parentId: leaf.id };
  const edit = { type: 'context_edit', ...link, timestamp: leaf.timestamp, targetId: id, replacement: null };
  return [appendRecord(transcript, edit), lowered];
}
