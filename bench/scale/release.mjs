// Builds the last release from the project's own history, so that a benchmark can run it beside today's code.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));

/** Returns the release's commit and its program, or ends the benchmark with a note where the history lacks it. */
export function buildRelease(folder) {
  // Each release is recorded for the compatibility tests, under the name of its commit.
  const recorded = readdirSync(join(PROJECT, 'test/compat/releases'));
  const log = spawnSync('git', ['log', '--no-walk', '-1', '--format=%h', ...recorded, '--'], { cwd: PROJECT });
  if (log.status !== 0) {
    console.log(`skipped: this copy has no git history that holds ${recorded.join(', ')}`);
    process.exit(0);
  }
  const commit = String(log.stdout).trim();
  const cwd = join(folder, commit);
  mkdirSync(cwd);
  const input = execFileSync('git', ['archive', commit], { cwd: PROJECT, maxBuffer: 1e9 });
  execFileSync('tar', ['-x'], { cwd, input });
  symlinkSync(join(PROJECT, 'node_modules'), join(cwd, 'node_modules'));
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd });
  return { commit, bin: join(cwd, 'bin/convopack.js') };
}
