/** One piece of work, done the same way in every thread. */
import { ConvopackError, InputError, NoConversation, UnclearInput } from '../../errors.js';
import { type Piece, type Portion, pieceOf } from '../../io/pieces.js';
import type { CommonSettings, Job, Outcome } from '../scan.js';

export type Reply<R> = { outcome: R; layout: Piece['layout'] } | { error: unknown };

/** Never rejects, because a failure has to wait its turn like any outcome. */
export async function perform<S extends CommonSettings, R extends Outcome>(
  job: Job<S, R>,
  portion: Portion,
  settings: S,
): Promise<Reply<R>> {
  try {
    const piece = pieceOf(portion, settings.path);
    return { outcome: await job.run(piece, settings), layout: piece.layout };
  } catch (error) {
    return { error };
  }
}

/** An error loses its class between threads, so one that a user caused travels as its fields. */
export type Posted<R> = Reply<R> | { refusal: { name: string; message: string; line?: number } };

export function toPosted<R>(reply: Reply<R>): Posted<R> {
  if (!('error' in reply && reply.error instanceof ConvopackError)) return reply;
  const { name, message, line } = reply.error as InputError;
  return { refusal: { name, message, line } };
}

export function fromPosted<R>(posted: Posted<R>): Reply<R> {
  if (!('refusal' in posted)) return posted;
  const { name, message, line } = posted.refusal;
  if (name === 'NoConversation') return { error: new NoConversation(message, line) };
  if (name === 'InputError') return { error: new InputError(message, line) };
  return { error: name === 'UnclearInput' ? new UnclearInput(message) : new ConvopackError(message) };
}

/** The bytes in a message that can be handed over without a copy: those that share their memory with nothing. */
export function movableIn(message: object): ArrayBuffer[] {
  const whole = Object.values(message).filter(
    (value) => value instanceof Uint8Array && value.length > 0 && value.length === value.buffer.byteLength,
  );
  return [...new Set(whole.map(({ buffer }) => buffer))];
}
