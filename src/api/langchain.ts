/** `convopack/langchain`: packing where `trimMessages` stood, on real message instances. It does not depend on LangChain. */

import { checkOptions } from '../context.js';
import { asArray, asObject, asString, type JsonObject } from '../json/value.js';
import { DEFAULT_PINS } from '../model/pins.js';
import { callback, either, text, tokens, type ValueType, valueType } from '../util/value-types.js';
import {
  type CheckedDropIn,
  type Counting,
  checkMessages,
  type DropInOptions,
  type NamedTool,
  packWith,
  remembering,
} from './drop-ins.js';
import { RECALL_DESCRIPTION, RECALL_OPTIONS, RECALL_SCHEMA, type RecallOptions, recaller } from './recall.js';

export type { CheckedDropIn, DropInOptions, RecallOptions };

export interface PackMessagesOptions extends Omit<DropInOptions, 'strategy'> {
  /** `trimMessages`'s name for `budget`. */
  maxTokens?: number;
  /** `trimMessages`'s `last` and `first` are `recency` and `first-fit`. */
  strategy?: DropInOptions['strategy'] | 'last' | 'first';
  /** The tools that the model is bound to, to have their definitions counted. */
  tools?: readonly unknown[];
}

export type MessagePacker = <M extends object>(messages: readonly M[]) => Promise<M[]>;

const OWN_OPTIONS: Record<string, ValueType> = {
  maxTokens: tokens,
  // `pack` checks the name, once the two that `trimMessages` uses have been translated.
  strategy: either(text, callback),
  tools: valueType('a list of tools', Array.isArray),
  tokenCounter: valueType('left out: name the `model`, or give a `tokenizer` that counts a string', () => false),
};

/** Counts are remembered for as long as the first message of their history lives. */
const countings = new WeakMap<object, { given: Counting['tokenizer']; counting: Counting }>();

/** Messages that are kept whole are the caller's own instances. Without messages, it gives a step for a chain. */
export function packMessages<M extends object, Rule extends string = string, Amount extends string = string>(
  messages: readonly M[],
  options: PackMessagesOptions & CheckedDropIn<Rule, Amount>,
): Promise<M[]>;
export function packMessages<Rule extends string = string, Amount extends string = string>(
  options: PackMessagesOptions & CheckedDropIn<Rule, Amount>,
): MessagePacker;
export function packMessages(
  first: readonly object[] | PackMessagesOptions,
  options: PackMessagesOptions = {},
): unknown {
  if (Array.isArray(first)) return packOnce(first, options);
  const checked = checkOptions(first as PackMessagesOptions, OWN_OPTIONS);
  const counting = remembering(checked.tokenizer);
  return async (messages: readonly object[]) => packInstances(checkMessages(messages), checked, counting);
}

async function packOnce<M>(messages: readonly M[], given: PackMessagesOptions): Promise<M[]> {
  const options = checkOptions(given, OWN_OPTIONS);
  return packInstances(messages, options, countingFor(asObject(messages[0]), options));
}

export interface ModelRequest {
  messages: object[];
  systemMessage?: { content: unknown };
  tools?: readonly unknown[];
  model?: unknown;
}

export interface PackMiddleware {
  name: string;
  wrapModelCall<R extends ModelRequest, T>(request: R, handler: (request: R) => T): Promise<Awaited<T>>;
}

/** For `createAgent`. It packs each request, with its system prompt and tools counted, and leaves the state whole. */
export function packMiddleware<Rule extends string = string, Amount extends string = string>(
  given: PackMessagesOptions & CheckedDropIn<Rule, Amount> = {},
): PackMiddleware {
  const options = checkOptions<PackMessagesOptions>(given, OWN_OPTIONS);
  const counting = remembering(options.tokenizer);
  return {
    name: 'convopack',
    async wrapModelCall<R extends ModelRequest, T>(request: R, handler: (request: R) => T): Promise<Awaited<T>> {
      const messages = checkMessages(request?.messages);
      const { systemMessage, tools } = request;
      const model = options.model ?? asString(asObject(request.model).model);
      const system = systemMessage && systemMessage.content !== '' ? [systemMessage] : [];
      // The agent sends its system prompt whatever the pins say, so it is pinned by its place.
      const pin = [
        ...(options.pin ?? DEFAULT_PINS).map((pin) =>
          typeof pin === 'number' && pin >= 0 ? pin + system.length : pin,
        ),
        ...system.keys(),
      ];
      const packed = await packInstances([...system, ...messages], { ...options, model, tools, pin }, counting);
      // A repair may drop a blank system prompt, or join a later system message to it.
      const [first] = packed;
      const isPrompt = system.length > 0 && asObject(first).type === 'system' && !messages.includes(first as object);
      const prompt = isPrompt && first !== systemMessage && { systemMessage: first };
      return await handler({
        ...request,
        ...prompt,
        messages: first === systemMessage || isPrompt ? packed.slice(1) : packed,
      });
    },
  };
}

