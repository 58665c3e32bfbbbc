/** Writing to an open descriptor, and the words for what can go wrong. */
import { writeSync } from 'node:fs';
import { ConvopackError } from '../util/errors.js';

export interface Output {
  write(data: Uint8Array | string): void;
  /** Says that nothing more will be written, so that an output can wait for its commit without a descriptor. */
  finish(): void;
  /** Makes the output final. Returns the backup's path, if one was made. */
  commit(): string | undefined;
  /** Leaves the destination as it was. */
  abandon(): void;
}

/** The reader of a pipe has gone. The run ends quietly. */
export class PipeClosed extends Error {
  constructor(readonly exitCode = 0) {
    super();
  }
}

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

/** The operating system's words for an error, without its code and call. */
export function systemCauseOf(error: unknown): string | undefined {
  const { syscall, message } = error as NodeJS.ErrnoException;
  return syscall === undefined ? undefined : (/^\w+: (.*?), \w+/.exec(message)?.[1] ?? message);
}

/** An error of the system's becomes one that names the output. Any other stays as it is. */
export function writeFailure(name: string, error: unknown, consequence = ''): unknown {
  const cause = systemCauseOf(error);
  return cause ? new ConvopackError(`cannot write ${name}: ${cause}${consequence}`) : error;
}

export function descriptorOutput(descriptor: number, name: string, close = (): void => {}): Output {
  return {
    write(data) {
      try {
        writeAll(descriptor, data);
      } catch (error) {
        throw writeFailure(name, error);
      }
    },
    finish: close,
    commit: () => void close(),
    abandon: close,
  };
}

export const standardOutput = descriptorOutput(1, 'standard output');
