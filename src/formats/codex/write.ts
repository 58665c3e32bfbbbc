/** Writes an edited conversation back into a Codex session. */

import { type Change, insert, type Origins, originOf, patch, remove, set } from '../../json/patch.js';
import { asArray, asObject, asString, type JsonObject } from '../../json/value.js';
import type { Edit } from '../../model/edits.js';
import type { Placed, SessionWriter } from '../../model/format.js';
import type { Message, Recount, Transcript } from '../../model/transcript.js';
import { InputError } from '../../util/errors.js';
import { appendRecord, isOutdated, noteOf, numberIn, RECOUNTED, recordsOf, slotOf } from '../kit/session/records.js';
import { itemWriter, messageItem } from '../openai-responses/write.js';
import { isCount, missingOrdinal, payloadOf, recordAfter } from './read.js';

/** The `compacted` records that this run has appended. No index knows them yet, so they can be edited. */
const appended = new WeakSet<object>();
/** The fields in which an event repeats a command's output. */
const OUTPUT_COPIES = ['aggregated_output', 'formatted_output', 'stdout'];

const inHistory = (message: Message | undefined): boolean => (message?.path.length ?? 0) > 1;

function itemIn(raw: JsonObject): JsonObject {
  if (raw.type === 'response_item') return payloadOf(raw);
  return raw.type === 'compacted'
    ? { type: 'message', role: 'user', content: [{ type: 'input_text', text: payloadOf(raw).message }] }
    : raw;
}

export const writer: SessionWriter = {
  ...itemWriter,
  message: messageItem,
  resetLoggedUsage,
  padToByteLength,
  store: storeSession,
};

function storeSession(transcript: Transcript, sequence: readonly Placed[], origins: Origins): unknown {
  const { messages, root, inPlace } = transcript;
  const records = recordsOf(transcript);
  const compaction = records.findLast(({ type }) => type === 'compacted');
  const isOurs = compaction !== undefined && appended.has(originOf(compaction, origins));
  if (inPlace && !isOurs) return appendHistory(transcript, records, sequence);
  const changes = [
    ...historyChanges(transcript, records, sequence),
    ...(inPlace ? [] : copyChanges(records, messages, sequence)),
  ];
  const stored = patch(root as JsonObject[], changes, origins);
  const ordinal = missingOrdinal(stored);
  return ordinal === undefined ? stored : patch(stored, [set([stored.length - 1, 'ordinal'], ordinal)], origins);
}

/** The client's index and its forks point into the file by byte offset, and survive only if it is appended to. */
function appendHistory({ root, continues }: Transcript, records: JsonObject[], sequence: readonly Placed[]): unknown {
  if (continues) {
    throw new InputError(
      'this is a fork, whose earlier turns are in another file, and an edit in place would lose them: write a copy with -o',
    );
  }
  const record = recordAfter(records, 'compacted', {
    message: '',
    replacement_history: sequence.map(({ raw }) => itemIn(raw)),
  });
  appended.add(record);
  return [...asArray(root), record];
}

/** Puts the messages back. A new one joins the compaction's history if the message before it lies there. */
function historyChanges({ messages }: Transcript, records: JsonObject[], sequence: readonly Placed[]): Change[] {
  const changes: Change[] = [];
  const staying = new Set(sequence.flatMap(({ source, moved }) => (source && !moved ? source : [])));
  const metadataOf = ({ path }: Message, offset: number): (string | number)[] | undefined =>
    Array.isArray(payloadOf(records[Number(path[0])]).replacement_history_metadata)
      ? [Number(path[0]), 'payload', 'replacement_history_metadata', Number(path[3]) + offset]
      : undefined;

  let previous: Message | undefined;
  for (const { raw, source } of sequence) {
    if (source && staying.has(source)) {
      if (raw !== source.raw) changes.push(set(source.path, raw));
      previous = source;
      continue;
    }
    const neighbour = previous ?? messages[0];
    const offset = Number(previous !== undefined);
    if (neighbour && inHistory(neighbour)) {
      const metadata = metadataOf(neighbour, offset);
      changes.push(insert(neighbour.path.with(-1, Number(neighbour.path[3]) + offset), itemIn(raw)));
      if (metadata) changes.push(insert(metadata, { client_authored: false }));
    } else {
      // An ordinal is needed on the last line alone, and two records must not share one.
      const record = {
        timestamp: neighbour?.raw.timestamp ?? records.at(-1)?.timestamp,
        type: 'response_item',
        payload: itemIn(raw),
      };
      changes.push(insert([neighbour ? slotOf(neighbour) + offset : records.length], record));
    }
  }
  for (const message of messages) {
    if (staying.has(message)) continue;
    const metadata = inHistory(message) ? metadataOf(message, 0) : undefined;
    changes.push(remove(message.path), ...(metadata ? [remove(metadata)] : []));
  }
  return changes;
}

/** Events repeat replies and outputs for display. They go, or shrink, with what they repeat. */
function copyChanges(records: JsonObject[], messages: readonly Message[], sequence: readonly Placed[]): Change[] {
  const byKey = (list: readonly { raw: JsonObject }[]): Map<unknown, JsonObject> =>
    new Map(list.map(({ raw }) => itemIn(raw)).map((item) => [item.call_id ?? item.id, item]));
  const [before, after] = [byKey(messages), byKey(sequence)];
  const surviving = new Set(
    sequence.flatMap(({ source }) => (source ? [itemIn(source.raw).call_id ?? itemIn(source.raw).id] : [])),
  );
  return records.flatMap((record, slot) => {
    const payload = payloadOf(record);
    const path = payload.type === 'item_completed' ? [slot, 'payload', 'item'] : [slot, 'payload'];
    const copy = payload.type === 'item_completed' ? asObject(payload.item) : payload;
    const key = copy.call_id ?? copy.id;
    if (record.type !== 'event_msg' || key === undefined || !before.has(key)) return [];
    if (!surviving.has(key)) return [remove([slot])];
    const output = asString(after.get(key)?.output);
    if (output === undefined || output === before.get(key)?.output) return [];
    return OUTPUT_COPIES.filter((field) => copy[field]).map((field) => set([...path, field], output));
  });
}

/** Appends a `token_count` event, as the client does after a compaction of its own. What was billed stays on record. */
function resetLoggedUsage(transcript: Transcript, size: Recount): Edit[] {
  const records = recordsOf(transcript);
  const event = payloadOf(records.findLast(isCount));
  const info = asObject(event.info);
  const last = asObject(info.last_token_usage);
  if (!isOutdated(numberIn(last.total_tokens), size)) return [];
  const lowered = { ...Object.fromEntries(Object.keys(last).map((field) => [field, 0])), total_tokens: size.tokens };
  const payload = { ...event, info: { ...info, last_token_usage: lowered } };
  return [appendRecord(transcript, { ...recordAfter(records, 'event_msg', payload), [RECOUNTED]: noteOf(size) })];
}

/** Pads a short line with spaces. A long one loses its timestamp's fraction, the only bytes that it can spare. */
function padToByteLength(text: string, length: number): string {
  const body = text.trimEnd();
  const ending = text.slice(body.length) || '\n';
  const spare = (line: string): number => length - new TextEncoder().encode(line + ending).length;
  const fitted = spare(body) < 0 ? body.replace(/^(\{"timestamp":"[^".]*)\.\d+Z/gm, '$1Z') : body;
  return fitted + ' '.repeat(Math.max(0, spare(fitted))) + ending;
}
