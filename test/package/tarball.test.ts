import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT, read } from '../ci/logs.js';
import { copyOfSources, expectToWork, run } from './support.js';

it('installs from the tarball of npm pack', () => {
  const sources = copyOfSources();
  symlinkSync(join(ROOT, 'node_modules'), join(sources, 'node_modules'));
  run(sources, 'npm', 'pack');
  expectToWork(
    join(
      sources,
      readdirSync(sources).find((name) => name.endsWith('.tgz')),
    ),
  );
}, 300_000);

it('has a lockfile that works with any registry', () => {
  const packages = Object.values(JSON.parse(read(ROOT, 'package-lock.json')).packages);
  expect(packages.filter(({ resolved }) => resolved)).toEqual([]);
});
