/**
 * Replays a Gemini CLI session as the client does. A record with an `id` is a message, and replaces an earlier one with
 * that id. `$patch`, `$set` and `$rewindTo` records change the messages so far.
 */
import { textOf } from '../../json/text.js';
import { asArray, asObject, asString, isObject, type JsonObject, type Path } from '../../json/value.js';
import { deleteField } from '../../model/edits.js';
import type { HistoryRef, SessionFault } from '../../model/transcript.js';
import { getOrCreate } from '../../util/collections.js';
import { hexFrom, missingHeader, recordsOf, uuidFrom } from '../kit/session/records.js';

/** One message of the session, with the places in the file that make it up. Paths start at the root. */
export interface Entry {
  /** The message as the client now has it. */
  record: JsonObject;
  /** Each place where it was written whole. The first gives its position, and the last its content. */
  copies: Path[];
  /** The updates that were applied to it. */
  updates: Path[];
}

export const isHeader = ({ sessionId, projectHash }: JsonObject): boolean =>
  typeof sessionId === 'string' && typeof projectHash === 'string';

/** The result of each update is remembered, so that a message is the same object at every reading. */
const updated = new WeakMap<JsonObject, WeakMap<JsonObject, JsonObject>>();

export class Journal {
  /** The live messages by id, in order. */
  readonly entries = new Map<unknown, Entry>();
  /** The last whole copy of every message that was ever written, live or not. */
  readonly written = new Map<unknown, JsonObject>();
  /** Each `orderIds` list, with its path. */
  readonly orders: { path: Path; ids: readonly unknown[] }[] = [];
  /** The records that are no header, no message and no change that is known here. */
  readonly unknown: { path: Path; value: JsonObject }[] = [];
  readonly faults: SessionFault[] = [];

  constructor(history: HistoryRef) {
    const records = recordsOf(history);
    records.forEach((record, slot) => {
      const path = [...history.list, slot];
      if (typeof record.$rewindTo === 'string') this.rewind(record.$rewindTo, slot, path);
      else if (isObject(record.$patch)) this.patch(record.$patch, [...path, '$patch']);
      else if (typeof record.id === 'string') this.put(record, path);
      else if (Array.isArray(asObject(record.$set).messages)) this.replace(asObject(record.$set), [...path, '$set']);
      else if (!isHeader(record) && !isObject(record.$set)) this.unknown.push({ path, value: record });
    });
    const fields = Object.assign({}, ...records.map((record) => record.$set ?? (isHeader(record) ? record : {})));
    if (history.list.length > 0 || isHeader(fields)) return;
    const header = missingHeader(records, isHeader, () => newHeader(records, fields));
    if (header) this.faults.push({ ...header, message: `${header.message}, and will delete it` });
  }

  private put(record: JsonObject, path: Path): void {
    const entry = getOrCreate(this.entries, record.id, () => ({ record, copies: [], updates: [] }));
    entry.record = record;
    entry.copies.push(path);
    this.written.set(record.id, record.tokens ? record : (this.written.get(record.id) ?? record));
  }

  private replace({ messages }: JsonObject, path: Path): void {
    this.entries.clear();
    asArray(messages).forEach((message, index) => {
      const value = asObject(message);
      const at = [...path, 'messages', index];
      if (typeof value.id === 'string') this.put(value, at);
      else this.unknown.push({ path: at, value });
    });
  }

  private patch(patch: JsonObject, path: Path): void {
    this.update(patch, path);
    asArray(patch.updates).forEach((update, index) => {
      this.update(asObject(update), [...path, 'updates', index]);
    });
    for (const id of asArray(patch.removeIds)) this.entries.delete(id);
    const ids = asArray(patch.orderIds);
    if (ids.length > 0) this.orders.push({ path: [...path, 'orderIds'], ids });
    for (const id of new Set(ids)) {
      const entry = this.entries.get(id);
      if (entry && this.entries.delete(id)) this.entries.set(id, entry);
    }
  }

  private update(update: JsonObject, path: Path): void {
    const entry = this.entries.get(update.id);
    if (!entry) return;
    const { record } = entry;
    const results = getOrCreate(updated, update, () => new WeakMap<JsonObject, JsonObject>());
    entry.record = getOrCreate(results, record, () => withUpdate(record, update));
    entry.updates.push(path);
  }

  private rewind(id: string, slot: number, path: Path): void {
    const ids = [...this.entries.keys()];
    if (!this.entries.has(id)) {
      this.faults.push({
        rule: 'broken-parent',
        slot,
        message: `the message to rewind to is not in the file: the client would lose the ${ids.length} before it`,
        healed: ids.length === 0,
        fix: () => [deleteField(undefined, path)],
      });
    }
    for (const gone of ids.slice(Math.max(0, ids.indexOf(id)))) this.entries.delete(gone);
  }
}

function withUpdate(record: JsonObject, { content, toolCalls }: JsonObject): JsonObject {
  const result = content === undefined ? { ...record } : { ...record, content };
  if (!Array.isArray(record.toolCalls)) return result;
  const calls = record.toolCalls.map(asObject);
  for (const update of asArray(toolCalls).map(asObject)) {
    const index = calls.findIndex(({ id }) => id === update.id);
    if (index !== -1 && 'result' in update) calls[index] = { ...calls[index], result: update.result };
  }
  return { ...result, toolCalls: calls };
}

/** The client does not compare `projectHash` with the folder, so any will do. */
function newHeader(records: readonly JsonObject[], fields: JsonObject): JsonObject {
  const times = records.flatMap(({ timestamp }) => asString(timestamp) ?? []);
  const sessionId = asString(fields.sessionId) ?? uuidFrom(textOf(times[0]));
  return {
    sessionId,
    projectHash: hexFrom(sessionId, 64),
    startTime: times[0],
    lastUpdated: times.at(-1),
    kind: 'main',
  };
}
