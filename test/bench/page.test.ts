import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratch } from '../cli.js';

const reporting = (title, value) =>
  `await report({ title: '${title}', timed: false, blocks: [[{ Work: 'all', Count: ${value} }]] });`;

/** Returns a function that runs some code as a benchmark, under a copy of the runner with an empty page. */
function runner() {
  const root = scratch();
  for (const name of ['run.mjs', 'figures'])
    cpSync(new URL(`../../bench/${name}`, import.meta.url), join(root, 'bench', name), { recursive: true });
  mkdirSync(join(root, 'docs'));
  writeFileSync(join(root, 'docs/figures.md'), '');
  return (name, code, env = {}) => {
    writeFileSync(join(root, `bench/${name}.bench.mjs`), `import { report } from './figures/report.mjs';\n${code}`);
    const { status } = spawnSync(process.execPath, ['bench/run.mjs', name], { cwd: root, env });
    return { status, page: readFileSync(join(root, 'docs/figures.md'), 'utf8') };
  };
}

it('a benchmark replaces its own section of the figures, and leaves the others', () => {
  const run = runner();
  run('one', reporting('One', 1111));
  const before = run('two', reporting('Two', 2222)).page;
  expect(before).toMatch(/## One\n.*1,111.*bench -- one.*## Two\n.*2,222.*bench -- two/s);
  expect(run('one', reporting('One', 3333)).page).toBe(before.replace('1,111', '3,333'));
});

it.each([
  ['fails after its report', `${reporting('One', 1)} process.exit(1);`, {}, 1],
  ['measures no number', reporting('One', '0 / 0'), {}, 1],
  ['is skipped', '', {}, 0],
  ['is cut down', reporting('One', 1), { BENCH_MB: '1' }, 0],
])('a benchmark that %s writes nothing', (_, code, env, status) => {
  expect(runner()('one', code, env)).toEqual({ status, page: '' });
});
