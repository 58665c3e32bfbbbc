/** Writes an edited conversation back into a Gemini CLI session, changing only the records of the edited messages. */
import { type Change, insert, type Origins, patch, remove, set } from '../../json/patch.js';
import { textOf } from '../../json/text.js';
import { asArray, asObject, isObject, type JsonObject, type Path, pointerOf, valueAt } from '../../json/value.js';
import { type Edit, type NewContent, setField } from '../../model/edits.js';
import type { Placed, SessionWriter } from '../../model/format.js';
import type { Call, Message, Recount, Result, Transcript } from '../../model/transcript.js';
import { gemini } from '../gemini/index.js';
import { bareTextBlock, isMedia, toBlocks, toText } from '../kit/content.js';
import { isOutdated, noteOf, RECOUNTED, unusedId, uuidFrom } from '../kit/session/records.js';
import { type Entry, Journal } from './journal.js';
import { lastBilledIn, ownParts, responseIn, responsesAfter } from './read.js';

export const writer: SessionWriter = {
  message: (role, content) => ({
    type: role === 'assistant' ? 'gemini' : 'user',
    content: toBlocks(content, bareTextBlock),
  }),
  text: bareTextBlock,
  result: gemini.write.result,
  content: (result, content) =>
    result.inline ? replaceStored(result, content) : gemini.write.content(result, content),
  id: rename,
  finalizeChanges: keepContentField,
  resetLoggedUsage,
  store: storeSession,
};

/** Replaces a result that is stored with its call, under the call's id as it is written. The copy for display goes. */
function replaceStored({ path, message, name, isError }: Result, content: readonly NewContent[]): Change[] {
  const id = valueAt(message.raw, path.with(-1, 'id'));
  const response = { [isError ? 'error' : 'output']: toText(content.filter((item) => !isMedia(item))) };
  const parts = [{ functionResponse: { id, name, response } }, ...toBlocks(content.filter(isMedia))];
  return [set(path, parts), remove(path.with(-1, 'resultDisplay'))];
}

function rename(part: Call | Result, id: string): Change[] {
  const { path, message, markers = [] } = part;
  if (path[0] !== 'toolCalls')
    return [...gemini.write.id(part, id), ...markers.map((stored) => set([...stored, 'id'], id))];
  if (part.kind === 'call') return [set([...path, 'id'], id)];
  const parts = ownParts(asObject(valueAt(message.raw, path.slice(0, -1))));
  const renamed = parts.map((each) => (responseIn(each) ? { functionResponse: { ...responseIn(each), id } } : each));
  return typeof part.raw === 'string' ? [] : [set(path, renamed)];
}

function keepContentField(_: Message, changes: Change[]): Change[] {
  return changes.map((change) =>
    change.op === 'remove' && pointerOf(change.path) === '/content' ? set(change.path, '') : change,
  );
}

