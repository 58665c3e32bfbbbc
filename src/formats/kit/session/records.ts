/** What the session files of all clients have in common. The root is a list of records, and a record's slot is its index in that list. */

import { textOf } from '../../../json/text.js';
import { asArray, asObject, asString, type JsonObject, type Path, valueAt } from '../../../json/value.js';
import { type Edit, setField } from '../../../model/edits.js';
import type { Fields, Placed } from '../../../model/format.js';
import { note } from '../../../model/notes.js';
import type {
  HistoryRef,
  LoggedContext,
  Message,
  RecordedError,
  Recount,
  SessionFault,
  Transcript,
} from '../../../model/transcript.js';
import { entriesOf } from '../../../model/transcript.js';
import { FNV_START, fnv } from '../../../util/fnv.js';
import { textPart } from '../content.js';
import { accountFor } from '../fields.js';
import { newMessage } from '../messages.js';

/** Replaces a dropped summary. The compaction's record has to stay, or all that it compacted would come back. */
export const NO_SUMMARY = note('the summary of earlier turns was left out.');

export function recordsOf(history: HistoryRef): JsonObject[] {
  return entriesOf(history).map(asObject);
}

export const slotOf = ({ path }: Message): number => Number(path[0]);

const DECIMAL = /^\d+(\.\d+)?(e[+-]?\d+)?$/i;

/** Returns 0 for what is no number. Clients log usage as it came, and some hosts write its figures as strings. */
export function numberIn(value: unknown): number {
  const number = typeof value === 'string' && DECIMAL.test(value) ? Number(value) : value;
  return Number.isFinite(number) ? (number as number) : 0;
}

/** Returns the edit that appends a record. It sets the whole list, because bookkeeping has no message to follow. */
export function appendRecord({ root }: Pick<HistoryRef, 'root'>, record: JsonObject): Edit {
  return setField(undefined, [], [...asArray(root), record]);
}

/** Builds the system prompt that a session replays. Each text's path starts at the list of records. */
export function preambleOf({ root }: HistoryRef, texts: readonly (readonly [Path, unknown])[]): Message | undefined {
  const preamble = newMessage(-1, 'system', [], root as JsonObject);
  for (const [path, text] of texts)
    if (typeof text === 'string' && text) preamble.parts.push(textPart(preamble, path, text, text));
  return preamble.parts.length > 0 ? preamble : undefined;
}

/** Returns hexadecimal digits that follow from a seed, so that the same repair always writes the same ids. */
export function hexFrom(seed: string, length: number): string {
  let hash = FNV_START;
  let hex = '';
  while (hex.length < length) {
    hash = fnv(hash, `${hex.length} ${seed}`);
    hex += hash.toString(16).padStart(8, '0');
  }
  return hex.slice(0, length);
}

export function uuidFrom(seed: string): string {
  return hexFrom(seed, 30).replace(/^(.{8})(.{4})(.{3})(.{3})/, '$1-$2-4$3-8$4-');
}

/** Returns an id that `taken` lacks. It derives one from the seed, and then again from each id that is in use. */
export function unusedId(seed: unknown, idFrom: (seed: string) => string, taken: ReadonlySet<unknown>): string {
  let id = idFrom(textOf(seed));
  while (taken.has(id)) id = idFrom(id);
  return id;
}

/** Reports a file that does not open with its header. The fix moves a later header up, or else calls `make`. */
export function missingHeader(
  records: readonly JsonObject[],
  isHeader: (record: JsonObject) => boolean,
  make: () => JsonObject,
): SessionFault | undefined {
  const slot = records.findIndex(isHeader);
  if (slot === 0) return undefined;
  return {
    rule: 'missing-header',
    slot: 0,
    message: 'the file does not open with its header, so the client will not resume it',
    fix: () => [setField(undefined, [], [records[slot] ?? make(), ...records.filter((_, each) => each !== slot)])],
  };
}

/** Returns the messages that the edited conversation no longer holds. */
export function droppedMessages(messages: readonly Message[], sequence: readonly Placed[]): Message[] {
  const kept = new Set(sequence.map(({ source }) => source));
  return messages.filter((message) => !kept.has(message));
}

/** Adds a message to the conversation, unless it holds nothing. `sent` leads from its record to what the client reads. */
export function addMessage(messages: Message[], message: Message, fields: Fields, sent: Path = []): void {
  accountFor(message, fields, sent);
  if (message.parts.length > 0 || message.unread) messages.push(message);
}

/** The field that marks a recorded error as dealt with. Every client ignores a record's unknown fields. */
export const MENDED = 'convopackMended';

/** Describes the error that a record holds, unless it has been dealt with. */
export function recordedError(
  record: JsonObject,
  path: Path,
  text: unknown,
  status?: unknown,
): RecordedError | undefined {
  if (record[MENDED]) return undefined;
  return {
    path,
    text: textOf(text),
    status: numberIn(status) || undefined,
    dismiss: () => [setField(undefined, [...path, MENDED], true)],
  };
}

/** The field in which an edit notes the new size of the context, beside the figures that were billed. */
export const RECOUNTED = 'convopackContext';

export const noteOf = ({ tokens, overhead }: Recount): JsonObject => ({ tokens, overhead });

/** Whether the size that a log has must give way to a recount. A size of 0 is none. */
export const isOutdated = (logged: number, { tokens, always }: Recount): boolean => logged > (always ? 0 : tokens);

/** Describes the size that a log records. If an edit has left its note in `holder`, that counts. */
export function loggedContext(tokens: number, holder: unknown, reply?: Message): LoggedContext | undefined {
  const noted = asObject(asObject(holder)[RECOUNTED]);
  if (numberIn(noted.tokens) > 0)
    return { tokens: numberIn(noted.tokens), overhead: Math.max(0, numberIn(noted.overhead)) };
  return tokens > 0 ? { tokens, reply } : undefined;
}

/** Returns the text at a path in the first record that has one there. */
export function firstText(records: readonly JsonObject[], ...path: Path): string | undefined {
  const textIn = (record: JsonObject | undefined): string | undefined => asString(valueAt(record, path));
  return textIn(records.find(textIn));
}

/** The texts of a content that is a string or a list of blocks. */
export function textsIn(content: unknown): string[] {
  return typeof content === 'string'
    ? [content]
    : asArray(content).flatMap((block) => asString(asObject(block).text) ?? []);
}

/** The records of which `isUnknown` holds, in the form in which they are searched for calls. */
export function unknownRecordsIn(
  records: readonly JsonObject[],
  isUnknown: (record: JsonObject, slot: number) => boolean,
): Transcript['unknownRecords'] {
  const slots = [...records.keys()].filter((slot) => isUnknown(records[slot] ?? {}, slot));
  return slots.map((slot) => ({ path: [slot], value: records[slot] ?? {} }));
}
