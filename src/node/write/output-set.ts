/** Everything that a rewriting command writes: its outputs, rejects and report, made final in an order that loses nothing. */

import { join } from 'node:path';
import { LF } from '../../document/bytes.js';
import type { FileOptions } from '../../document/sections.js';
import type { EditRecord } from '../../model/report.js';
import { ConvopackError } from '../../util/errors.js';
import { safeJson } from '../../util/escape.js';
import { type FileState, isSameFile, stateOf } from '../file-state.js';
import { type Input, isRead, stateOfInput } from '../inputs.js';
import { type Output, PipeClosed, standardOutput } from '../output.js';
import { encode, type FileEncoding } from '../read/decode.js';
import { WriteGuard } from './guard.js';

export const REPORT_VERSION = 1;

const BOM = Buffer.from('\ufeff');

export interface OutputOptions {
  output?: string;
  outDir?: string;
  write?: boolean;
  dryRun?: boolean;
  diff?: boolean;
  report?: string;
  rejects?: string;
}

/** What became of one chunk of an input. */
export interface ChunkOutput {
  output: Uint8Array;
  rejects: Uint8Array;
  edits: readonly EditRecord[];
  changed: boolean;
  losesConversation: boolean;
}

/** One output, and what is known so far of the bytes on their way to it. */
export interface Destination {
  /** Absent for standard output. */
  readonly path: string | undefined;
  /** The inputs that it receives. With several it is UTF-8, whatever they are. */
  readonly sources: readonly Input[];
  /** The input that it replaces, as that was before it was read. */
  readonly replaces: FileState | undefined;
  /** Opened when there is first something to write. */
  output?: Output;
  /** The input whose bytes came last, and whether they ended a line. */
  last?: { input: Input; endsLine: boolean };
  changed?: boolean;
  losesConversation?: boolean;
  hasRejects?: boolean;
  incomplete?: boolean;
  failure?: ConvopackError;
}

/** Hears what became of a file. Neither message has been escaped. */
export interface OutputListener {
  notice(message: string): void;
  error(message: string): void;
  /** Takes the place of the notice that an input was replaced. */
  replacement?(path: string, backup: string): void;
}

const PARQUET_ENDING = /\.parquet(?=\.\w+$|$)/i;

const nameInOutDir = ({ relative }: Input): string => relative.replace(PARQUET_ENDING, '.jsonl');

export const cannotReplaceParquet = ({ name }: Input): ConvopackError =>
  new ConvopackError(
    `${name} is Parquet, which comes out as JSON Lines, so it cannot be replaced: use -o or --out-dir`,
  );

export const reportHeader = (command: string): string =>
  `${safeJson({ convopack: 'report', version: REPORT_VERSION, command })}\n`;

export class OutputSet {
  /** Outputs that were due and were not written: `withheld` to save a conversation, `failed` for any other cause. */
  readonly counts = { withheld: 0, failed: 0 };
  /** The inputs that have been replaced so far. */
  readonly replaced: string[] = [];
  /** The one output of all the inputs, unless each has its own. */
  readonly common: Destination | undefined;
  /** Whether any input is replaced by its own output. */
  readonly inPlace: boolean;
  /** False where the run only shows what it would do. */
  readonly writes: boolean;
  private readonly guard: WriteGuard;
  /** An input is not replaced until what was rejected from it is safely on disk. */
  private readonly waiting: Destination[] = [];
  private report?: Output;
  private rejects?: Output;
  private rejectsMidLine = false;

  /** Throws, with nothing written, if the options would lose an input or send two outputs to one file. */
  static async open(
    command: string,
    inputs: readonly Input[],
    options: OutputOptions & FileOptions,
    listener: OutputListener,
  ): Promise<OutputSet> {
    const outputs = new OutputSet(inputs.filter(isRead), options, listener);
    if (options.report !== undefined) {
      await outputs.guard.claimForReport(options.report, '--report');
      outputs.report = outputs.beside(await outputs.guard.open(options.report), '--report');
      outputs.report.write(reportHeader(command));
    }
    return outputs;
  }

