import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { convopack } from '../cli.js';
import { log, TRACE_THREADS, threadsIn } from '../scale/logs.js';

const folder = mkdtempSync(join(tmpdir(), 'convopack-binary-'));
const binary = join(folder, process.platform === 'win32' ? 'convopack.exe' : 'convopack');

beforeAll(() => {
  execFileSync(process.execPath, [fileURLToPath(new URL('../../scripts/binary.mjs', import.meta.url)), binary]);
});
afterAll(() => rmSync(folder, { recursive: true }));

/** Alone in its folder, which is all of the PATH. */
function run(args, input, env = {}) {
  expect(readdirSync(folder)).toHaveLength(1);
  const options = { input, cwd: folder, env: { PATH: folder, ...env }, maxBuffer: 1e9 };
  const { status, stdout, stderr } = spawnSync(binary, args, options);
  return { status, stdout: stdout.toString(), stderr: stderr.toString() };
}

it.each([
  [['--version']],
  [['validate']],
  [['stats', '--tokenizer', 'o200k']],
  [['stats', '--tokenizer', 'cl100k']],
  [['repair', '--diff']],
  [['validate', '*.none']],
])('behaves as the package does: %j', (args) => {
  const input = log(8);
  const { status, stdout, stderr } = convopack(args, { input });
  expect(stdout + stderr).not.toBe('');
  expect(run(args, input)).toEqual({ status, stdout, stderr });
});

it('counts tokens in worker threads, with the same output', () => {
  const input = log(2500);
  const { status, stdout, stderr } = run(['pack', '-b', '600', '--jobs', '2'], input, TRACE_THREADS);
  expect([status, threadsIn(stderr)]).toEqual([0, 1]);
  expect(stdout === convopack(['pack', '-b', '600', '--jobs', '1'], { input }).stdout).toBe(true);
});

it('works in a second process under a small heap, and that process adds no warning of Node', () => {
  const env = { NODE_OPTIONS: '--max-old-space-size=40' };
  const input = '{"role":"user","content":"Tide?"}\n{"role":"assistant","content":"Six."}\n'.repeat(10_000);
  const { status, stdout, stderr } = convopack(['validate'], { input });
  const ofFirstProcess = run(['--version'], '', env).stderr;
  const small = run(['validate'], input, env);
  const withoutIds = (text) => text.replace(/node:\d+/g, '');
  expect([small.status, small.stdout, withoutIds(small.stderr)]).toEqual([
    status,
    stdout,
    withoutIds(ofFirstProcess) + stderr,
  ]);
});
