import { type Change, type Origins, patch, remove, set } from '../../json/patch.js';
import { stringify } from '../../json/text.js';
import { asArray, asObject, isPresent, type JsonObject, type Path, valueAt } from '../../json/value.js';
import { storeList } from '../../model/apply.js';
import type { Placed, Writer } from '../../model/format.js';
import type { Call, Message, Result, Transcript } from '../../model/transcript.js';
import { textBlock, toBlocks, toText } from '../kit/content.js';
import { removeEmptySteps, withIds } from '../kit/ui-parts.js';
import { ATTACHMENTS, INVOCATIONS, MODEL_OUTPUT, PARTS, UNSENT } from './read.js';

/** The place of a field of the invocation. */
function fieldOf({ path, raw }: Call | Result, key: string): Path {
  return asObject(raw).toolInvocation ? [...path, 'toolInvocation', key] : [...path, key];
}

/** Keeps the fields that repeat the parts in step with them. Mastra would send a stale one in place of a dropped part. */
function withCopies({ raw }: Message, changes: Change[]): Change[] {
  const edited = patch(raw, changes, new Map());
  const partsOf = (message: JsonObject, type: string): JsonObject[] =>
    asArray(valueAt(message, PARTS))
      .map(asObject)
      .filter((part) => part.type === type);
  const follow = (path: Path, type: string, copyOf: (parts: JsonObject[]) => unknown): Change[] => {
    const [before, after] = [partsOf(raw, type), partsOf(edited, type)];
    const isSame = before.length === after.length && before.every((part, index) => part === after[index]);
    if (isSame || !valueAt(raw, path)) return [];
    const copy = after.length > 0 ? copyOf(after) : undefined;
    return [copy === undefined ? remove(path) : set(path, copy)];
  };
  return [
    ...changes,
    ...follow(INVOCATIONS, 'tool-invocation', (parts) => parts.map((part) => part.toolInvocation)),
    ...follow(['content', 'content'], 'text', (parts) => parts.at(-1)?.text),
    ...follow(['content', 'reasoning'], 'reasoning', () => undefined),
    ...follow(ATTACHMENTS, 'file', () => undefined),
  ];
}

/** Mastra sorts a thread by time, so a new message takes the time of its neighbour, and its thread too. */
function withStamps(sequence: readonly Placed[]): Placed[] {
  let neighbour = sequence.find(({ source }) => source)?.raw ?? {};
  return sequence.map((placed) => {
    if (placed.source) {
      neighbour = placed.raw;
      return placed;
    }
    const stamps = ['createdAt', 'threadId', 'resourceId'].filter((key) => isPresent(neighbour[key]));
    return { raw: { ...placed.raw, ...Object.fromEntries(stamps.map((key) => [key, neighbour[key]])) } };
  });
}

/** Content that was read from JSON text is written as JSON text, and so is that of a new message among such rows. */
function store(transcript: Transcript, sequence: readonly Placed[], origins: Origins): unknown {
  const rowOf = ({ path }: Message): JsonObject => asObject(valueAt(transcript.root, path));
  const hasRows = transcript.messages.some((message) => rowOf(message) !== message.raw);
  const encoded = withIds(withStamps(sequence)).map((placed): Placed => {
    const { raw, source } = placed;
    if (source ? rowOf(source) === source.raw || (raw === source.raw && !placed.moved) : !hasRows) return placed;
    return { ...placed, raw: patch(source ? rowOf(source) : raw, [set(['content'], stringify(raw.content))], origins) };
  });
  return storeList(transcript, encoded, origins);
}

export const writer: Writer = {
  message: (role, content) => ({ role, content: { format: 2, parts: toBlocks(content) } }),
  text: textBlock,
  // Every release has the state `result`, and only the later ones have a state for errors.
  answerInPlace: (call, text) => [
    set(fieldOf(call, 'state'), 'result'),
    set(fieldOf(call, 'result'), text),
    remove(fieldOf(call, 'approval')),
    ...(isPresent(call.input) ? [] : [set(fieldOf(call, 'args'), {})]),
  ],
  content(result, content) {
    const { message, path } = result;
    const key = valueAt(message.raw, fieldOf(result, 'state')) === 'output-error' ? 'errorText' : 'result';
    const text = toText(content);
    const sent = [...path, ...MODEL_OUTPUT];
    return [
      valueAt(message.raw, sent) && key === 'result'
        ? set(sent, { type: 'text', value: text })
        : set(fieldOf(result, key), text),
    ];
  },
  id: (part, id) => [set(fieldOf(part, 'toolCallId'), id)],
  finalizeChanges: (message, changes) => withCopies(message, removeEmptySteps(message, changes, PARTS, UNSENT)),
  store,
};
