/** Runs the manual's examples, and follows its links. Blocks marked `bash` or `ts` need the reader's own files. */
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { BIN, scratch } from './cli.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const DOCS = readdirSync(join(ROOT, 'docs'), { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => join('docs', name));
const PAGES = ['README.md', ...DOCS];

const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const fenced = (language) => new RegExp(`(?<=^\`\`\`${language}\n).*?(?=^\`\`\`)`, 'gms');
const blocksIn = (page, language) => read(page).match(fenced(language)) ?? [];
// The benchmarks write the page of figures, and its commands run them.
const pagesWith = (language) =>
  PAGES.filter((page) => page !== join('docs', 'figures.md') && blocksIn(page, language).length > 0);

/** A shell in a folder that is like a clone, where an example may write files. */
function shell() {
  const cwd = scratch();
  cpSync(join(ROOT, 'fixtures'), join(cwd, 'fixtures'), { recursive: true });
  symlinkSync(dirname(BIN), join(cwd, 'bin'));
  const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: cwd };
  return (command) => {
    const script = `exec 2>&1; set -o pipefail; convopack() { node '${BIN}' "$@"; }; ${command}`;
    return spawnSync('bash', ['-c', script], { cwd, env, encoding: 'utf8' });
  };
}

describe('the examples', { timeout: 60_000 }, () => {
  it.each(pagesWith('sh'))('in %s run, and fail only where they say so', (page) => {
    const run = shell();
    // This run is itself what the install and the test command lead to.
    const commands = blocksIn(page, 'sh')
      .flatMap((block) => block.trim().split('\n'))
      .map((line) => line.replace('npm ci && ', ''))
      .filter((line) => line !== 'npm test');
    for (const command of commands) {
      const { status, stdout } = run(command);
      expect(status, `${command}\n${stdout}`).toBe(command.includes('exits 1') ? 1 : 0);
      expect(stdout, command).not.toBe('');
    }
  });

  it.each(pagesWith('console'))('in %s show real output: if not, run this test with -u', async (page) => {
    const run = shell();
    const replay = (block) =>
      block
        .match(/(?<=^\$ ).*/gm)
        .map((command) => `$ ${command}\n${run(command).stdout}`)
        .join('');
    await expect(read(page).replace(fenced('console'), replay)).toMatchFileSnapshot(join(ROOT, page));
  });

  it.each(pagesWith('js'))('in %s print what their comments say', (page) => {
    for (const code of blocksIn(page, 'js')) {
      const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module'], {
        input: code,
        cwd: ROOT,
        encoding: 'utf8',
        env: {},
      });
      const expected = [...code.matchAll(/console\.log\(.*\/\/ (.*)/g)].map(([, printed]) => printed);
      expect(stdout.trim().split('\n'), stderr).toEqual(expected);
    }
  });
});

describe('the links', () => {
  const proseOf = (page) => read(page).replace(/^(`{3,}).*?^\1$/gms, '');

  /** The anchors that GitHub gives a page's headings. */
  const anchorsOf = (page) =>
    proseOf(page)
      .match(/(?<=^#+ ).*/gm)
      .map((heading) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );

  const linksIn = (page) =>
    Array.from(proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g), ([, path, anchor]) => ({
      page,
      file: path ? join(dirname(page), path) : page,
      anchor,
    }));

  it('each lead to a file, and to a heading in it', () => {
    const resolves = ({ file, anchor }) =>
      existsSync(join(ROOT, file)) && (!anchor || anchorsOf(file).includes(anchor));
    expect(PAGES.flatMap(linksIn).filter((link) => !resolves(link))).toEqual([]);
  });

  it('lead from the README to every page', () => {
    expect(linksIn('README.md').map(({ file }) => file)).toEqual(expect.arrayContaining(DOCS));
  });
});
