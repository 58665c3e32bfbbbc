/** Shares chunks between worker threads and the main thread, which works whenever the others have enough to do. */

import type { Worker } from 'node:worker_threads';
import { optionsOf } from '../../context.js';
import type { RawChunk } from '../../document/chunks.js';
import { COSTS, fitsHeap } from '../../document/heap.js';
import type { Context } from '../../model/context.js';
import { ConvopackError } from '../../util/errors.js';
import { workerProgram } from '../assets.js';
import { compileLess } from '../engine.js';
import { heapSize } from '../heap.js';
import { fromPosted, type Job, movableIn, type Outcome, type Posted, perform, type Reply } from './job.js';

/** A thread takes about as long to start and warm up as this much input takes to check. */
const BYTES_PER_THREAD = 4 << 20;
/** With this much input, the run is long enough for the optimizing compiler to matter. */
const LARGE_BYTES = 1 << 20;
/** A chunk takes several times its size in memory, so the largest are worked on one at a time. */
const MAX_SHARED_BYTES = 32 << 20;
/** The rest of the heap is left for what a job in the main thread needs beyond what `validate` does. */
const TRIAL_SHARE = 0.6;

export class Pool<S extends Context & { jobs?: number }, R extends Outcome> {
  private readonly threads: Thread<R>[] = [];
  private seen = 0;
  private full = false;

  constructor(
    private readonly job: Job<S, R>,
    private readonly settings: S,
  ) {}

  get workers(): number {
    return this.threads.length;
  }

  /** Resolves when the main thread is free again, which may be before the reply is there. */
  async submit(chunk: RawChunk): Promise<{ reply: Reply<R> | Promise<Reply<R>> }> {
    const size = chunk.bytes.length;
    const apart = fitsHeap(chunk.bytes, COSTS.worst) ? undefined : await this.keepApart(chunk);
    if (apart) return { reply: apart };
    if (this.seen + size >= LARGE_BYTES) compileLess();
    if (size <= MAX_SHARED_BYTES) {
      if (!this.full && this.seen >= BYTES_PER_THREAD * (this.workers + 1)) await this.grow();
      this.seen += size;
      const thread = this.threads.find(({ hasRoom }) => hasRoom);
      if (thread) return { reply: thread.run(chunk) };
    }
    return { reply: await perform(this.job, chunk, this.settings) };
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.stop()));
  }

  /**
   * Keeps a chunk that may exhaust the heap away from this process. A job that can only run here is tried out instead:
   * it may go ahead, and there is no reply, if `validate` gets through the chunk with a part of the heap.
   */
  private async keepApart(chunk: RawChunk): Promise<Reply<R> | undefined> {
    const { performApart } = await import('./isolate.js');
    const { job, settings } = this;
    if (job.threaded) return performApart(job.name, optionsOf(settings), chunk, heapSize());
    const { error } = await performApart('validate', optionsOf(settings), chunk, heapSize() * TRIAL_SHARE);
    return error ? { error } : undefined;
  }

  private async grow(): Promise<void> {
    const [{ availableParallelism }, { Worker }] = await Promise.all([
      import('node:os'),
      import('node:worker_threads'),
    ]);
    const { jobs = availableParallelism() } = this.settings;
    this.full = !this.job.threaded || this.workers + 1 >= jobs;
    if (!this.full) this.threads.push(new Thread(Worker, this.job.name, optionsOf(this.settings), this.job.youngHeap));
  }
}

/** A thread is given this much ahead, so that it stays busy while the main thread works on a chunk of its own. */
const BACKLOG_BYTES = 1 << 20;
const BACKLOG_CHUNKS = 32;

/** A worker thread, as the main thread sees it. */
export class Thread<R> {
  private readonly worker: Worker;
  private readonly waiting: { size: number; resolve(reply: Reply<R>): void }[] = [];
  private backlog = 0;
  private failed = false;

  constructor(WorkerClass: typeof Worker, job: string, settings: unknown, youngHeap = 12) {
    const { program, isSource } = workerProgram();
    // V8 would reserve 128 MB of addresses for each thread's code, which counts against `ulimit -v`.
    // It would also go on doubling the space for new objects through a long run, though few outlive their line.
    const resourceLimits = { codeRangeSizeMb: 32, maxYoungGenerationSizeMb: youngHeap };
    this.worker = new WorkerClass(program, { eval: isSource, workerData: { job, settings }, resourceLimits })
      .on('message', (posted: Posted<R>) => this.answer(fromPosted(posted)))
      .on('error', (error) => this.fail(error));
  }

  get hasRoom(): boolean {
    const { length } = this.waiting;
    return !this.failed && (length < 2 || (length < BACKLOG_CHUNKS && this.backlog < BACKLOG_BYTES));
  }

  run(chunk: RawChunk): Promise<Reply<R>> {
    const size = chunk.bytes.length;
    this.backlog += size;
    this.worker.postMessage(chunk, movableIn(chunk));
    return new Promise((resolve) => this.waiting.push({ size, resolve }));
  }

  async stop(): Promise<void> {
    await this.worker.terminate();
  }

  private answer(reply: Reply<R>): void {
    const oldest = this.waiting.shift();
    this.backlog -= oldest?.size ?? 0;
    oldest?.resolve(reply);
  }

  private fail(cause: NodeJS.ErrnoException): void {
    this.failed = true;
    const starved = cause.code === 'ERR_WORKER_OUT_OF_MEMORY' || cause.code === 'ERR_WORKER_INIT_FAILED';
    const error = starved ? new ConvopackError('a worker thread ran out of memory or files: try --jobs 1') : cause;
    while (this.waiting.length > 0) this.answer({ error });
  }
}

/** How far reading may run ahead of writing, for each worker thread. */
const AHEAD_BYTES = 8 << 20;
const AHEAD_STEPS = 256;

/** Runs steps in the order they were added, and holds back whoever adds them when too many are waiting. */
export class Sequence {
  private readonly waiting: Promise<void>[] = [];
  private last = Promise.resolve();
  private bytes = 0;

  /** `size` is how much input the step keeps in memory until it has run. */
  add(step: () => void | Promise<void>, size = 0): void {
    this.bytes += size;
    this.last = this.last.then(step).then(() => {
      this.bytes -= size;
      this.waiting.shift();
    });
    // A step that fails stays at the head of the line, where `room` and `end` meet its error.
    this.last.catch(() => {
      this.bytes = Number.POSITIVE_INFINITY;
    });
    this.waiting.push(this.last);
  }

  /** Waits until another step may be added. With no workers, nothing is read ahead. */
  async room(workers: number): Promise<void> {
    while (this.isFull(workers)) await this.waiting[0];
  }

  end(): Promise<void> {
    return this.last;
  }

  private isFull(workers: number): boolean {
    const { length } = this.waiting;
    return length > AHEAD_STEPS * workers || (length > 0 && this.bytes > AHEAD_BYTES * workers);
  }
}