function storeSession(transcript: Transcript, edited: readonly Placed[], origins: Origins): unknown {
  const { root, list, messages } = transcript;
  const journal = new Journal(transcript);
  const entryOf = ({ raw }: Message): Entry => journal.entries.get(raw.id) as Entry;
  const taken = new Set(journal.written.keys());
  const staying = new Set<Message>();
  const changes: Change[] = [];

  // A new or moved message goes after the last one that stays in place, or else before the first.
  let anchor = messages[0] && entryOf(messages[0]);
  let place = anchor?.copies[0] ?? [...list, asArray(valueAt(root, list)).length];
  let previous = anchor?.record ?? {};
  for (const { raw, source, moved } of withResultCopies(edited, origins)) {
    if (source && !moved) {
      staying.add(source);
      anchor = entryOf(source);
      [place, previous] = [placeAfter(anchor, root), raw];
      if (raw !== source.raw)
        changes.push(set(source.path, raw), ...anchor.updates.flatMap((path) => removeUpdate(path)));
      continue;
    }
    previous = source ? raw : { id: unusedId(previous.id, uuidFrom, taken), timestamp: previous.timestamp, ...raw };
    taken.add(previous.id);
    changes.push(insert(place, previous));
    // It has to move whenever its neighbour does.
    for (const { path, ids } of journal.orders) {
      const own = ids.indexOf(previous.id);
      const index = ids.indexOf(anchor?.record.id);
      if (own !== -1) changes.push(remove([...path, own]));
      if (index !== -1) changes.push(insert([...path, index + Number(staying.size > 0)], previous.id));
    }
  }

  const sources = new Set(edited.map(({ source }) => source));
  for (const message of messages) {
    if (staying.has(message)) continue;
    const { copies, updates } = entryOf(message);
    // A dropped reply stays without its content, which the client never sends and readers of usage still count.
    const isBilled = isObject(message.raw.tokens) && !sources.has(message);
    const emptied = [set(['content'], ''), remove(['thoughts']), remove(['toolCalls'])];
    if (isBilled) changes.push(set(copies[0] as Path, patch(message.raw, emptied, origins)));
    changes.push(...copies.slice(Number(isBilled)).map(remove), ...updates.flatMap(removeUpdate));
  }
  return patch(root, changes, origins);
}

/** An update may stand directly in its `$patch`, beside other changes that have to stay. */
const removeUpdate = (path: Path): Change[] =>
  path.at(-1) === '$patch' ? ['id', 'content', 'toolCalls'].map((key) => remove([...path, key])) : [remove(path)];

/** Returns the place for a message that is to follow this one: after its first copy, and after those next to that. */
function placeAfter({ record, copies: [first = []] }: Entry, root: unknown): Path {
  const siblings = asArray(valueAt(root, first.slice(0, -1)));
  const belongs = ({ id, $set }: JsonObject): boolean => id === record.id || (isObject($set) && !$set.messages);
  let index = Number(first.at(-1)) + 1;
  while (index < siblings.length && belongs(asObject(siblings[index]))) index++;
  return first.with(-1, index);
}

/**
 * Brings the copies of results in `toolCalls` up to date in each round that was edited. A stale copy would keep what
 * was cut, and the client might send a dropped sibling's response from it.
 */
function withResultCopies(sequence: readonly Placed[], origins: Origins): Placed[] {
  const records = sequence.map(({ raw }) => raw);
  const unchanged = new Set(sequence.flatMap(({ source }) => source?.parts.map(({ raw }) => raw) ?? []));
  return sequence.map((placed, index) => {
    const { raw, source } = placed;
    const responses = raw.toolCalls ? responsesAfter(records, index) : [];
    const stored = asArray(raw.toolCalls).map(asObject);
    const hasCopy = (part: JsonObject): boolean =>
      stored.some((call) => call.id === responseIn(part)?.id && ownParts(call).length > 0);
    if (raw === source?.raw && responses.every((part) => unchanged.has(part) || !hasCopy(part))) return placed;
    const changes = stored.flatMap((call, position): Change[] => {
      if (!Array.isArray(call.result)) return [];
      const path = ['toolCalls', position];
      const sent = responses.find((part) => responseIn(part)?.id === call.id);
      const own = ownParts(call);
      if (sent && textOf(sent) !== textOf(own.find(responseIn)))
        return [set([...path, 'result'], [sent]), remove([...path, 'resultDisplay'])];
      return own.length < call.result.length ? [set([...path, 'result'], own)] : [];
    });
    return changes.length > 0 ? { ...placed, raw: patch(raw, changes, origins) } : placed;
  });
}

/** The client ignores old counts when it resumes, so the new size is only noted beside them. */
function resetLoggedUsage({ messages, loggedContext }: Transcript, size: Recount): Edit[] {
  const reply = lastBilledIn(messages);
  if (!reply || !isOutdated(loggedContext?.()?.tokens ?? 0, size)) return [];
  return [setField(undefined, [...reply.path, 'tokens', RECOUNTED], noteOf(size))];
}