/** A tool for `createAgent`, `ToolNode` or `bindTools`, which take any object of this shape. */
export type RecallTool = {
  name: string;
  description: string;
  schema: Record<string, unknown>;
  lc_runnable: true;
  invoke(call: unknown, config?: unknown): Promise<unknown>;
};

/** A tool with which the model reads what was packed away: a result by its call's id, or passages by some words. */
export function recallTool(given: RecallOptions & { name?: string } = {}): RecallTool {
  const { name = 'recall', ...options } = checkOptions(given, { ...RECALL_OPTIONS, name: text });
  const recall = recaller(options, 'langchain');
  return {
    name,
    description: RECALL_DESCRIPTION,
    schema: structuredClone(RECALL_SCHEMA),
    lc_runnable: true,
    async invoke(input, config) {
      const { args, id } = asObject(input);
      const content = await recall(args ?? input, asArray(asObject(asObject(config).state).messages));
      // A tool answers a whole call with a message, and bare arguments with text.
      const Class = args === undefined ? undefined : await classFromCore('tool');
      return Class ? new Class({ content, name, tool_call_id: id }) : content;
    },
  };
}

function countingFor(first: object, { tokenizer }: PackMessagesOptions): Counting {
  const known = countings.get(first);
  if (known && known.given === tokenizer) return known.counting;
  const counting = remembering(tokenizer);
  countings.set(first, { given: tokenizer, counting });
  return counting;
}

async function packInstances<M>(messages: readonly M[], given: PackMessagesOptions, counting: Counting): Promise<M[]> {
  const { maxTokens, budget = maxTokens, strategy: named, tools = [], ...options } = given;
  const strategy = named === 'last' ? 'recency' : named === 'first' ? 'first-fit' : named;
  const settings = { ...options, ...counting, budget, strategy, from: 'langchain' };
  return asInstances(await packWith({ messages }, tools.map(withName), settings), messages);
}

function withName(tool: unknown): NamedTool {
  const { name, type } = asObject(asObject(tool).function ?? tool);
  return [String(name ?? type), tool];
}

type MessageClass = new (fields: JsonObject) => unknown;

const CORE = '@langchain/core/messages';
const CLASS_NAMES: Record<string, string> = {
  human: 'HumanMessage',
  ai: 'AIMessage',
  tool: 'ToolMessage',
  system: 'SystemMessage',
  function: 'FunctionMessage',
};

const isInstance = (message: unknown): boolean => typeof asObject(message).getType === 'function';

/** Makes real LangChain messages of those that packing has changed or added. */
async function asInstances<M>(packed: readonly M[], given: readonly M[]): Promise<M[]> {
  const own = new Set(given);
  const instances = given.filter(isInstance).map(asObject);
  const rebuilt = async (message: M): Promise<M> => {
    const { type, ...held } = asObject(message);
    const sibling = isInstance(message) ? asObject(message) : instances.find((other) => other.type === type);
    const Class = (sibling?.constructor as MessageClass | undefined) ?? (await classFromCore(String(type)));
    // An edited copy still holds the fields that it was first made with.
    const fields = Object.entries(held).filter(([key, value]) => !key.startsWith('lc_') && value !== undefined);
    return Class ? (new Class(Object.fromEntries(fields)) as M) : message;
  };
  return Promise.all(
    packed.map((message) => (own.has(message) || instances.length === 0 ? message : rebuilt(message))),
  );
}

/** Loads the class of a type that the history has no instance of. If that fails, LangChain also takes a plain object. */
async function classFromCore(type: string): Promise<MessageClass | undefined> {
  const core = await import(/* webpackIgnore: true */ /* @vite-ignore */ CORE).catch(() => ({}));
  return core[CLASS_NAMES[type] ?? ''];
}
