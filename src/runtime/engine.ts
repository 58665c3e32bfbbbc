/**
 * Decides, for each call, whether it runs, joins a read in flight, waits for a batch or takes a fresh result.
 * The engine answers through callbacks, not promises, so that the proxy can keep messages in the order they came.
 */

import type { CompiledPolicy } from '../model/policy.js';
import type { EndEvent, RefusalReason, UnknownReason } from '../model/trail.js';
import { canonical } from '../policy/key.js';
import { EVERYTHING, type Footprint, footprintOf, overlap } from '../policy/resources.js';
import { ConvopackError } from '../util/errors.js';
import { nodeProcess } from '../util/process.js';
import { ResultCache } from './cache.js';
import type { Call, CallRequest, Execution, PendingResult, Settled } from './call.js';
import { CallLog } from './call-log.js';
import { LoopError } from './loops.js';
import { snapshotOf } from './results.js';
import type { TrailOptions } from './trail.js';

export interface EngineOptions extends TrailOptions {
  now: () => number;
  /**
   * Schedules the answer from a fresh result. Calls that were made together must all have arrived before the first
   * is answered, or they would look like a caller that saw a result and asked again, which is a loop.
   */
  deliver(answer: () => void): void;
}

export class Engine {
  readonly log: CallLog;
  private readonly cache: ResultCache;
  private readonly batches = new Batches((parts) => this.startBatch(parts));
  private executions = 0;
  /** Settles when every write that waited for the trail has been started or refused. */
  private recordedWrites: Promise<void> | undefined;

  constructor(
    private readonly policy: CompiledPolicy,
    private readonly options: EngineOptions,
  ) {
    this.log = new CallLog(policy.loops, options, options.now);
    this.cache = new ResultCache(policy, options.now);
  }

  submit(call: Call): CallRequest {
    const request = this.log.open(call);
    const loop = this.log.refusedLoop(request);
    if (loop) this.log.turnAway(request, new LoopError(loop), 'loop');
    else if (!call.rule.readOnly) this.startOnceRecorded(request);
    else if (request.key === undefined) this.start(pendingFor(request));
    else this.share(request, request.key);
    return request;
  }

  /** Records a call that is not to run, and answers it with the error. With no reason, its caller had aborted. */
  turnAway(call: Call, error: unknown, reason?: RefusalReason): void {
    this.log.turnAway(this.log.open(call), error, reason);
  }

  /** Notes that a caller no longer waits. The execution is cancelled only once nobody does. */
  leave(request: CallRequest, cause: unknown, unknown: UnknownReason = 'cancelled'): void {
    if (request.answered) return;
    const { pending, call } = request;
    const execution = pending?.execution;
    const mayLand = execution !== undefined && !call.rule.readOnly;
    const outcome = mayLand ? 'unknown' : 'aborted';
    this.log.close(request, { outcome, reason: mayLand ? unknown : undefined, execution: execution?.id });
    if (!pending) return;
    pending.waiters.delete(request);
    // A caller that gives up is a sign that the execution hangs, so later callers start their own.
    if (execution || pending.waiters.size === 0) this.cache.withdraw(pending);
    if (!execution || execution.ended || execution.parts.some(({ waiters }) => waiters.size > 0)) return;
    this.end(execution, outcome);
    execution.cancel?.(cause);
  }

  /** Stores nothing that an unseen write may change, until the returned function is called or the time is up. */
  suspendCaching(writes: Footprint = EVERYTHING, atLeast = 0): () => void {
    return this.cache.suspend(writes, Math.max(atLeast, this.policy.writeWindow));
  }

  /** Treats something other than a tool call as a running write, until the returned function is called. */
  beginWrite(writes: Footprint = EVERYTHING): () => void {
    this.batches.sendBefore(writes);
    return this.cache.beginWrite(writes);
  }

  invalidate(writes: Footprint = EVERYTHING): void {
    this.batches.sendBefore(writes);
    this.cache.invalidate(writes);
  }

  private share(request: CallRequest, key: string): void {
    const { call } = request;
    const cached = this.cache.take(key);
    if (cached) {
      const { snapshot, execution, hashes } = cached;
      request.why = 'fresh';
      this.options.deliver(() => {
        if (request.answered) return;
        this.log.answer(request, { thrown: false, value: snapshot.open() }, { outcome: 'ok', execution }, hashes);
      });
      return;
    }
    request.pending = this.cache.joinable(key);
    if (request.pending) {
      request.why = 'in-flight';
      request.pending.waiters.add(request);
      return;
    }
    const pending = pendingFor(request);
    // The caller may go on to change its arguments, and the result would then lie under the wrong key.
    pending.input = snapshotOf(call.input)?.open() ?? call.input;
    pending.reads = footprintOf(call.rule.reads, call.input);
    this.cache.offer(key, pending);
    const group = batchGroupOf(call);
    if (group === undefined) this.start(pending);
    else this.batches.add(group, pending);
  }

