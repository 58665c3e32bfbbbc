/** Writes an edited conversation back into a Claude Code session. */

import { type Change, type Origins, patch, remove, set } from '../../json/patch.js';
import { textOf } from '../../json/text.js';
import { asArray, asObject, type JsonObject, type Path, valueAt } from '../../json/value.js';
import { type Edit, type NewContent, setField } from '../../model/edits.js';
import type { Placed, SessionWriter } from '../../model/format.js';
import { note } from '../../model/notes.js';
import type { Message, Recount, Role, Transcript } from '../../model/transcript.js';
import { sum } from '../../util/collections.js';
import { blockWriter } from '../kit/anthropic-blocks.js';
import { toBlocks, toText } from '../kit/content.js';
import {
  droppedMessages,
  hexFrom,
  isOutdated,
  noteOf,
  numberIn,
  RECOUNTED,
  recordsOf,
  slotOf,
} from '../kit/session/records.js';
import { endOn, type Relinked, relink } from '../kit/session/relink.js';
import {
  blocksOf,
  branchOf,
  idsOf,
  isBoundary,
  isSynthetic,
  isUsageOnly,
  KEYS,
  lastReplyIn,
  replyIdOf,
  timeOf,
  treeOf,
} from './tree.js';

export const writer: SessionWriter = {
  ...blockWriter,
  message: newRecord,
  result: (call, text) => ({
    ...newRecord('user', [{ raw: blockWriter.result(call, text) }]),
    toolUseResult: text,
    sourceToolAssistantUUID: call.message.raw.uuid,
  }),
  content(result, content) {
    // The copy that is kept for display shrinks with the one that is sent.
    const copy =
      'toolUseResult' in result.message.raw
        ? [set(['toolUseResult'], toText(content.filter((item) => typeof item === 'string')))]
        : [];
    return [...blockWriter.content(result, content), ...copy];
  },
  resetLoggedUsage,
  store: storeSession,
};

function newRecord(role: Role, content: readonly NewContent[]): JsonObject {
  if (role !== 'assistant') return { type: 'user', message: { role: 'user', content: toBlocks(content) } };
  const usage = { input_tokens: 0, output_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };
  const reply = {
    type: 'message',
    role,
    model: '<synthetic>',
    content: toBlocks(content),
    stop_reason: 'end_turn',
    usage,
  };
  return { type: 'assistant', message: reply };
}

/** A new record copies these fields from its neighbour. */
const INHERITED = [
  'isSidechain',
  'agentId',
  'userType',
  'entrypoint',
  'cwd',
  'sessionId',
  'version',
  'gitBranch',
  'slug',
];

function storeSession(transcript: Transcript, edited: readonly Placed[], origins: Origins): unknown {
  const { messages } = transcript;
  const { sequence, remnants } = keepUsage(messages, edited, origins);
  const contents = resultContents(transcript, sequence);
  const records = recordsOf(transcript).map((record) =>
    isBlob(record) ? shrinkBlob(record, contents, origins) : record,
  );
  const alsoGone = new Set(records.flatMap((record, slot) => (isCopyOfDropped(record, contents) ? slot : [])));
  const relinked = relink({
    records,
    chain: branchOf(records).chain,
    messages,
    sequence,
    keys: KEYS,
    origins,
    alsoGone,
    remnants,
    complete,
  });
  if (!relinked.reshaped) return relinked.records;
  const stored = keepLeaf(mendPointers(relinked, origins), relinked.branch.at(-1), origins);
  return remnants.size > 0 ? tuckInUsage(stored, relinked.branch, origins) : stored;
}

function complete(raw: JsonObject, uuid: string, neighbour: JsonObject): JsonObject {
  const inherited = Object.fromEntries(INHERITED.filter((key) => key in neighbour).map((key) => [key, neighbour[key]]));
  // Records that share a message id are merged into one reply.
  const message = raw.type === 'assistant' ? { id: `msg_${hexFrom(uuid, 24)}`, ...asObject(raw.message) } : raw.message;
  return { parentUuid: null, isSidechain: false, ...raw, message, uuid, timestamp: neighbour.timestamp, ...inherited };
}

