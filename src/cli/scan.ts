/** Runs a job over every chunk of every input, and hands the outcomes on in order. */

import { type Chunk, chunksOf } from '../document/chunks.js';
import { fileFindingsOf } from '../document/findings.js';
import type { FileOptions } from '../document/sections.js';
import type { Context } from '../model/context.js';
import type { Finding } from '../model/rule.js';
import { listed } from '../model/unread.js';
import { loadExtras } from '../node/extras.js';
import { heapWatcher, sparingMemory } from '../node/heap.js';
import { findInputs, type Input, isRead } from '../node/inputs.js';
import { systemCauseOf } from '../node/output.js';
import { decode, type FileEncoding, maxHeldBytes, seemsToBeLog } from '../node/read/decode.js';
import type { Job, Outcome, Reply } from '../node/threads/job.js';
import { Pool, Sequence } from '../node/threads/pool.js';
import { fails } from '../rules/validate.js';
import { ConvopackError, InputError, NoConversation, UnclearInput } from '../util/errors.js';
import { sayEntry } from './listing.js';
import { Progress } from './progress.js';
import { entryFor } from './reporters/text.js';
import { counted, isTerminal, paintFor, placeOf, safe, say } from './terminal.js';

export type { Job, Outcome };

export interface CommonSettings extends FileOptions, Context {
  quiet?: boolean;
  interactive?: boolean;
  diff?: boolean;
  /** How many threads may work, the main one included. */
  jobs?: number;
}

/** Receives the outcomes of one input. */
export interface Receiver<R> {
  take(outcome: R, layout: Chunk['layout'], stored: FileEncoding): void | Promise<void>;
  /** `whole` is false if the input was skipped or could not be read to its end. */
  end?(whole: boolean): void | Promise<void>;
}

export interface Totals {
  files: number;
  conversations: number;
  /** The names of the files in a folder that hold no conversation. */
  skipped: string[];
  /** Files in a folder that seem to hold conversations, and fail the run because they were not read. */
  unread: number;
  /** Files that could not be read. Each has been reported. */
  unreadable: number;
  unreadFields: Set<string>;
}

const OTHER_ENDING = 'a folder is searched only for the endings of JSON, JSON Lines and Parquet';

export async function inputsNamed(names: readonly string[]): Promise<Input[]> {
  if (names.length === 0 && isTerminal(0))
    throw new ConvopackError('no input: name a file or folder, or pipe a log in');
  return findInputs(names);
}

/**
 * `receiverFor` is called before the first byte of its input is read, which may be before earlier inputs have ended.
 * `onUnread` takes the findings about files that were not read. Without it they go to standard error.
 */
