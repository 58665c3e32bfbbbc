/** Where the histories in a JSON value are. */

import {
  asArray,
  isContainer,
  isObject,
  type JsonObject,
  type Key,
  type Path,
  pointerOf,
  valueAt,
} from '../json/value.js';
import type { HistoryLocation, MessageReader } from '../model/format.js';
import { isUnreadDocument } from '../model/programs.js';
import { isMessageOf } from '../model/recognize.js';
import { hasCallField } from '../rules/unread/shapes.js';
import { UnclearInput } from '../util/errors.js';
import { isMessage, MESSAGE_FORMATS, sessionFormatOf, sessionIn } from './detect.js';
import { type Embedded, embeddedIn, placeInString, withFieldsDecoded } from './embedded.js';

/** The places that the formats name, each once, with the shortest first. */
const USUAL_PATHS: readonly Path[] = [
  ...new Map(MESSAGE_FORMATS.flatMap(({ body }) => body.keys.map((path) => [pointerOf(path), path]))).values(),
].sort((a, b) => a.length - b.length);
/** The keys of a record under which a format keeps its history directly. */
export const HISTORY_KEYS = USUAL_PATHS.flatMap((path) => (path.length === 1 ? String(path[0]) : []));
const PROMPT_KEYS = new Set(
  MESSAGE_FORMATS.flatMap(({ body }) => (body.takesPrompt ? body.keys.map((path) => path.at(-1)) : [])),
);
export const MODEL_KEYS = [...new Set(MESSAGE_FORMATS.map(({ body }) => body.modelKey ?? 'model'))];
const SEARCH_DEPTH = 4;
const WRAPPER_DEPTH = 2;
/** How many entries of a list are looked at before it is judged to hold no messages. */
const SAMPLE = 50;
const LOCATORS = MESSAGE_FORMATS.filter((format) => format.locate);
/** The formats in whose messages each key is a field. */
const FIELD_OWNERS = new Map(
  MESSAGE_FORMATS.flatMap(fieldsOf).map((key) => [key, MESSAGE_FORMATS.filter((each) => fieldsOf(each).includes(key))]),
);

function fieldsOf({ fields }: MessageReader): string[] {
  return [...fields.content, ...fields.message.keys()];
}

/** `path` is `--path`: where the history is in a record, or where the message is in each entry of a list. */
export function locationsIn(value: unknown, path?: string): HistoryLocation[] {
  if (Array.isArray(value)) return withoutRepeats(locationsInList(value, path));
  return isObject(value) ? withoutRepeats(locationsInRecord(value, parsePath(path))) : [];
}

function withoutRepeats(places: HistoryLocation[]): HistoryLocation[] {
  const format = places[0]?.format;
  if (format?.kind !== 'messages' || !format.distinct) return places;
  return places.every((place) => place.format === format) ? format.distinct(places) : places;
}

/** Where the message is in a record that is one, or wraps one. */
export function messageIn(record: unknown, path?: Path): Path | undefined {
  const found = messagePathsIn(record, path);
  if (found.length > 1) throw ambiguity('a message', found);
  return found[0];
}

function messagePathsIn(record: unknown, path: Path | undefined): Path[] {
  if (path) return isMessage(valueAt(record, path)) ? [path] : [];
  if (isBareMessage(record)) return [[]];
  return isObject(record) ? search(record, WRAPPER_DEPTH, isMessage) : [];
}

/** A dataset's row may have a `role` of its own, beside the history that it holds. */
export function isBareMessage(value: unknown): boolean {
  return isMessage(value) && !HISTORY_KEYS.some((key) => holdsMessages(value[key]));
}

/** `a.b[0]` or `a.b.0`; or a JSON pointer, `/a/b/0`, which can name a key that has a dot in it. */
export function parsePath(path: string | undefined): Path | undefined {
  const keys = path?.startsWith('/')
    ? path
        .split('/')
        .slice(1)
        .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))
    : path?.split(/[.[\]]/).filter(Boolean);
  return keys?.map((key) => (/^\d+$/.test(key) ? Number(key) : key));
}

/** The history that a list of records is, each being a message, a wrapped message or bookkeeping. */
export function messagesIn(list: unknown[], path?: string): HistoryLocation[] {
  const named = parsePath(path);
  const format = named ? undefined : sessionFormatOf(list.find(sessionFormatOf));
  const inner = format ? [] : wrapperIn(list, named, list.length);
  return inner ? [{ path: [], ref: { root: list, list: [], inner }, format }] : [];
}

