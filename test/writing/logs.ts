import { spawn, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BIN, jsonl } from '../cli.js';

const call = { id: 't1', type: 'function', function: { name: 'tides', arguments: '{"port":"Brest"}' } };
const opening = [
  { role: 'user', content: 'High tide at Brest?' },
  { role: 'assistant', content: null, tool_calls: [call] },
];
const closing = { role: 'user', content: 'Et à Cork?' };
const broken = [...opening, closing];
const sound = [...opening, { role: 'tool', tool_call_id: 't1', content: '06:10' }, closing];

/** With a message per line. */
export const BROKEN = jsonl(broken);
export const SOUND = jsonl(sound);
/** With a conversation per line. */
export const BROKEN_LINE = jsonl([{ messages: broken }]);
export const SOUND_LINE = jsonl([{ messages: sound }]);
export const TORN_LINE = '{"messages":[{"role":"user","content":"cut he\n';
export const STUB = 'no result was recorded';

/** Some 2.5 MB, which is read in several pieces. */
export const LARGE = BROKEN_LINE.replace('High tide', 'tide '.repeat(1000)).repeat(500);

export const read = (folder, name) => readFileSync(join(folder, name), 'utf8');
export const listing = (folder) => readdirSync(folder).sort();

/** Runs a shell line in which `convopack` is the built CLI. */
export function shell(line, cwd, options = {}) {
  const script = `convopack() { "${process.execPath}" "${BIN}" "$@"; }; ${line}`;
  return spawnSync('bash', ['-c', script], { cwd, encoding: 'utf8', maxBuffer: 1 << 30, ...options });
}

/**
 * Starts an in-place repair and holds it in mid-run: it writes its diff to a pipe that no one reads until `finish`.
 */
export async function heldRepair(cwd, ...args) {
  const child = spawn(process.execPath, [BIN, 'repair', '--write', '--diff', ...args], { cwd });
  let stderr = '';
  child.stderr.on('data', (data) => {
    stderr += data;
  });
  const ended = new Promise((resolve) => child.on('close', (status) => resolve({ status, stderr })));
  await new Promise((resolve) => child.stdout.once('readable', resolve));
  const finish = () => {
    child.stdout.resume();
    return ended;
  };
  return { child, finish };
}
