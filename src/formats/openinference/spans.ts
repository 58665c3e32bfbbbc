/** Rebuilds the conversations that OpenInference has flattened into the attributes of spans. */
import { parseExact, stringify, textOf } from '../../json/text.js';
import { asArray, asObject, isObject, type JsonObject, type Path, setOwn } from '../../json/value.js';
import type { HistoryLocation } from '../../model/format.js';
import { getOrCreate } from '../../util/collections.js';
import { decodePairs } from '../kit/any-value.js';

/** Keys with more steps than this are not OpenInference's, and would only nest without end. */
const MAX_STEPS = 16;

/** Turns `{"a.0.b": 1}` into `{a: {0: {b: 1}}}`. Phoenix's exports are partly nested already, so it goes all the way down. */
function unflatten(value: unknown, into: JsonObject = {}): JsonObject {
  for (const [key, field] of Object.entries(value as object)) {
    const steps = key.split('.', MAX_STEPS);
    const last = steps.pop() as string;
    const holder = steps.reduce(childOf, into);
    const isLeaf = typeof field !== 'object' || field === null || /^(arguments|json_schema|content)$/.test(last);
    if (isLeaf) setOwn(holder, last, field);
    else unflatten(field, childOf(holder, last));
  }
  return into;
}

function childOf(holder: JsonObject, key: string): JsonObject {
  if (!Object.hasOwn(holder, key) || !isObject(holder[key])) setOwn(holder, key, {});
  return holder[key] as JsonObject;
}

/** The entries of a flattened list, out of their wrappers. An object lists integer keys in numeric order. */
const listOf = (list: unknown, wrapper: string): JsonObject[] =>
  Object.values(asObject(list)).map((entry) => asObject(asObject(entry)[wrapper] ?? entry));

function messagesOf(list: unknown): JsonObject[] {
  return listOf(list, 'message').map(({ contents, tool_calls, ...fields }) => ({
    ...fields,
    contents: listOf(contents, 'message_content'),
    tool_calls: listOf(tool_calls, 'tool_call'),
  }));
}

const MESSAGES = /^(attributes\.)?llm\.(in|out)put_messages/;

function holdsMessages(attributes: unknown): boolean {
  if (Array.isArray(attributes)) return attributes.some((pair) => MESSAGES.test(textOf(asObject(pair).key)));
  const { llm } = asObject(attributes);
  return isObject(llm) ? 'input_messages' in llm : Object.keys(asObject(attributes)).some((key) => MESSAGES.test(key));
}

/** The history of an LLM span: what the model was given, and then what it answered. */
export function historyIn(attributes: unknown, path: Path): HistoryLocation | undefined {
  if (!holdsMessages(attributes)) return undefined;
  const all = unflatten(Array.isArray(attributes) ? decodePairs(attributes) : attributes);
  const llm = asObject(all.llm ?? asObject(all.attributes).llm);
  const given = messagesOf(llm.input_messages);
  const tools = listOf(llm.tools, 'tool').map(({ json_schema: tool }) =>
    typeof tool === 'string' ? parseExact(tool) : tool,
  );
  const root = {
    model: llm.model_name,
    tools,
    messages: [...given, ...messagesOf(llm.output_messages)],
    given: given.length,
  };
  if (root.messages.length === 0) return undefined;
  // The format is read-only, so nothing is ever put back.
  return { path, ref: { root, list: ['messages'], inner: [] }, encode: () => [] };
}

/** What a message says, step by step. A reply is written one way as an output, and another as the next span's input. */
function stepsOf(message: unknown): string[] {
  const { role, content, contents, tool_calls, tool_call_id } = asObject(message);
  const blocks = asArray(contents).map(asObject);
  const said = blocks.filter(({ type }) => type !== 'reasoning').map((block) => textOf(block.text ?? block));
  const text = said.join('') || textOf(content);
  const calls = asArray(tool_calls).map((call) =>
    stringify([asObject(call).id, asObject(asObject(call).function).name]),
  );
  return [
    ...(text || tool_call_id ? [stringify([role === 'model' ? 'assistant' : role, tool_call_id, text])] : []),
    ...calls,
  ];
}

type Trie = Map<string, Trie>;

/** Each span repeats the history so far. This leaves out each span whose whole history is the start of another's input. */
export function withoutExtended(spans: readonly HistoryLocation[]): HistoryLocation[] {
  const inputs: Trie = new Map();
  const histories = spans.map(({ ref }) => {
    const { messages, given } = ref.root as { messages: unknown[]; given: number };
    const input = messages.slice(0, given).flatMap(stepsOf);
    input.reduce((node, step) => getOrCreate(node, step, (): Trie => new Map()), inputs);
    return { input, output: messages.slice(given).flatMap(stepsOf) };
  });
  return spans.filter((_, index) => {
    const { input = [], output = [] } = histories[index] ?? {};
    const end = [...input, ...output].reduce<Trie | undefined>((node, step) => node?.get(step), inputs);
    // A span with no output always finds its own input, so something must follow that.
    return output.length > 0 ? end === undefined : end?.size === 0;
  });
}