  /** Starts a write, but where a trail is required only once its intent is there. Writes keep their order. */
  private startOnceRecorded(request: CallRequest): void {
    const { recorded, call } = request;
    const proceed = (isRecorded: boolean): void => {
      if (request.answered) return;
      if (isRecorded) this.start(pendingFor(request));
      else {
        const error = new ConvopackError(`Not run: ${call.tool} has side effects, and the trail could not be written.`);
        this.log.turnAway(request, error, 'unrecorded');
      }
    };
    if (!this.options.requireTrail) proceed(true);
    else if (typeof recorded === 'boolean') proceed(recorded);
    else this.recordedWrites = Promise.all([recorded, this.recordedWrites]).then(([isRecorded]) => proceed(isRecorded));
  }

  private start(pending: PendingResult): void {
    const { call } = pending.owner;
    const release = call.rule.readOnly ? undefined : this.beginWrite(writesOf(call));
    const execution = this.begin(call, [pending]);
    execution.release = release;
    execution.cancel = call.run(pending.input, {
      settle: (result) =>
        execution.ended ? this.settleLate(execution, pending, result) : this.settle(execution, [result]),
      notify(update) {
        for (const waiter of pending.waiters) waiter.call.onUpdate?.(update);
      },
      unshare: () => {
        this.cache.withdraw(pending);
        this.runApart(pending, pending.owner);
      },
    });
  }

  private startBatch(parts: PendingResult[]): void {
    const call = parts[0]?.owner.call;
    if (!call) return;
    for (const { owner } of parts) owner.why = 'batched';
    const execution = this.begin(call, parts);
    const controller = new AbortController();
    execution.cancel = (reason) => controller.abort(reason);
    const inputs = parts.map(({ input }) => input);
    void runBatch(call, inputs, controller.signal).then((results) => {
      if (execution.ended) return;
      if (results) return this.settle(execution, results);
      this.end(execution, 'error');
      for (const pending of parts) {
        this.cache.withdraw(pending);
        this.runApart(pending);
      }
    });
  }

  private begin(call: Call, parts: PendingResult[]): Execution {
    const execution = { id: ++this.executions, call, parts, began: this.options.now(), ended: false };
    for (const pending of parts) {
      pending.execution = execution;
      // A running write may take effect at any moment, and this read would then be too old for the next caller.
      if (this.cache.isBeingWritten(pending.reads)) this.cache.withdraw(pending);
    }
    this.log.began(execution);
    return execution;
  }

  private end(execution: Execution, outcome: EndEvent['outcome']): void {
    execution.ended = true;
    execution.release?.();
    execution.release = outcome === 'unknown' ? this.suspendCaching(writesOf(execution.call)) : undefined;
    this.log.ended(execution, outcome);
  }

  private settle(execution: Execution, results: Settled[]): void {
    const outcomes = results.map((result) => outcomeOf(execution.call, result));
    this.end(execution, outcomes.includes('ok') ? 'ok' : (outcomes[0] ?? 'error'));
    for (const [index, pending] of execution.parts.entries()) {
      const [result, outcome] = [results[index], outcomes[index]];
      if (result && outcome) this.distribute(pending, execution, result, outcome);
    }
  }

  /** Takes the result of a write whose caller has left. That of a read is of no more use. */
  private settleLate(execution: Execution, { owner }: PendingResult, result: Settled): void {
    if (owner.call.rule.readOnly) return;
    const outcome = outcomeOf(owner.call, result);
    if (outcome !== 'unknown') execution.release?.();
    this.log.late(owner, execution, outcome, result);
  }

  /** Answers each waiter with a copy of its own, and stores the result if it may be reused. */
  private distribute(pending: PendingResult, execution: Execution, result: Settled, outcome: RunOutcome): void {
    const { owner, waiters, reads } = pending;
    const { id, began, parts } = execution;
    const { ttl, maxReuses } = owner.call.rule;
    // A read that is no longer on offer has met a write, or has taken too long.
    const stores = this.cache.withdraw(pending) && outcome === 'ok' && ttl > 0 && maxReuses > 0;
    // The results of a batch may be one object, or have parts in common, so even their owners get copies.
    const soleOwner = parts.length === 1 ? owner : undefined;
    const copies = !result.thrown && (stores || waiters.size > 1 || !soleOwner || !waiters.has(soleOwner));
    const snapshot = copies ? owner.call.results.snapshot(result.value) : undefined;
    const hashes = this.log.hashesOf(owner.call, result);
    if (stores && snapshot && owner.key !== undefined) {
      this.cache.store(owner.key, { snapshot, hashes, execution: id, reads, began, ttl, reusesLeft: maxReuses });
    }
    if (copies && !snapshot) this.runApart(pending, owner);
    const ending = { outcome, reason: outcome === 'unknown' ? result.unknown : undefined, execution: id };
    for (const waiter of waiters) {
      waiters.delete(waiter);
      const own = snapshot && waiter !== soleOwner ? { thrown: false, value: snapshot.open() } : result;
      this.log.answer(waiter, own, ending, hashes);
    }
  }