export async function scan<S extends CommonSettings, R extends Outcome>(
  inputs: readonly Input[],
  job: Job<S, R>,
  settings: S,
  receiverFor: (input: Input) => Receiver<R>,
  onUnread?: (finding: Finding) => void,
): Promise<Totals> {
  const totals: Totals = { files: 0, conversations: 0, skipped: [], unread: 0, unreadable: 0, unreadFields: new Set() };
  await loadExtras(settings);
  const pool = new Pool(job, settings);
  const sequence = new Sequence();
  const progress = new Progress(inputs.filter(isRead), Boolean(settings.quiet || settings.interactive));
  const watchHeap = heapWatcher();
  const chunkOptions = { path: settings.path, wholeArrays: settings.interactive, maxHeldBytes };

  /** After a failure, the replies that were worked out ahead of it are dropped. */
  async function read(input: Input, receiver: Receiver<R>): Promise<void> {
    let failed = false;
    const inTurn = (step: () => void | Promise<void>): void => sequence.add(() => progress.aside(step));
    const fail = async (error: unknown): Promise<void> => {
      if (failed) return;
      failed = true;
      if (error instanceof NoConversation && !input.named) await passOver(input, error.message);
      else reportUnreadable(input, error, totals);
    };
    const deliver = async ({ work, error }: Reply<R>, encoding: FileEncoding): Promise<void> => {
      if (failed) return;
      totals.conversations += work?.outcome.conversations ?? 0;
      for (const name of work?.outcome.unreadFields ?? []) totals.unreadFields.add(name);
      if (work) await receiver.take(work.outcome, work.layout, encoding);
      if (error) await fail(error);
    };
    try {
      const source = await decode(input, progress.advance);
      for await (const chunk of chunksOf(input.name, source, chunkOptions)) {
        const size = chunk.bytes.length;
        watchHeap(size, chunk.firstLine);
        const { reply } = await pool.submit(chunk);
        sequence.add(async () => {
          const ready = await reply;
          // Some outcomes are drawn while they are printed.
          await sparingMemory(chunk.bytes, () => progress.aside(() => deliver(ready, source.stored)));
        }, size);
        // Reads and writes block, so without this neither a worker's reply nor a Ctrl-C would be heard.
        await new Promise(setImmediate);
        await sequence.room(pool.workers);
        if (failed) break;
      }
    } catch (error) {
      inTurn(() => fail(error));
    }
    inTurn(() => {
      if (!failed) totals.files++;
      return receiver.end?.(!failed);
    });
  }

  /** A file in a folder was not read. That is a finding if it seems to hold conversations, and no concern otherwise. */
  async function passOver(input: Input, cause: string): Promise<void> {
    const message = `the file seems to hold conversations, and was not read: ${cause.replace(/^no conversation found: /, '')}`;
    const faults = (await seemsToBeLog(input)) ? [{ rule: 'unread-file', line: 1, message }] : [];
    const [finding] = fileFindingsOf({ file: input.name, faults, conversations: [] }, settings);
    if (!finding) totals.skipped.push(input.name);
    else if (onUnread) onUnread(finding);
    else {
      sayEntry(entryFor(finding, paintFor(2)));
      totals.unread += Number(fails(finding, settings));
    }
  }

  try {
    for (const input of inputs) {
      if (isRead(input)) await read(input, receiverFor(input));
      else sequence.add(() => progress.aside(() => passOver(input, OTHER_ENDING)));
      await sequence.room(pool.workers);
    }
    await sequence.end();
  } finally {
    progress.end();
    await pool.close();
  }
  return totals;
}

/** Says why an input could not be read. An error that the input did not cause is a bug, and is thrown on. */
function reportUnreadable(input: Input, error: unknown, totals: Totals): void {
  const isInputs = error instanceof InputError || error instanceof UnclearInput;
  const cause = isInputs ? error.message : systemCauseOf(error);
  if (!cause) throw error;
  const line = error instanceof InputError ? error.line : undefined;
  say(`convopack: ${placeOf({ file: input.name, line })}: ${safe(cause)}`);
  totals.unreadable++;
}

/** A check of nothing must not pass, and neither must one that left a file out. */
export function exitCodeOf({ conversations, unread, unreadable, skipped }: Totals, failed: boolean): number {
  if (unreadable > 0) return 2;
  if (conversations > 0) return failed || unread > 0 ? 1 : 0;
  say(
    `convopack: no conversation was read${skipped.length > 0 ? `: ${counted(skipped.length, 'file')} held none` : ''}`,
  );
  return 2;
}

export function describeTotals({ conversations, files, skipped }: Totals): string {
  const left = skipped.length > 0 ? ` (${counted(skipped.length, 'file')} with no conversation skipped)` : '';
  return `${counted(conversations, 'conversation')} in ${counted(files, 'file')}${left}`;
}

/** Follows a summary. It is no finding, since a field of the user's own is no fault. */
export function sayUnreadFields({ unreadFields }: Totals): void {
  if (unreadFields.size > 0)
    say(`Unread text in ${listed([...unreadFields].sort())}: it counts as tokens, and is not checked.`);
}
