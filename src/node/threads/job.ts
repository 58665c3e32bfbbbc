/** A command's work on one chunk, done the same way in every thread. */
import { type Chunk, chunkBefore, type RawChunk, withLayout } from '../../document/chunks.js';
import { TOO_LARGE_FOR_NODE } from '../../document/limits.js';
import type { Context } from '../../model/context.js';
import { ConvopackError, InputError, NoConversation, UnclearInput } from '../../util/errors.js';
import { asBuffer } from '../codec.js';
import { sparingMemory } from '../heap.js';

/** Options and outcomes are plain data, and a job touches no file, so that it can run in any thread. */
export interface Job<S, R extends Outcome> {
  name: string;
  /** Set if worker threads may run it. It must then be the `job` that the command of this name exports. */
  threaded?: boolean;
  /** The megabytes that a thread may use for new objects, if the job keeps more of them alive than one line's. */
  youngHeap?: number;
  run(chunk: Chunk, settings: S): R | Promise<R>;
}

/** The variable that tells the CLI that it was started to work on one chunk. It holds the length of the request. */
export const ISOLATED = 'CONVOPACK_ISOLATED';

export interface Outcome {
  conversations: number;
  /** The names of the fields and blocks whose text no adapter read. */
  unreadFields?: Set<string>;
}

export interface Reply<R> {
  /** If `error` is set too, `work` covers the lines before the failure. */
  work?: { outcome: R; layout: Chunk['layout'] };
  error?: unknown;
}

/** Runs the job. It never rejects, because a failure has to wait its turn like any outcome. */
export async function perform<S extends Context, R extends Outcome>(
  job: Job<S, R>,
  raw: RawChunk,
  settings: S,
): Promise<Reply<R>> {
  let chunk: Chunk | undefined;
  try {
    const known = withLayout({ ...raw, bytes: asBuffer(raw.bytes) }, settings.path);
    chunk = known;
    const outcome = await sparingMemory(known.bytes, () => job.run(known, settings));
    return { work: { outcome, layout: known.layout } };
  } catch (cause) {
    const error = isTooLarge(cause) ? new InputError(TOO_LARGE_FOR_NODE, raw.firstLine) : cause;
    const line = error instanceof InputError ? (error.line ?? 0) : 0;
    if (chunk?.layout !== 'conversations' || chunk.array || line <= chunk.firstLine) return { error };
    // What comes out before a refusal must not depend on where the input happened to be cut.
    return { error, ...(await perform(job, chunkBefore(chunk, line), settings)) };
  }
}

/** Whether V8 has met one of its fixed limits, such as the length of a string, which no larger heap would lift. */
function isTooLarge(error: unknown): boolean {
  if ((error as NodeJS.ErrnoException | undefined)?.code === 'ERR_STRING_TOO_LONG') return true;
  return (
    error instanceof RangeError && /Invalid string length|maximum size exceeded|allocation failed/.test(error.message)
  );
}

/** An error loses its class between threads, so one that a user caused travels as its fields. */
export interface Posted<R> extends Reply<R> {
  refusal?: { name: string; message: string; line?: number };
}

export function toPosted<R>({ work, error }: Reply<R>): Posted<R> {
  if (!(error instanceof ConvopackError)) return { work, error };
  const { name, message, line } = error as InputError;
  return { work, refusal: { name, message, line } };
}

export function fromPosted<R>({ work, error, refusal }: Posted<R>): Reply<R> {
  if (!refusal) return { work, error };
  const Kind = { InputError, NoConversation, UnclearInput }[refusal.name] ?? ConvopackError;
  return { work, error: Object.assign(new Kind(refusal.message), { line: refusal.line }) };
}

/** The bytes in a message that can be handed over without a copy: those that share their memory with nothing. */
export function movableIn(message: object): ArrayBuffer[] {
  const whole = Object.values(message).filter(
    (value) => value instanceof Uint8Array && value.length > 0 && value.length === value.buffer.byteLength,
  );
  return [...new Set(whole.map(({ buffer }) => buffer))];
}
