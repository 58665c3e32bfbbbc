// Runs the property tests on other seeds than the one that CI uses.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { globSync } from 'tinyglobby';

const cwd = fileURLToPath(new URL('../..', import.meta.url));

/** The files of one worker share a loaded library, and all seeds share the compiled sources, which saves much of the time. */
const SHARING = ['--no-isolate', '--experimental.fsModuleCache'];

/** A test file holds properties if it takes the seed, by itself or through the promises' `forAll`. */
const isSeeded = (file) =>
  file.startsWith('test/promises/') || /\b(SEED|forAll)\b/.test(readFileSync(join(cwd, file), 'utf8'));

/** Tries `count` seeds from `first` on, and returns whether all passed. */
export function fuzzProperties(first, count) {
  const files = globSync('test/**/*.test.ts', { cwd }).filter(isSeeded);
  const failed = [];
  for (let seed = first; seed < first + count; seed++) {
    const args = ['node_modules/vitest/vitest.mjs', 'run', ...SHARING, '--reporter=dot', ...files];
    const env = { ...process.env, NO_COLOR: '1', PROMISE_SEED: String(seed) };
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, env, maxBuffer: 1 << 28 });
    console.log(`seed ${seed}: the properties ${status === 0 ? 'hold' : 'FAILED'}`);
    if (status === 0) continue;
    failed.push(seed);
    console.log(`${stdout}${stderr}`);
  }
  for (const seed of failed) console.log(`To repeat a failure: PROMISE_SEED=${seed} npx vitest run FILE`);
  return failed.length === 0;
}
