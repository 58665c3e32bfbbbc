/** Stores the files of `pack --offload`. They hold a conversation's content, so only their owner may read them. */

import { lstatSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { ConvopackError } from '../../util/errors.js';
import { writeFailure } from '../output.js';

/** Returns the folder as notes name it. The path is absolute, because the agent may work in another folder. */
export function offloadPrefix(folder: string): string {
  if (folder === '') throw new ConvopackError('--offload needs the name of a folder, and got an empty one');
  const prefix = join(resolve(folder), sep);
  if (/[\p{Cc}\u2028\u2029]/u.test(prefix))
    throw new ConvopackError('--offload needs a folder whose path fits on one line');
  return prefix;
}

/** Each file appears whole or not at all, and a link that lies in its place is replaced, never followed. */
export function storeOffloaded(files: ReadonlyMap<string, string>): void {
  for (const [path, text] of files) {
    const bytes = Buffer.from(text);
    // The global is loaded when it is first used, where an import would slow the start of every run.
    const temporary = `${path}.${crypto.randomUUID()}.tmp`;
    try {
      if (isStored(path, bytes)) continue;
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      try {
        writeFileSync(temporary, bytes, { mode: 0o600, flag: 'wx', flush: true });
        renameSync(temporary, path);
      } finally {
        rmSync(temporary, { force: true });
      }
    } catch (error) {
      throw writeFailure(path, error, ', so the conversation was not packed');
    }
  }
}

function isStored(path: string, bytes: Buffer): boolean {
  const state = lstatSync(path, { throwIfNoEntry: false });
  const isPrivate = process.platform === 'win32' || ((state?.mode ?? 0) & 0o077) === 0;
  return state?.isFile() === true && isPrivate && state.size === bytes.length && readFileSync(path).equals(bytes);
}