  private constructor(
    inputs: readonly Input[],
    private readonly options: OutputOptions & FileOptions,
    private readonly listener: OutputListener,
  ) {
    const { output, outDir, write, rejects, dryRun, diff } = options;
    this.guard = new WriteGuard(inputs, options);
    if (rejects !== undefined && this.guard.inputAt(rejects)) {
      throw new ConvopackError(`${rejects} is an input: give --rejects a file of its own`);
    }
    if (write) this.claimInputs(inputs);
    else if (outDir !== undefined) this.claimOutDir(inputs);
    else this.common = this.claimCommon(output === '-' ? undefined : output, inputs);
    if (rejects !== undefined) this.guard.claim(rejects, '--rejects');
    const { common } = this;
    this.inPlace = common ? common.replaces !== undefined : inputs.some((input) => this.destinationOf(input).replaces);
    this.writes = !dryRun && !(diff && common && common.path === undefined);
  }

  /** Call it before the input is read: a change from then on stops the input from being replaced. */
  destinationOf(input: Input): Destination {
    if (this.common) return this.common;
    const path = this.pathFor(input);
    const state = stateOf(path);
    return { path, sources: [input], replaces: isSameFile(state, stateOfInput(input)) ? state : undefined };
  }

  async write(destination: Destination, input: Input, chunk: ChunkOutput, encoding: FileEncoding): Promise<void> {
    this.report?.write(chunk.edits.map((edit) => `${safeJson(edit)}\n`).join(''));
    if (!this.writes) return;
    if (encoding.isParquet && destination.replaces && this.guard.inputAt(destination.path ?? 1) === input) {
      destination.failure = cannotReplaceParquet(input);
      destination.changed = true;
    }
    destination.changed ||= chunk.changed;
    destination.losesConversation ||= chunk.losesConversation;
    if (await this.reject(chunk.rejects)) destination.hasRejects = true;
    if (destination.failure) return;
    await this.append(destination, input, chunk.output, encoding).catch((error) => this.fail(destination, error));
  }

  /** Ends one input. Without `complete`, what was written is not the whole of it, and is thrown away. */
  end(destination: Destination, complete: boolean): void {
    destination.incomplete ||= !complete;
    if (destination === this.common) return;
    if (!destination.hasRejects || destination.incomplete) this.commit(destination);
    else {
      this.attempt(destination, () => destination.output?.finish());
      this.waiting.push(destination);
    }
  }

  close(): void {
    const backup = this.rejects?.commit();
    if (backup) this.listener.notice(`Wrote ${this.options.rejects}; the older rejects are in ${backup}`);
    for (const destination of this.common ? [this.common] : this.waiting) this.commit(destination);
    this.report?.commit();
  }

  /** Guards an output beside the main ones. If its reader leaves while files are still due, the run has failed. */
  private beside(output: Output, flag: string): Output {
    if (!this.writes || (this.common && this.common.path === undefined)) return output;
    return {
      write(data) {
        try {
          output.write(data);
        } catch (error) {
          if (!(error instanceof PipeClosed)) throw error;
          throw new ConvopackError(
            `the reader of ${flag} left early, so not every file was written: name a file there`,
          );
        }
      },
      finish: () => output.finish(),
      commit: () => output.commit(),
      abandon: () => output.abandon(),
    };
  }

  private pathFor(input: Input): string {
    const { outDir } = this.options;
    return outDir === undefined ? (input.path as string) : join(outDir, nameInOutDir(input));
  }

  private claimInputs(inputs: readonly Input[]): void {
    for (const input of inputs) {
      if (input.path === undefined || stateOfInput(input)?.isFile() === false) {
        const name = input.path ?? 'standard input';
        throw new ConvopackError(`--write replaces files, and ${name} is not one: name a file, or use -o`);
      }
      this.guard.claim(input.path, '--write');
    }
  }

  private claimOutDir(inputs: readonly Input[]): void {
    if (this.options.outDir === '')
      throw new ConvopackError('--out-dir needs the name of a folder, and got an empty one');
    if (new Set(inputs.map(nameInOutDir)).size < inputs.length) {
      throw new ConvopackError(
        'two inputs have the same name, and would share a file in --out-dir: name their common folder instead',
      );
    }
    for (const input of inputs) {
      const path = this.pathFor(input);
      if (this.guard.inputAt(path) && !isSameFile(stateOf(path), stateOfInput(input))) {
        throw new ConvopackError(
          `the output for ${input.name} would replace the input ${path}: choose an --out-dir outside the inputs`,
        );
      }
      this.guard.claim(path, '--out-dir');
    }
  }

