/** Wraps plain functions, AI SDK tools and LangChain tools. The two frameworks are known by their shapes alone. */
import { asArray, asObject, asString, isObject, type JsonObject } from '../json/value.js';
import type { ResultHashes } from '../model/trail.js';
import { hashesOfBlocks } from '../policy/hash.js';
import { isPlainObject } from '../policy/key.js';
import { ConvopackError } from '../util/errors.js';
import type { ResultKind } from './call.js';
import { type CallDetails, type Invoke, identityOf, scopeKey, setIdentity } from './invoke.js';
import { isAsyncIterable, plainResults } from './results.js';

/** Runs the original tool with these arguments, and with the options that came with the call or a copy of them. */
type Run = (input: unknown, options: unknown) => unknown;

const signalIn = (value: unknown): AbortSignal | undefined => (value instanceof AbortSignal ? value : undefined);

/** Wraps a set of tools by name, a list of LangChain tools, or one of those. */
export function wrapTools(invoke: Invoke, tools: unknown): unknown {
  if (Array.isArray(tools)) return tools.map((tool) => wrapLangChainTool(invoke, tool));
  if (isLangChainTool(tools)) return wrapLangChainTool(invoke, tools);
  if (!isObject(tools) || typeof tools.execute === 'function') {
    throw new ConvopackError(
      'wrapTools takes tools by name, as in wrapTools({ lookup }), or a list of LangChain tools',
    );
  }
  const entries = Object.entries(tools).map(([name, tool]) => {
    if (typeof tool === 'function') return [name, wrapFunction(invoke, name, tool as () => unknown)];
    return [name, isLangChainTool(tool) ? wrapLangChainTool(invoke, tool) : wrapAiSdkTool(invoke, name, tool)];
  });
  const wrapped = Object.fromEntries(entries);
  // The set is the `this` of its functions, and wrapping the same ones anew must not make them other tools.
  const members = Object.entries(tools).map(([name, tool]) => [name, identityOf(tool) || tool]);
  setIdentity(wrapped, scopeKey(members) ?? identityOf(tools));
  return wrapped;
}

/**
 * A call that must first wait for `authorize` or for the trail gives a promise of its stream. Whoever calls a
 * generator expects the stream itself, at once.
 */
function asStreamIfGenerator(original: object, returned: unknown): unknown {
  const isGenerator = Reflect.get(original, Symbol.toStringTag) === 'AsyncGeneratorFunction';
  if (!isGenerator || !(returned instanceof Promise)) return returned;
  // A refusal is thrown when the stream is read, which may be later.
  returned.catch(() => {});
  return (async function* () {
    return yield* await returned;
  })();
}

/** Whether a function may read `this`. If it cannot, the object that it is called on does not make it another tool. */
function mayUseThis(fn: object): boolean {
  return /\b(this|super)\b|\[native code\]/.test(Function.prototype.toString.call(fn));
}

// Plain functions

/** These options may follow a wrapped function's own arguments, or be among the fields of its last. */
export interface CallOptions {
  scope?: unknown;
  /** The id under which the transcript holds this call. */
  callId?: string;
  signal?: AbortSignal;
  principal?: string;
  requestId?: string;
  traceparent?: string;
}

export type Returned<Result> = Result extends AsyncGenerator ? Result : Promise<Awaited<Result>>;

/** The plain signature comes last, because it is the one that `Parameters` and inference see. */
export type Wrapped<Args extends unknown[], Result> = Args extends []
  ? () => Returned<Result>
  : ((...args: [...Args, CallOptions]) => Returned<Result>) & ((...args: Args) => Returned<Result>);