/** Maps each call's id to its result's new content, if that has changed. A dropped result maps to `undefined`. */
function resultContents({ messages }: Transcript, sequence: readonly Placed[]): Map<unknown, unknown> {
  const contentsIn = (list: readonly { raw: JsonObject }[]): Map<unknown, unknown> => {
    const results = list.flatMap(({ raw }) => blocksOf(raw).map(asObject)).filter(({ type }) => type === 'tool_result');
    return new Map(results.map((block) => [block.tool_use_id, block.content ?? '']));
  };
  const now = contentsIn(sequence);
  return new Map(
    [...contentsIn(messages)].filter(([id, content]) => now.get(id) !== content).map(([id]) => [id, now.get(id)]),
  );
}

/** A blob is the client's record of what it once sent, with a copy of each result. It is not used on resume. */
const isBlob = ({ type }: JsonObject): boolean => type === 'api-request-blob';

function shrinkBlob(blob: JsonObject, contents: Map<unknown, unknown>, origins: Origins): JsonObject {
  const changes = blocksOf(blob).flatMap((block, index) => {
    const content = contents.get(asObject(block).tool_use_id);
    return content === undefined ? [] : set(['message', 'content', index, 'content'], content);
  });
  return changes.length > 0 ? patch(blob, changes, origins) : blob;
}

function isCopyOfDropped(record: JsonObject, contents: Map<unknown, unknown>): boolean {
  // A subagent's progress may be the only record of what its replies cost.
  const isProgress = record.type === 'progress' && !valueAt(record, ['data', 'message', 'message', 'usage']);
  const ids = isBlob(record) ? idsOf(record, 'tool_result') : isProgress ? [record.parentToolUseID] : [];
  return ids.length > 0 && ids.every((id) => contents.has(id) && contents.get(id) === undefined);
}

function mendPointers({ records, survivorOf, unspliced }: Relinked, origins: Origins): JsonObject[] {
  const boundary = unspliced ? records.findLast(isBoundary) : undefined;
  return records.map((record) => {
    const changes: Change[] = ['leafUuid', 'logicalParentUuid'].flatMap((key) => {
      const survivor = survivorOf(record[key]);
      return survivor === record[key] || survivor === null ? [] : set([key], survivor);
    });
    if (record === boundary)
      changes.push(remove(['compactMetadata', 'preservedMessages']), remove(['compactMetadata', 'preservedSegment']));
    return changes.length > 0 ? patch(record, changes, origins) : record;
  });
}

/** Makes the client resume from the last record of the edited branch. */
function keepLeaf(records: JsonObject[], leaf: JsonObject | undefined, origins: Origins): JsonObject[] {
  if (!leaf || records[treeOf(records).leaf]?.uuid === leaf.uuid) return records;
  const chooser = records.findLast((record) => record.type === 'last-prompt' && 'leafUuid' in record);
  const named = records.map((record) =>
    record === chooser ? patch(record, [set(['leafUuid'], leaf.uuid)], origins) : record,
  );
  return endOn(named, named.findLast(({ uuid }) => uuid === leaf.uuid) ?? leaf);
}

const USAGE: Path = ['message', 'usage'];
const usageIn = (record: JsonObject): unknown => asObject(record.message).usage;

/** A dropped reply keeps only the fields that say what it cost, when and for whom. */
const BILLING_FIELDS = new Set([
  ...INHERITED,
  'type',
  'uuid',
  'parentUuid',
  'timestamp',
  'requestId',
  'costUSD',
  'message',
]);

/**
 * Keeps on record what the dropped replies were billed. A reply's last record has its final usage. If that record
 * goes, the usage moves to the reply's last record that stays. If none stays, the record remains without its content,
 * linked to nothing: the client never sends it, and readers of usage still count it.
 */