  private claimCommon(path: string | undefined, sources: readonly Input[]): Destination {
    const input = this.guard.inputAt(path ?? 1);
    if (path !== undefined && /\.parquet$/i.test(path)) {
      throw new ConvopackError(`convopack writes JSON Lines, not Parquet: give --output another name than ${path}`);
    }
    if (path !== undefined) this.guard.claim(path, '--output');
    // With `>> input`, the run would read its own output until the disk was full.
    else if (input) {
      throw new ConvopackError(`standard output goes to the input ${input.name}: use --write to replace it`);
    }
    return { path, sources, replaces: input && stateOfInput(input), changed: sources.length > 1 };
  }

  private async append(destination: Destination, input: Input, data: Uint8Array, stored: FileEncoding): Promise<void> {
    destination.output ??= await this.openOutput(destination, stored);
    if (data.length === 0) return;
    const { output, last, sources } = destination;
    const encoding = sources.length > 1 ? 'utf8' : stored.encoding;
    let bytes = data;
    if (last && last.input !== input) {
      if (!last.endsLine) output.write('\n');
      if (BOM.equals(bytes.subarray(0, BOM.length))) bytes = bytes.subarray(BOM.length);
    }
    if (!last && stored.marked && encoding !== 'utf8') output.write(encode(BOM, encoding));
    output.write(encode(bytes, encoding));
    destination.last = { input, endsLine: bytes.at(-1) === LF };
  }

  private async openOutput({ path, sources, replaces }: Destination, { compression }: FileEncoding): Promise<Output> {
    if (path === undefined) return standardOutput;
    if (!replaces) return this.guard.openForLog(path, sources);
    return this.guard.open(path, sources.length > 1 ? { replaces } : { replaces, compression }, sources);
  }

  /** The file is made only if something is rejected. An older one is backed up: it may be a conversation's only copy. */
  private async reject(bytes: Uint8Array): Promise<boolean> {
    const path = this.options.rejects;
    if (path === undefined || bytes.length === 0) return false;
    this.rejects ??= this.beside(await this.guard.open(path, { displaces: stateOf(path) }), '--rejects');
    if (this.rejectsMidLine) this.rejects.write('\n');
    this.rejects.write(bytes);
    this.rejectsMidLine = bytes.at(-1) !== LF;
    return true;
  }

  private commit(destination: Destination): void {
    const { path = '', replaces, output, incomplete, changed, losesConversation, hasRejects, last } = destination;
    if (incomplete || (replaces && !changed)) {
      if (incomplete && path && (output || destination.failure)) this.counts.failed++;
      output?.abandon();
    } else if (replaces && losesConversation && !hasRejects) {
      output?.abandon();
      this.counts.withheld++;
      this.listener.error(
        `${path} was left as it was, because a conversation would go missing from it: add --rejects FILE to keep that apart`,
      );
    } else if (!replaces && losesConversation && !last && !destination.failure) {
      // With nothing to write, a file that is there already is not emptied.
      output?.abandon();
    } else {
      this.attempt(destination, () => {
        const backup = output?.commit();
        const older = replaces ? 'the original' : 'the log that was there';
        if (backup && replaces) this.replaced.push(path);
        if (backup && replaces && this.listener.replacement) this.listener.replacement(path, backup);
        else if (backup) this.listener.notice(`Wrote ${path}; ${older} is in ${backup}`);
      });
      if (!destination.failure) return;
      this.counts.failed++;
      this.listener.error(destination.failure.message);
    }
  }

  private attempt(destination: Destination, step: () => void): void {
    try {
      if (!destination.failure) step();
    } catch (error) {
      this.fail(destination, error);
    }
  }

  /** The run goes on: there may be other files, and an input that turns out to need no change needs no write. */
  private fail(destination: Destination, error: unknown): void {
    const isHopeless = destination === this.common && !destination.replaces;
    if (isHopeless || !(error instanceof ConvopackError)) throw error;
    destination.failure = error;
  }
}
