/** Runs a job over every piece of every input, and hands the outcomes on in order. */
import { ConvopackError, InputError, NoConversation, UnclearInput } from '../errors.js';
import { type Decoded, decode } from '../io/bytes.js';
import { findInputs, type Input } from '../io/inputs.js';
import { systemCauseOf } from '../io/output.js';
import { type Piece, piecesOf } from '../io/pieces.js';
import type { FileOptions } from '../io/sheet.js';
import { counted, isTerminal, placeOf, safe, say } from './terminal.js';

/** Settings and outcomes are plain data, and a job touches no file, so that it can run in any thread. */
export interface Job<S, R extends Outcome> {
  name: string;
  run(piece: Piece, settings: S): R | Promise<R>;
}

export interface Outcome {
  conversations: number;
}

export interface CommonSettings extends FileOptions {
  quiet?: boolean;
}

/** Receives the outcomes of one input. */
export interface Receiver<R> {
  take(outcome: R, layout: Piece['layout'], decoded: Pick<Decoded, 'encoding' | 'compressed'>): void | Promise<void>;
  /** `whole` is false if the input was skipped or could not be read to its end. */
  end?(whole: boolean): void | Promise<void>;
}

export interface Totals {
  files: number;
  conversations: number;
  /** Files in a folder that hold no conversation. */
  skipped: number;
  /** Files that could not be read. Each has been reported. */
  unreadable: number;
}

export async function inputsNamed(names: readonly string[]): Promise<Input[]> {
  if (names.length === 0 && isTerminal(0))
    throw new ConvopackError('no input: name a file or folder, or pipe a log in');
  return findInputs(names);
}

/** `receiverFor` is called before the first byte of its input is read. */
export async function scan<S extends CommonSettings, R extends Outcome>(
  inputs: readonly Input[],
  job: Job<S, R>,
  settings: S,
  receiverFor: (input: Input) => Receiver<R>,
): Promise<Totals> {
  const totals: Totals = { files: 0, conversations: 0, skipped: 0, unreadable: 0 };
  for (const input of inputs) {
    const receiver = receiverFor(input);
    let whole = false;
    try {
      const decoded = await decode(input);
      for await (const piece of piecesOf(input.name, decoded.chunks, settings.path)) {
        const outcome = await job.run(piece, settings);
        totals.conversations += outcome.conversations;
        await receiver.take(outcome, piece.layout, decoded);
        // Reads and writes block, so without this a Ctrl-C would not be heard until the end.
        await new Promise(setImmediate);
      }
      totals.files++;
      whole = true;
    } catch (error) {
      totals[giveUp(input, error)]++;
    }
    await receiver.end?.(whole);
  }
  return totals;
}

/** Says why an input was given up, unless it is one of the many files in a folder that are not logs. */
function giveUp(input: Input, error: unknown): 'skipped' | 'unreadable' {
  if (error instanceof NoConversation && !input.named) return 'skipped';
  const isInputs = error instanceof InputError || error instanceof UnclearInput;
  const cause = isInputs ? error.message : (error as NodeJS.ErrnoException).syscall !== 'write' && systemCauseOf(error);
  if (!cause) throw error;
  say(
    `convopack: ${placeOf({ file: input.name, line: error instanceof InputError ? error.line : undefined })}: ${safe(cause)}`,
  );
  return 'unreadable';
}

/** A check of nothing must not pass, and neither must one that left a file out. */
export function exitCodeOf({ conversations, unreadable, skipped }: Totals, failed: boolean): number {
  if (unreadable > 0) return 2;
  if (conversations > 0) return failed ? 1 : 0;
  say(`convopack: no conversation was read${skipped > 0 ? `: ${counted(skipped, 'file')} held none` : ''}`);
  return 2;
}

export function describeTotals({ conversations, files, skipped }: Totals): string {
  const left = skipped > 0 ? ` (${counted(skipped, 'file')} with no conversation skipped)` : '';
  return `${counted(conversations, 'conversation')} in ${counted(files, 'file')}${left}`;
}