function locationsInList(list: unknown[], path: string | undefined): HistoryLocation[] {
  const named = parsePath(path);
  if (!named && (holdsMessages(list) || list.slice(0, SAMPLE).some(sessionFormatOf))) return messagesIn(list);
  const nested = conversationsIn(list, [], named);
  return nested.length > 0 ? nested : messagesIn(list, path);
}

/** The histories in a list whose entries are whole conversations. `at` is where the list is. */
function conversationsIn(list: readonly unknown[], at: Path, named?: Path): HistoryLocation[] {
  return list.flatMap((entry, index) => {
    const places = Array.isArray(entry)
      ? listOfMessages(entry)
      : isObject(entry)
        ? locationsInRecord(entry, named)
        : [];
    return places.map((place) => ({ ...place, path: [...at, index, ...place.path] }));
  });
}

/** An entry of a list within a record gets no finding of its own, so one that may hold unread calls fails the record. */
function conversationsInRecord(list: readonly unknown[], at: Path, named?: Path): HistoryLocation[] {
  const places = conversationsIn(list, at, named);
  const read = new Set(places.map(({ path }) => path[at.length]));
  const unread = places.length === 0 ? -1 : list.findIndex((entry, index) => !read.has(index) && hasCallField(entry));
  if (unread === -1) return places;
  throw new UnclearInput(
    `${pointerOf([...at, unread])} may hold tool calls, and has no history that can be read as its neighbours have: mend that entry, or remove it`,
  );
}

function listOfMessages(list: unknown[]): HistoryLocation[] {
  return holdsMessages(list) ? [{ path: [], ref: { root: list, list: [], inner: [] } }] : [];
}

function locationsInRecord(record: JsonObject, named: Path | undefined): HistoryLocation[] {
  if (named) return namedLocation(record, named);
  const session = sessionIn(record);
  if (session) return [session];
  const usual = USUAL_PATHS.find((path) => isHistory(valueAt(record, path), path, record));
  if (usual) return [locationAt(record, usual, [])];
  const [inString] = USUAL_PATHS.flatMap((path) => placesInString(record, path));
  if (inString) return [inString];
  for (const format of LOCATORS) {
    const places = format.locate?.(record) ?? [];
    if (places.length > 0) return places;
  }
  // A search would find one step's messages in such a record, and pass them for the whole.
  if (isUnreadDocument(record)) return [];
  const direct = search(record, SEARCH_DEPTH, holdsMessages);
  const found = direct.length > 0 ? direct : search(record, SEARCH_DEPTH, wrapsMessages);
  if (found.length > 1) throw ambiguity('a history', found);
  if (found[0]) return [locationAt(record, found[0], wrapperIn(asArray(valueAt(record, found[0]))) ?? [])];
  const [list, ...more] = search(record, WRAPPER_DEPTH, holdsConversations);
  if (list && more.length > 0) throw ambiguity('a list of conversations', [list, ...more]);
  if (list) return conversationsInRecord(asArray(valueAt(record, list)), list);
  // A message may quote a history as its content, and that is not the conversation.
  const keys = isMessage(record) ? [] : Object.keys(record);
  const inStrings = keys
    .map((key) => ({ key, places: placesInString(record, [key]) }))
    .filter(({ places }) => places.length > 0);
  if (inStrings.length > 1)
    throw ambiguity(
      'a history',
      inStrings.map(({ key }) => [key]),
    );
  return inStrings[0]?.places ?? [];
}

/** The history in the string at `path`, which holds its list or a whole body as JSON. `rest` is what is left of `--path`. */
function placesInString(record: JsonObject, path: Path, rest?: Path): HistoryLocation[] {
  const embedded = embeddedIn(valueAt(record, path));
  if (!embedded) return [];
  const { value } = embedded;
  if (Array.isArray(value)) {
    const inner = wrapperIn(value, rest);
    return inner ? [locationAt(record, path, inner, embedded)] : [];
  }
  const body = value as JsonObject;
  const usual = USUAL_PATHS.find((each) => holdsMessages(valueAt(body, each)));
  const [inside, ...more] = rest ? namedLocation(body, rest) : usual ? [locationAt(body, usual, [])] : [];
  return inside && more.length === 0 ? [placeInString(path, embedded, inside)] : [];
}

