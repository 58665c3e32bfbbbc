/** Where the output of a command that rewrites goes, and the guards that keep an input from being lost. */
import { join } from 'node:path';
import { ConvopackError } from '../errors.js';
import { type Decoded, encode } from '../io/bytes.js';
import type { Input } from '../io/inputs.js';
import { fileOutput, isSameFile, type Output, type Stamp, stampOf, standardOutput } from '../io/output.js';
import type { RewriteSettings } from './jobs/rewrite.js';

type Spelling = Pick<Decoded, 'encoding' | 'compressed'>;
const BOM = Buffer.from('\ufeff');

/** One output, opened when there is first something to write. Each input that it receives starts on a new line. */
export class Destination {
  private output?: Output;
  private midLine = false;
  private lastInput?: Input;

  constructor(
    /** Absent for standard output. */
    readonly path: string | undefined,
    /** The input that it replaces, as that was before it was read. */
    readonly replaces: Stamp | undefined,
    private readonly shared: boolean,
  ) {}

  async write(data: Uint8Array, input: Input, { encoding, compressed }: Spelling): Promise<void> {
    const { path, replaces } = this;
    this.output ??=
      path === undefined ? standardOutput : await fileOutput(path, { replaces, compress: replaces && compressed });
    if (data.length === 0) return;
    let bytes = data;
    if (this.lastInput && this.lastInput !== input) {
      if (this.midLine) this.output.write('\n');
      if (BOM.equals(bytes.subarray(0, BOM.length))) bytes = bytes.subarray(BOM.length);
    }
    this.output.write(this.shared ? bytes : encode(bytes, encoding));
    this.midLine = bytes.at(-1) !== 0x0a;
    this.lastInput = input;
  }

  commit(): string | undefined {
    return this.output?.commit();
  }

  abandon(): void {
    this.output?.abandon();
  }
}

export class Destinations {
  /** The one output of all the inputs, unless each has its own. */
  readonly common: Destination | undefined;
  /** Whether any input is replaced by its own output. */
  readonly inPlace: boolean;
  private readonly stamps: (Stamp | undefined)[];

  constructor(
    inputs: readonly Input[],
    private readonly settings: RewriteSettings,
  ) {
    const { output, outDir, write, report, rejects } = settings;
    this.stamps = inputs.map(({ path }) => stampOf(path ?? '/dev/stdin'));
    if (write && inputs.some(({ path }) => path === undefined)) {
      throw new ConvopackError('--write replaces files, and standard input is not one: name the file, or use -o');
    }
    const written = [output, report, rejects].filter((path) => path !== undefined);
    if (new Set(written.map((path) => join(path))).size < written.length) {
      throw new ConvopackError('-o, --report and --rejects must name different files');
    }
    for (const path of [report, rejects]) {
      if (this.inputAt(path))
        throw new ConvopackError(`${path} is an input: give --report and --rejects files of their own`);
    }
    if (outDir !== undefined && new Set(inputs.map(({ relative }) => relative)).size < inputs.length) {
      throw new ConvopackError(
        'two inputs have the same name, and would share a file in --out-dir: name their common folder instead',
      );
    }
    const path = output === '-' ? undefined : output;
    this.common =
      write || outDir !== undefined ? undefined : new Destination(path, this.inputAt(path), inputs.length > 1);
    this.inPlace = this.common ? this.common.replaces !== undefined : inputs.some((input) => this.for(input).replaces);
  }

  for(input: Input): Destination {
    if (this.common) return this.common;
    const { outDir } = this.settings;
    const path = outDir === undefined ? (input.path as string) : join(outDir, input.relative);
    const stamp = stampOf(path);
    return new Destination(path, isSameFile(stamp, stampOf(input.path ?? '')) ? stamp : undefined, false);
  }

  private inputAt(path: string | undefined): Stamp | undefined {
    const stamp = path === undefined ? undefined : stampOf(path);
    return stamp?.isFile() && this.stamps.some((input) => isSameFile(input, stamp)) ? stamp : undefined;
  }
}
