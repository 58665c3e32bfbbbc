/** The types in which the adapters and the proxy describe their calls to the engine. */

import type { BatchResults, ToolRule } from '../model/policy.js';
import type { Caller, ResultHashes, UnknownReason, Why } from '../model/trail.js';
import type { Footprint } from '../policy/resources.js';

/** How a tool's run ended. */
export interface Settled {
  thrown: boolean;
  /** What was returned or thrown. */
  value: unknown;
  /** Set where the tool only stopped waiting, so that what it sent may still take effect. */
  unknown?: UnknownReason;
}

/** A copy of a result that whoever holds the original cannot change. */
export interface Snapshot {
  /** Roughly the memory that the copy takes. */
  bytes: number;
  /** Returns a copy for one receiver. */
  open(): unknown;
}

/** Says how to read what a tool returns. */
export interface ResultKind<Value = unknown> {
  /** Whether the value reports a failure, although nothing was thrown. */
  failed(value: Value): boolean;
  /** Returns `undefined` where the value is of use only to the caller that it was made for. */
  snapshot(value: Value): Snapshot | undefined;
  hashes(value: Value): ResultHashes;
}

/** A running tool reports to the engine through this. */
export interface RunHandle {
  settle(result: Settled): void;
  /** Passes progress on to every caller that is still waiting. */
  notify(update: unknown): void;
  /** Says that the result will suit the first caller alone. The others then run on their own. */
  unshare(): void;
}

export interface Call {
  tool: string;
  rule: ToolRule;
  input: unknown;
  /** The arguments as the model wrote them, where a schema has since changed them. */
  loggedInput?: unknown;
  callId: string | undefined;
  caller: Caller;
  /** The key of the scope in which the call runs. It is empty for no scope in particular. */
  scope: string;
  scopeStated?: boolean;
  /** What else must be equal for two calls to be the same. It is `undefined` for a call that shares nothing. */
  variant: string | undefined;
  results: ResultKind;
  /** Starts the tool. It may return a function that cancels the tool once no caller is left. */
  run(input: unknown, handle: RunHandle): ((reason: unknown) => void) | undefined;
  /** Serves this call and compatible ones at once. */
  runBatch?(inputs: unknown[], signal: AbortSignal): BatchResults | PromiseLike<BatchResults>;
  /** Is called once, unless the caller leaves first. */
  answer(result: Settled): void;
  onUpdate?(update: unknown): void;
}

/** One caller's request for a call, from its arrival to its answer. The trail calls it an intent. */
export interface CallRequest {
  id: number;
  call: Call;
  /** Equal for calls that are the same, and `undefined` for one that shares nothing. */
  key: string | undefined;
  /** Whether the trail took the intent, or a promise of that. */
  recorded: boolean | Promise<boolean>;
  answered?: boolean;
  why?: Why;
  pending?: PendingResult;
}

/** One result on its way, and the requests that wait for it. */
export interface PendingResult {
  /** The request that it runs for, which may have left since. */
  owner: CallRequest;
  /** The arguments. They are a copy where other requests rely on them. */
  input: unknown;
  reads: Footprint;
  waiters: Set<CallRequest>;
  /** Absent while it waits for its batch to go. */
  execution?: Execution;
}

/** One run of a tool, for one pending result, or of a batch function, for many. */
export interface Execution {
  id: number;
  call: Call;
  parts: PendingResult[];
  began: number;
  ended: boolean;
  cancel?: (reason: unknown) => void;
  /** Tells the cache that a write is over. */
  release?: () => void;
}
