import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { BIN } from './cli.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const blocksIn = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, code]) => code);

describe("the README's commands", () => {
  // This run is itself what the install and the test command lead to.
  const commands = blocksIn('README.md', 'sh')
    .flatMap((block) => block.trim().split('\n'))
    .map((line) => line.replace('npm ci && ', ''))
    .filter((line) => line !== 'npm test');

  it.each(commands)('%s', (command) => {
    const script = `set -o pipefail; convopack() { node '${BIN}' "$@"; }; ${command}`;
    const { status, stdout, stderr } = spawnSync('bash', ['-c', script], { cwd: ROOT, encoding: 'utf8' });
    expect(status, stderr).toBe(command.includes('exits 1') ? 1 : 0);
    expect(stdout + stderr).not.toBe('');
  });
});

it.each(['README.md', 'docs/library.md'])('the code in %s prints what its comments say', (page) => {
  const [code] = blocksIn(page, 'js');
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module'], {
    input: code,
    cwd: ROOT,
    encoding: 'utf8',
    env: {},
  });
  const expected = [...code.matchAll(/console\.log\(.*\/\/ (.*)/g)].map(([, printed]) => printed);
  expect(stdout.trim().split('\n'), stderr).toEqual(expected);
});

it('every link between pages leads to a file, and the README leads to every page', () => {
  const pages = readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`);
  const linksIn = (page) =>
    [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => join(dirname(page), target));
  const links = ['README.md', ...pages.filter((page) => page.endsWith('.md'))].flatMap(linksIn);
  expect(links.filter((link) => !existsSync(join(ROOT, link)))).toEqual([]);
  expect(linksIn('README.md')).toEqual(expect.arrayContaining(pages));
});