  /** Gives each waiter, except the one that stays, an execution of its own. */
  private runApart({ waiters }: PendingResult, staying?: CallRequest): void {
    for (const waiter of waiters) {
      if (waiter !== staying && waiters.delete(waiter)) this.start(pendingFor(waiter));
    }
  }
}

type RunOutcome = 'ok' | 'error' | 'unknown';

function outcomeOf({ rule, results }: Call, { thrown, value, unknown }: Settled): RunOutcome {
  if (!thrown && !results.failed(value)) return 'ok';
  return unknown && !rule.readOnly ? 'unknown' : 'error';
}

export const writesOf = ({ rule, input }: Call): Footprint => footprintOf(rule.writes, input);

function pendingFor(owner: CallRequest): PendingResult {
  owner.why = 'executed';
  owner.pending = { owner, input: owner.call.input, reads: EVERYTHING, waiters: new Set<CallRequest>().add(owner) };
  return owner.pending;
}

/** Gathers compatible reads, and says when they are to go. */
class Batches {
  private readonly waiting = new Map<string, PendingResult[]>();

  constructor(private readonly dispatch: (parts: PendingResult[]) => void) {}

  add(group: string, pending: PendingResult): void {
    const { maxBatch, batchWindow } = pending.owner.call.rule;
    const parts = this.waiting.get(group) ?? this.open(group, batchWindow);
    if (parts.push(pending) >= maxBatch) this.send(group, parts);
  }

  /** Sends the reads that were asked for before a write, so that holding them back does not reorder them. */
  sendBefore(writes: Footprint): void {
    for (const [group, parts] of this.waiting) {
      if (parts.some(({ reads }) => overlap(writes, reads))) this.send(group, parts);
    }
  }

  private open(group: string, window: number): PendingResult[] {
    const parts: PendingResult[] = [];
    const send = (): void => this.send(group, parts);
    this.waiting.set(group, parts);
    if (window > 0) setTimeout(send, window);
    else afterPromiseJobs(send);
    return parts;
  }

  private send(group: string, parts: PendingResult[]): void {
    if (this.waiting.get(group) !== parts) return;
    this.waiting.delete(group);
    this.dispatch(parts.filter(({ waiters }) => waiters.size > 0));
  }
}

/**
 * Runs a task once all promise jobs have run, and so after every call of a model's step. In Node, a tick that a
 * promise job queues does that with no delay. The `nextTick` of workerd, which has `WebSocketPair`, is a promise job
 * itself, so that host gets a timer like any other.
 */
function afterPromiseJobs(task: () => void): void {
  const host = nodeProcess();
  if (host?.nextTick && !('WebSocketPair' in globalThis)) queueMicrotask(() => host.nextTick?.(task));
  else setTimeout(task);
}

/** Returns a key that is equal for calls that may go in one batch, or `undefined` for a call that goes in none. */
function batchGroupOf({ tool, scope, variant, rule, input, runBatch }: Call): string | undefined {
  if (!runBatch) return undefined;
  try {
    return canonical([tool, scope, variant, rule.batchBy?.(input)]);
  } catch {
    return undefined;
  }
}

/** Returns a result for each input, or `undefined` where the batch function declined. It never rejects. */
async function runBatch(call: Call, inputs: unknown[], signal: AbortSignal): Promise<Settled[] | undefined> {
  const { length } = inputs;
  try {
    const parts = await call.runBatch?.(inputs, signal);
    if (parts === undefined) return undefined;
    if (!Array.isArray(parts) || parts.length !== length) {
      const got = Array.isArray(parts) ? `it returned ${parts.length} for ${length}` : 'it returned no array';
      throw new ConvopackError(
        `the batch function of ${call.tool} must return a result or Error for each input: ${got}`,
      );
    }
    return await Promise.all(Array.from(parts, settledOf));
  } catch (error) {
    return Array.from({ length }, () => ({ thrown: true, value: error }));
  }
}

async function settledOf(part: unknown): Promise<Settled> {
  try {
    const value = await part;
    return { thrown: value instanceof Error, value };
  } catch (error) {
    return { thrown: true, value: error };
  }
}
