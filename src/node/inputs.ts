/** Turns the names that the user gave into the files that will be read. */

import { readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, isAbsolute, join, relative } from 'node:path';
import { ConvopackError } from '../util/errors.js';
import { type FileState, stateOf } from './file-state.js';

export interface Input {
  /** The name that findings show. */
  name: string;
  /** Absent for standard input. */
  path?: string;
  /** The user named this very file, so it must hold a conversation. */
  named: boolean;
  /** The file's path under `--out-dir`. */
  relative: string;
  /** Set for a file that lies in a named folder and is not read, because its ending is not a log's. */
  otherEnding?: boolean;
}

export const isRead = ({ otherEnding }: Input): boolean => !otherEnding;

const STANDARD_INPUT: Input = { name: '<stdin>', named: true, relative: 'stdin.jsonl' };
const LOG_FILE = /\.(jsonl|ndjson|json|parquet)(\.gz|\.zstd?)?$/i;
/** The backups and temporary files that convopack itself leaves beside a log. */
const OWN_FILE = /\.bak$|^\..*\.tmp$/;
const NEVER_LOGS = new Set(['node_modules', '.git']);
const SESSION_NAME = /^\w[\w-]*$/;
const LIKE_AN_ID = /^[\da-f][\da-f-]{3,}$/;
const GLOB = /[*?[{]/;

/** A file that is reached by several paths is read once, under the first name that the user gave it. */
export async function findInputs(names: readonly string[]): Promise<Input[]> {
  const inputs = new Map<string, Input>();
  for (const name of names.length === 0 ? ['-'] : names) {
    for (const input of await expand(name)) {
      const identity = identityOf(input);
      if (!inputs.has(identity) || rankOf(input) > rankOf(inputs.get(identity) ?? input)) inputs.set(identity, input);
    }
  }
  return [...inputs.values()];
}

export const inputAt = (path: string): Input => ({ name: path, path, named: true, relative: basename(path) });

export const stateOfInput = ({ path }: Input): FileState | undefined => stateOf(path ?? 0);

const rankOf = (input: Input): number => Number(input.named) + Number(isRead(input));

function identityOf({ name, path }: Input): string {
  try {
    return path === undefined ? name : realpathSync.native(path);
  } catch {
    // A pipe such as /dev/fd/63 has no real path.
    return name;
  }
}

async function expand(name: string): Promise<Input[]> {
  if (name === '-') return [STANDARD_INPUT];
  const stats = statsOf(name);
  if (stats?.isDirectory()) return found(filesUnder(name), name);
  if (stats) return [inputAt(name)];
  const session = await sessionFileFor(name);
  if (session) return [inputAt(session)];
  if (LIKE_AN_ID.test(name))
    throw new ConvopackError(`${name}: no such file or folder, and no session's id starts with it`);
  if (!GLOB.test(name)) throw new ConvopackError(`${name}: no such file or folder`);
  const pattern = process.platform === 'win32' ? name.replaceAll('\\', '/') : name;
  return found(await matchesOf(pattern), pattern.slice(0, pattern.lastIndexOf('/', pattern.search(GLOB)) + 1));
}

/** The file of the agent's session that a name stands for. Call it only for a name that no file has. */
export async function sessionFileFor(name: string): Promise<string | undefined> {
  return SESSION_NAME.test(name) ? (await import('./agents/logs.js')).sessionNamed(name) : undefined;
}

async function matchesOf(pattern: string): Promise<Found[]> {
  const { globSync } = await import('tinyglobby');
  const options = { absolute: isAbsolute(pattern), onlyFiles: false, expandDirectories: false };
  const paths = globSync(pattern, { ...options, ignore: ['**/node_modules/**'] }).sort();
  if (paths.length === 0) throw new ConvopackError(`${pattern}: no file matches`);
  return paths.flatMap((path) => (path.endsWith('/') ? filesUnder(path) : { path }));
}

type Found = { path: string; otherEnding?: boolean };

function found(files: Found[], base: string): Input[] {
  return files.map((file) => ({ ...file, name: file.path, named: false, relative: relative(base, file.path) }));
}

/** Links to folders are not followed, so a loop of them cannot trap the search. */
function filesUnder(folder: string): Found[] {
  return readdirSync(folder, { withFileTypes: true })
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory() ? NEVER_LOGS.has(entry.name) : OWN_FILE.test(entry.name)) return [];
      const otherEnding = !entry.isDirectory() && !LOG_FILE.test(entry.name);
      if (!otherEnding && entry.name.includes('\ufffd') && !statsOf(path)) {
        throw new ConvopackError(`${path}: the name is not UTF-8, so it cannot be opened: rename it`);
      }
      if (entry.isDirectory()) return filesUnder(path);
      return entry.isFile() || statsOf(path)?.isFile() ? [{ path, otherEnding }] : [];
    });
}

/** Returns `undefined` where the path leads to nothing. */
function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EACCES') throw error;
    return undefined;
  }
}
