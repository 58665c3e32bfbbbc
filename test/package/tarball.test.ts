import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT, read } from '../ci/logs.js';
import { copyOfSources, expectToWork, run } from './support.js';

it('installs from the tarball of npm pack', () => {
  const sources = copyOfSources();
  symlinkSync(join(ROOT, 'node_modules'), join(sources, 'node_modules'));
  expectToWork(join(sources, run(sources, 'npm', 'pack').trim()));
}, 300_000);

it('has a lockfile that works with any registry', () => {
  const packages = Object.values(JSON.parse(read(ROOT, 'package-lock.json')).packages);
  expect(packages.filter(({ resolved }) => resolved)).toEqual([]);
});