export function wrapFunction(invoke: Invoke, tool: string, fn: (...args: never[]) => unknown): unknown {
  const identity = identityOf(fn);
  const usesThis = mayUseThis(fn);
  return function collapsed(this: unknown, ...args: unknown[]): unknown {
    const last = args.at(-1);
    const options = args.length > 1 && isPlainObject(last) ? last : undefined;
    const own = options ? args.slice(0, -1) : args;
    const details = functionCallDetails(options, (input, given) => {
      const leading = own.length > 1 ? (input as unknown[]) : own.map(() => input);
      return Reflect.apply(fn, this, options ? [...leading, given] : leading);
    });
    // The count keeps `f(a, b)` apart from `f([a, b])`.
    if (own.length > 1) details.options = [own.length, details.options];
    const input = own.length > 1 ? own : own[0];
    const origin = usesThis ? identity + identityOf(this) : identity;
    return asStreamIfGenerator(fn, invoke({ tool, input, origin, ...details }));
  };
}

/** A wrapped function may also have been given to a framework, and then gets that framework's options. */
function functionCallDetails(options: JsonObject | undefined, run: Run): CallDetails {
  if (!options) return { run };
  if (isAiSdkOptions(options)) return aiSdkCallDetails(options, run);
  if (isLangChainConfig(options)) return langChainCallDetails(options, run);
  const signal = signalIn(options.signal);
  const { callId, ...context } = options;
  if (signal) context.signal = undefined;
  const lasting = unlessEmpty(context.traceparent === undefined ? context : { ...context, traceparent: undefined });
  return {
    callId: asString(callId),
    signal,
    ownScope: 'scope' in options ? { value: options.scope } : undefined,
    context: unlessEmpty(context),
    impliedScope: lasting,
    options: lasting,
    run: (input, shared) => run(input, shared === signal ? options : { ...options, signal: shared }),
  };
}

function unlessEmpty(fields: JsonObject): JsonObject | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined;
}

// The AI SDK

/** These fields of a tool tell the model and the SDK about it. A tool that is built anew has new ones. */
const AI_SDK_FIELD =
  /^((input|output|context)Schema|inputExamples|providerOptions|toModelOutput|needsApproval|onInput\w+)$/;

const reshapedResults: ResultKind = {
  ...plainResults,
  hashes: (value) => ({ ...plainResults.hashes(value), reshaped: true }),
};

/** Only `execute` is replaced. A tool without one runs elsewhere, and is returned as it is. */
function wrapAiSdkTool(invoke: Invoke, name: string, tool: unknown): unknown {
  if (!isObject(tool) || typeof tool.execute !== 'function') return tool;
  const original = tool.execute;
  const origin = mayUseThis(original) ? aiSdkOriginOf(tool) : identityOf(original);
  const results = tool.toModelOutput ? reshapedResults : plainResults;

  function execute(input: unknown, options: unknown): unknown {
    const details = aiSdkCallDetails(options, (own, given) => original.call(tool, own, given));
    const returned = asStreamIfGenerator(original, invoke({ tool: name, input, origin, results, ...details }));
    return returned instanceof Promise ? returned.then(lastItemIfStream) : returned;
  }

  return { ...tool, execute };
}

/** Two tools may share one `execute` that reads their other fields through `this`, so those count as well. */
function aiSdkOriginOf(tool: JsonObject): string {
  const own = Object.entries(tool).filter(([field]) => !AI_SDK_FIELD.test(field));
  const fields = own.map(([field, value]) => [field, identityOf(value) || value]);
  return (isPlainObject(tool) && scopeKey(fields)) || identityOf(tool);
}

/** The AI SDK would take a stream that it gets through a promise for the result itself. */
async function lastItemIfStream(value: unknown): Promise<unknown> {
  if (!isAsyncIterable(value)) return value;
  let last: unknown;
  for await (const item of value) last = item;
  return last;
}

const isAiSdkOptions = (options: JsonObject): boolean =>
  typeof options.toolCallId === 'string' && Array.isArray(options.messages);

function aiSdkCallDetails(given: unknown, run: Run): CallDetails {
  const options = asObject(given);
  const signal = signalIn(options.abortSignal);
  // Version 7 calls it `context`.
  const context = options.context ?? options.experimental_context;
  return {
    callId: asString(options.toolCallId),
    signal,
    context,
    impliedScope: context,
    options: options.experimental_sandbox,
    isStream: isAsyncIterable,
    run: (input, shared) => run(input, shared === signal ? given : { ...options, abortSignal: shared }),
  };
}