function keepUsage(
  messages: readonly Message[],
  edited: readonly Placed[],
  origins: Origins,
): { sequence: Placed[]; remnants: Map<number, JsonObject> } {
  const sequence = [...edited];
  const remnants = new Map<number, JsonObject>();
  const dropped = new Set(droppedMessages(messages, edited));
  const lastRecords = new Map(messages.map((message) => [replyIdOf(message.raw), message]));
  const lastKept = new Map(edited.map(({ source }, index) => [source && replyIdOf(source.raw), index]));
  for (const [id, message] of lastRecords) {
    const { raw } = message;
    if (id === undefined || !dropped.has(message) || isSynthetic(raw) || !usageIn(raw)) continue;
    const index = lastKept.get(id) ?? -1;
    const kept = sequence[index];
    if (!kept) {
      const others = Object.keys(raw).flatMap((key) => (BILLING_FIELDS.has(key) ? [] : remove([key])));
      const emptied = [set(['parentUuid'], null), set(['message', 'content'], [])];
      remnants.set(slotOf(message), patch(raw, [...others, ...emptied], origins));
    } else if (textOf(usageIn(kept.raw)) !== textOf(usageIn(raw))) {
      sequence[index] = { ...kept, raw: patch(kept.raw, [set(USAGE, usageIn(raw))], origins) };
    }
  }
  return { sequence, remnants };
}

/**
 * Keeps the records that hold only usage between the branch's first prompt and its leaf, in place and in time. The
 * client takes a session's title from the start of the file, and resumes from the last or the newest record.
 */
function tuckInUsage(records: JsonObject[], branch: readonly JsonObject[], origins: Origins): JsonObject[] {
  const indexOf = (list: JsonObject[], record?: JsonObject): number =>
    list.findIndex(({ uuid }) => uuid === record?.uuid);
  const leaf = branch.at(-1);
  if (!leaf) return records;
  const prompt = branch.find(({ type }) => type === 'user') ?? leaf;
  const [first, last] = [indexOf(records, prompt), indexOf(records, leaf)];
  const outside = new Set(records.filter((record, slot) => isUsageOnly(record) && (slot < first || slot > last)));
  const others = records.filter((record) => !outside.has(record));
  const place = Math.min(indexOf(others, prompt) + 1, indexOf(others, leaf));
  const older = [...outside].map((record) =>
    timeOf(record) >= timeOf(leaf)
      ? patch(record, [set(['timestamp'], new Date(timeOf(leaf) - 1).toISOString())], origins)
      : record,
  );
  return others.slice(0, place).concat(older, others.slice(place));
}

const SIZE_NOTE = note('the size of the context after an edit. It was not billed.');

/**
 * The client takes the size of the context from the newest reply's usage, and from the last of its `iterations` if it
 * has any. So the new size is added as an iteration, and the billed totals stay as they are.
 */
function resetLoggedUsage({ messages }: Transcript, size: Recount): Edit[] {
  const newest = lastReplyIn(messages);
  const counts = { input_tokens: size.tokens, cache_read_input_tokens: 0, cache_creation_input_tokens: 0 };
  const sizeOf = (usage: unknown): number => sum(Object.keys(counts), (field) => numberIn(asObject(usage)[field]));
  return messages.flatMap((message) => {
    if (!newest || replyIdOf(message.raw) !== replyIdOf(newest.raw)) return [];
    const usage = asObject(usageIn(message.raw));
    const iterations = asArray(usage.iterations);
    const isOurs = asObject(iterations.at(-1)).note === SIZE_NOTE;
    if (!isOutdated(sizeOf(isOurs ? iterations.at(-1) : usage), size)) return [];
    const ours = { type: 'message', ...counts, output_tokens: 0, note: SIZE_NOTE, [RECOUNTED]: noteOf(size) };
    return setField(message, [...USAGE, 'iterations'], [...(isOurs ? iterations.slice(0, -1) : iterations), ours]);
  });
}
