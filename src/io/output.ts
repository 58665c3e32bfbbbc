/** Where bytes go: a descriptor, or a file that appears whole or not at all. */
import {
  type BigIntStats,
  closeSync,
  constants,
  copyFileSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ConvopackError } from '../errors.js';
import { lazy } from '../lists.js';

export interface Output {
  write(data: Uint8Array | string): void;
  /** Makes it final. Returns the backup's path, if one was made. */
  commit(): string | undefined;
  /** Leaves the destination as it was. */
  abandon(): void;
}

/** The reader of a pipe has gone. The run ends quietly. */
export class PipeClosed extends Error {}

const PAUSE = new Int32Array(new SharedArrayBuffer(4));

/** Blocks until all is written, so a slow reader holds the run back and nothing piles up in memory. */
export function writeAll(descriptor: number, data: Uint8Array | string): void {
  const bytes = typeof data === 'string' ? Buffer.from(data) : data;
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'EPIPE' || code === 'ECONNRESET') throw new PipeClosed();
      if (code !== 'EAGAIN') throw error;
      Atomics.wait(PAUSE, 0, 0, 1);
    }
  }
}

export const standardOutput: Output = { write: (data) => writeAll(1, data), commit: () => undefined, abandon() {} };

/** What a file was when it was read. */
export type Stamp = BigIntStats;
export const stampOf = (path: string): Stamp | undefined => statSync(path, { bigint: true, throwIfNoEntry: false });
export const isSameFile = (a: Stamp | undefined, b: Stamp | undefined): boolean =>
  !!a && !!b && a.dev === b.dev && a.ino === b.ino;

/** With `replaces`, the file is an input: it is backed up, and left alone if it has changed since that stamp. */
export async function fileOutput(
  path: string,
  { replaces, compress }: { replaces?: Stamp; compress?: boolean } = {},
): Promise<Output> {
  const output = stampOf(path)?.isFile() === false ? deviceOutput(path) : new SafeFile(path, replaces);
  if (!(compress ?? path.endsWith('.gz'))) return output;
  const { gzipSync } = await import('node:zlib');
  // Gzip members that follow one another are one file.
  return {
    write: (data) => output.write(gzipSync(data)),
    commit: () => output.commit(),
    abandon: () => output.abandon(),
  };
}

function deviceOutput(path: string): Output {
  const descriptor = openSync(path, 'w');
  return {
    write: (data) => writeAll(descriptor, data),
    commit: () => void closeSync(descriptor),
    abandon: () => closeSync(descriptor),
  };
}

const unfinished = new Set<SafeFile>();

/** However the process ends, short of being killed outright, it leaves no temporary file. */
const cleanUpOnExit = lazy(() => {
  process.on('exit', () => {
    for (const file of unfinished) file.abandon();
  });
  for (const [signal, number] of Object.entries({ SIGHUP: 1, SIGINT: 2, SIGTERM: 15 })) {
    process.on(signal, () => process.exit(128 + number));
  }
});

class SafeFile implements Output {
  private readonly target: string;
  private readonly temporary: string;
  private readonly descriptor: number;

  constructor(
    private readonly name: string,
    private readonly replaces: Stamp | undefined,
  ) {
    const existing = stampOf(name);
    // A link keeps pointing at the file, which is what gets replaced.
    this.target = existing ? realpathSync(name) : name;
    const folder = dirname(this.target);
    this.temporary = join(folder, `.${basename(this.target).slice(0, 64)}.${process.pid}-${Date.now()}.tmp`);
    this.descriptor = this.attempt(() => {
      mkdirSync(folder, { recursive: true });
      return openSync(this.temporary, 'wx', existing ? 0o600 : 0o666);
    });
    unfinished.add(this);
    cleanUpOnExit();
    if (existing) inherit(this.descriptor, existing);
  }

  write(data: Uint8Array | string): void {
    this.attempt(() => writeAll(this.descriptor, data));
  }

  commit(): string | undefined {
    return this.attempt(() => {
      fsyncSync(this.descriptor);
      const backup = this.replaces && backUp(this.target);
      if (this.hasChanged()) {
        if (backup) rmSync(backup);
        throw new ConvopackError(
          `${this.name} changed while it was being read, so nothing was written: close the program that has it open, and run this again`,
        );
      }
      renameSync(this.temporary, this.target);
      this.abandon();
      return backup;
    });
  }

  abandon(): void {
    if (!unfinished.delete(this)) return;
    closeSync(this.descriptor);
    rmSync(this.temporary, { force: true });
  }

  private hasChanged(): boolean {
    const { replaces: then } = this;
    const now = stampOf(this.target);
    return then !== undefined && !(isSameFile(then, now) && then.size === now?.size && then.mtimeNs === now.mtimeNs);
  }

  private attempt<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      this.abandon();
      const cause = systemCauseOf(error);
      throw cause ? new ConvopackError(`cannot write ${this.name}: ${cause}. It was left as it was`) : error;
    }
  }
}

function inherit(descriptor: number, { mode, uid, gid }: Stamp): void {
  try {
    fchownSync(descriptor, Number(uid), Number(gid));
  } catch {
    // Only root may give a file away.
  }
  fchmodSync(descriptor, Number(mode) & 0o7777);
}

/** Never over an older backup. */
function backUp(path: string): string {
  for (let count = 0; ; count++) {
    const backup = count === 0 ? `${path}.bak` : `${path}.${count}.bak`;
    try {
      copyFileSync(path, backup, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
      return backup;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
}

/** The operating system's words for an error, without its code and call. */
export function systemCauseOf(error: unknown): string | undefined {
  const { syscall, message } = error as NodeJS.ErrnoException;
  return syscall === undefined ? undefined : (/^\w+: (.*?), \w+/.exec(message)?.[1] ?? message);
}