/** The path leads to a list, and may go on to the message within each of its entries. */
function namedLocation(record: JsonObject, named: Path): HistoryLocation[] {
  for (let length = named.length; length > 0; length--) {
    const list = valueAt(record, named.slice(0, length));
    const [at, rest] = [named.slice(0, length), length < named.length ? named.slice(length) : undefined];
    if (typeof list === 'string') return placesInString(record, at, rest);
    if (!Array.isArray(list)) continue;
    const inner = wrapperIn(list, rest);
    const nested = inner ? [] : conversationsInRecord(list, at, rest);
    return nested.length > 0 ? nested : [locationAt(record, at, rest ?? inner ?? [])];
  }
  return [];
}

/** The object that holds the list is the body: the model and the tools are read from it. */
function locationAt(record: JsonObject, list: Path, inner: Path, embedded?: Embedded): HistoryLocation {
  const path = list.slice(0, -1);
  return withFieldsDecoded({ path, ref: { root: valueAt(record, path), list: list.slice(-1), inner } }, embedded);
}

function isHistory(value: unknown, path: Path, record: JsonObject): boolean {
  if (value === undefined) return false;
  if (holdsMessages(value)) return true;
  const model = valueAt(record, [...path.slice(0, -1), 'model']);
  if (Array.isArray(value)) {
    // Without a model, an empty list is a history only under the most usual key.
    if (value.length === 0) return model !== undefined || path.at(-1) === HISTORY_KEYS[0];
    return model !== undefined && value.some(hasRole);
  }
  // A bare prompt is a history of one message, unless it is for embeddings, speech or moderation.
  const prompts = typeof value === 'string' && PROMPT_KEYS.has(path.at(-1));
  return prompts && typeof model === 'string' && !/embed|moderation|tts/.test(model);
}

function holdsMessages(value: unknown): boolean {
  return Array.isArray(value) && value.some((entry, index) => index < SAMPLE && isBareMessage(entry));
}

function holdsConversations(value: unknown): boolean {
  const [first] = asArray(value);
  return USUAL_PATHS.some((path) => holdsMessages(valueAt(first, path)));
}

/** A response's `choices` wrap messages too, but they are alternatives, not a history. */
function wrapsMessages(value: unknown, key: Key): boolean {
  return Array.isArray(value) && key !== 'choices' && key !== 'candidates' && wrapperIn(value) !== undefined;
}

function wrapperIn(list: readonly unknown[], named?: Path, limit = SAMPLE): Path | undefined {
  if (!named && holdsMessages(list)) return [];
  // An entry with two messages is a puzzle only if no other shows which is meant.
  const sample = list.slice(0, limit);
  const telling = sample.find((entry) => messagePathsIn(entry, named).length === 1);
  return messageIn(telling ?? sample.find((entry) => messagePathsIn(entry, named).length > 1), named);
}

function search(object: JsonObject, depth: number, wanted: (value: unknown, key: Key) => boolean): Path[] {
  const found: Path[] = [];
  for (const key in object) {
    const value = object[key];
    if (!isContainer(value) || isMessageField(object, key)) continue;
    if (wanted(value, key)) found.push([key]);
    else if (depth > 1 && isObject(value))
      for (const path of search(value, depth - 1, wanted)) found.push([key, ...path]);
  }
  return found;
}

/**
 * A message's own fields hold its parts, and are not searched. A call's arguments or a result's parts can look like
 * messages, and would be read in the place of the message that holds them. No part has a role, so such a list is searched.
 */
function isMessageField(object: JsonObject, key: string): boolean {
  const owners = FIELD_OWNERS.get(key);
  return owners !== undefined && isMessageOf(object, owners) && !hasRole(asArray(object[key])[0]);
}

const hasRole = (entry: unknown): boolean => isObject(entry) && 'role' in entry;

function ambiguity(what: string, paths: Path[]): UnclearInput {
  const names = paths.slice(0, 5).map((path) => (/[.[\]]/.test(path.join('')) ? pointerOf(path) : path.join('.')));
  return new UnclearInput(`there is ${what} under each of ${names.join(', ')}: choose one, as in --path ${names[0]}`);
}
