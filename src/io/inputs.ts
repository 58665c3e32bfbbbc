/** From what the user named to the files that will be read. */
import { readdirSync, statSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { ConvopackError } from '../errors.js';

export interface Input {
  /** As findings show it. */
  name: string;
  /** Absent for standard input. */
  path?: string;
  /** The user named this very file, so it must hold a conversation. */
  named: boolean;
  /** Its place under `--out-dir`. */
  relative: string;
}

const STANDARD_INPUT: Input = { name: '<stdin>', named: true, relative: 'stdin.jsonl' };
const LOG_FILE = /\.(jsonl|ndjson|json)(\.gz)?$/i;
const NEVER_LOGS = new Set(['node_modules', '.git']);
const GLOB = /[*?[{]/;

export async function findInputs(names: readonly string[]): Promise<Input[]> {
  const inputs = new Map<string, Input>();
  for (const name of names.length === 0 ? ['-'] : names) {
    for (const input of await expand(name)) if (!inputs.get(input.name)?.named) inputs.set(input.name, input);
  }
  return [...inputs.values()];
}

async function expand(name: string): Promise<Input[]> {
  if (name === '-') return [STANDARD_INPUT];
  const stats = statSync(name, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return found(logsUnder(name), name);
  if (stats) return [{ name, path: name, named: true, relative: basename(name) }];
  if (!GLOB.test(name)) throw new ConvopackError(`${name}: no such file or folder`);
  const { globSync } = await import('tinyglobby');
  const paths = globSync(name, { absolute: name.startsWith('/'), ignore: ['**/node_modules/**'] }).sort();
  if (paths.length === 0) throw new ConvopackError(`${name}: no file matches`);
  return found(paths, name.slice(0, name.lastIndexOf('/', name.search(GLOB)) + 1));
}

function found(paths: string[], base: string): Input[] {
  return paths.map((path) => ({ name: path, path, named: false, relative: relative(base, path) }));
}

/** Links to folders are not followed, so a loop of them cannot trap the search. */
function logsUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return NEVER_LOGS.has(entry.name) ? [] : logsUnder(path);
      return LOG_FILE.test(entry.name) && statSync(path, { throwIfNoEntry: false })?.isFile() ? [path] : [];
    });
}