// LangChain

/**
 * These keys of a config say where in a graph the call was made. They are listed one by one, because others with the
 * same prefixes name the user: LangGraph's server puts that in `langgraph_auth_user`.
 */
const STEP_KEY =
  /^(__pregel_\w+|checkpoint_(id|ns|map)|langgraph_(step|node|triggers|path|checkpoint_ns|request_id)|ls_(integration|agent_type)|lc_agent_name)$/;

interface LangChainTool extends JsonObject {
  name: string;
  _call(input: unknown, runManager: unknown, config: unknown): unknown;
}

const isLangChainTool = (tool: unknown): tool is LangChainTool =>
  isObject(tool) && typeof tool.name === 'string' && typeof tool._call === 'function';

/** Returns a tool of the same class, wrapped below the `ToolMessage` that binds a result to one call's id. */
export function wrapLangChainTool(invoke: Invoke, tool: unknown): unknown {
  if (!isLangChainTool(tool)) {
    throw new ConvopackError('expected a LangChain tool, made by tool() or from StructuredTool');
  }
  const origin = identityOf(tool);
  const results = langChainResults(tool.responseFormat === 'content_and_artifact');
  const _call = (input: unknown, runManager: unknown, config: unknown): unknown => {
    const details = langChainCallDetails(config, (own, given) => tool._call(own, runManager, given));
    return invoke({ tool: tool.name, input, origin, results, ...details });
  };
  return Object.assign(Object.create(Object.getPrototypeOf(tool), Object.getOwnPropertyDescriptors(tool)), { _call });
}

const isLangChainConfig = (options: JsonObject): boolean =>
  typeof options.recursionLimit === 'number' && isObject(options.metadata);

function langChainCallDetails(given: unknown, run: Run): CallDetails {
  const config = asObject(given);
  const { id, args } = asObject(config.toolCall);
  const { metadata, configurable, context, state } = config;
  const signal = signalIn(config.signal);
  return {
    loggedInput: args,
    callId: asString(id),
    signal,
    context: {
      ...(state !== undefined && { state }),
      ...asObject(metadata),
      ...asObject(configurable),
      ...(context !== undefined && { ...asObject(context), context }),
    },
    impliedScope: langChainScopeOf(config),
    run: (input, shared) => run(input, shared === signal ? given : { ...config, signal: shared }),
  };
}

/** Gathers every place where a config may name its user. */
function langChainScopeOf({ metadata, configurable, context, state }: JsonObject): unknown {
  const lasting = (fields: unknown) => Object.entries(asObject(fields)).filter(([key]) => !STEP_KEY.test(key));
  const entries = [...lasting(metadata), ...lasting(configurable)];
  // The context is also kept whole, since it may be an instance whose fields a spread does not see.
  const merged = { ...Object.fromEntries(entries), ...(context !== undefined && { ...asObject(context), context }) };
  const shadowed = entries.filter(([key, value]) => asObject(merged)[key] !== value);
  // The messages grow with every step, but any other field of a graph's state may be the user's.
  const ownState = unlessEmpty({ ...asObject(state), messages: undefined });
  return shadowed.length > 0 || ownState ? [merged, shadowed, ownState] : unlessEmpty(merged);
}

function langChainResults(withArtifact: boolean): ResultKind {
  const contentOf = (value: unknown): unknown => (withArtifact ? asArray(value)[0] : value);
  return {
    failed: (value) => plainResults.failed(contentOf(value)),
    snapshot: plainResults.snapshot,
    hashes: (value) => langChainHashes(contentOf(value)),
  };
}

/** A tool may return its own `ToolMessage`, and a list whose items all have a `type` is taken for content blocks. */
function langChainHashes(output: unknown): ResultHashes {
  const message = isObject(output) && 'tool_call_id' in output ? output : { content: output };
  const { content, status } = message;
  const isBlocks = Array.isArray(content) && content.every((item) => 'type' in asObject(item));
  const hashes = isBlocks ? hashesOfBlocks(content) : plainResults.hashes(content);
  return status === 'error' ? { ...hashes, isError: true } : hashes;
}
