import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { broken, isMissing, ROOT, read, sound } from '../ci/logs.js';
import { jsonl, scratch } from '../cli.js';
import { attempt, committed, copyOfSources, run } from './support.js';

it.skipIf(isMissing('pre-commit'))('runs as a pre-commit hook, by the recipe in the docs', () => {
  const hooks = committed(copyOfSources());
  const [recipe] = /repos:.*?(?=```)/s.exec(read(ROOT, 'docs/guides/ci.md'));
  const config = recipe
    .replace(/repo: .*/, `repo: ${hooks}`)
    .replace(/rev: .*/, `rev: "${run(hooks, 'git', 'rev-parse', 'HEAD').trim()}"`);
  const project = committed(
    scratch({ '.pre-commit-config.yaml': config, 'log.jsonl': jsonl([sound()]), 'package.json': '{}' }),
  );
  const env = { PRE_COMMIT_HOME: scratch() };
  const check = () => attempt(project, 'pre-commit', ['run', '--all-files'], env);

  expect(check()).toMatchObject({ status: 0, stdout: expect.stringContaining('Passed') });
  writeFileSync(join(project, 'log.jsonl'), jsonl([sound(), broken()]));
  expect(check()).toMatchObject({ status: 1, stdout: expect.stringContaining('log.jsonl:2  error  dangling-call') });
});
