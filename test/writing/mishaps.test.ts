import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { BIN, convopack, scratch } from '../cli.js';
import { BROKEN, BROKEN_LINE, heldRepair, LARGE, listing, read, SOUND, STUB, shell } from './logs.js';

const SLOW = { timeout: 60_000 };

describe('during a run', SLOW, () => {
  test('an append means no write, and the other files are still repaired', async () => {
    const cwd = scratch({ 'a.jsonl': LARGE, 'b.jsonl': BROKEN });
    const { finish } = await heldRepair(cwd, 'a.jsonl', 'b.jsonl');
    fs.appendFileSync(join(cwd, 'a.jsonl'), BROKEN_LINE);
    const { status, stderr } = await finish();
    expect(status).toBe(2);
    expect(stderr).toContain('a.jsonl changed after it was read, so it was not written: close the program');
    expect(read(cwd, 'a.jsonl') === LARGE + BROKEN_LINE).toBe(true);
    expect(listing(cwd)).toEqual(['a.jsonl', 'b.jsonl', 'b.jsonl.bak']);
  });

  test('a file that is put in its place is not overwritten', async () => {
    const cwd = scratch({ 'a.jsonl': LARGE, other: SOUND });
    const { finish } = await heldRepair(cwd, 'a.jsonl');
    fs.renameSync(join(cwd, 'other'), join(cwd, 'a.jsonl'));
    expect((await finish()).status).toBe(2);
    expect(read(cwd, 'a.jsonl')).toBe(SOUND);
  });

  test('kill -9 leaves the original whole, and a second run succeeds', async () => {
    const cwd = scratch({ 'a.jsonl': LARGE });
    const { child, finish } = await heldRepair(cwd, 'a.jsonl');
    child.kill('SIGKILL');
    await finish();
    expect(read(cwd, 'a.jsonl') === LARGE).toBe(true);
    expect(listing(cwd)).toEqual([expect.stringMatching(/^\.a\.jsonl\..*\.tmp$/), 'a.jsonl']);
    expect(convopack(['repair', '-w', '.'], { cwd }).stderr).toContain('in 1 file: 500 changed');
  });

  test.each([
    ['SIGINT', 130],
    ['SIGTERM', 143],
  ])('%s leaves nothing behind', async (signal, status) => {
    const cwd = scratch({ 'a.jsonl': LARGE });
    const { child, finish } = await heldRepair(cwd, 'a.jsonl', '--report', 'report.ndjson');
    child.kill(signal);
    expect((await finish()).status).toBe(status);
    expect(listing(cwd)).toEqual(['a.jsonl']);
    expect(read(cwd, 'a.jsonl') === LARGE).toBe(true);
  });
});

/** Runs an in-place repair with one function of `node:fs` wrapped, to reach moments that no timing could. */
function repairWith(cwd, patch) {
  const preload = join(
    scratch({ 'patch.cjs': `const fs = require('fs'); const real = { ...fs }; ${patch}` }),
    'patch.cjs',
  );
  return spawnSync(process.execPath, ['-r', preload, BIN, 'repair', '-w', 'a.jsonl'], {
    cwd,
    encoding: 'utf8',
    timeout: 30_000,
    killSignal: 'SIGKILL',
  });
}

describe('at the moment of replacing', () => {
  const DIE = "process.kill(process.pid, 'SIGKILL')";
  const NO_LINKS = "fs.linkSync = () => { throw Object.assign(new Error(), { code: 'EPERM' }); };";

  test('an append just before the rename is kept, and the rename undone', () => {
    const cwd = scratch({ 'a.jsonl': BROKEN });
    const { status } = repairWith(
      cwd,
      "fs.renameSync = (from, to) => { if (from.endsWith('.tmp')) real.appendFileSync(to, 'late'); real.renameSync(from, to); }",
    );
    expect(status).toBe(2);
    expect(read(cwd, 'a.jsonl')).toBe(`${BROKEN}late`);
    expect(listing(cwd)).toEqual(['a.jsonl']);
  });

  test('kill -9 between the backup and the rename leaves both whole', () => {
    const cwd = scratch({ 'a.jsonl': BROKEN });
    expect(repairWith(cwd, `fs.renameSync = () => ${DIE}`).signal).toBe('SIGKILL');
    expect([read(cwd, 'a.jsonl'), read(cwd, 'a.jsonl.bak')]).toEqual([BROKEN, BROKEN]);
  });

  test('on a file system without links, the backup is a copy', () => {
    const cwd = scratch({ 'a.jsonl': BROKEN });
    expect(repairWith(cwd, NO_LINKS).status).toBe(0);
    expect(read(cwd, 'a.jsonl.bak')).toBe(BROKEN);
    expect(listing(cwd)).toEqual(['a.jsonl', 'a.jsonl.bak']);
  });

  test('a copy that is cut short never gets the name of a backup', () => {
    const cwd = scratch({ 'a.jsonl': BROKEN });
    const patch = `${NO_LINKS} fs.copyFileSync = (_, to) => { real.writeFileSync(to, 'half'); ${DIE}; }`;
    expect(repairWith(cwd, patch).signal).toBe('SIGKILL');
    expect(listing(cwd).filter((name) => !name.endsWith('.tmp'))).toEqual(['a.jsonl']);
    expect(read(cwd, 'a.jsonl')).toBe(BROKEN);
  });
});

describe('without room', () => {
  const log = BROKEN_LINE.repeat(200);

  test.each(['-w', '-o a.jsonl', '-o old.jsonl'])('%s leaves every file as it was', (flags) => {
    const cwd = scratch({ 'a.jsonl': log, 'old.jsonl': 'old' });
    const { status, stderr } = shell(`ulimit -f 16; convopack repair a.jsonl ${flags}`, cwd);
    expect(status).toBe(2);
    expect(stderr).toMatch(/^convopack: cannot write \w+\.jsonl: file too large\. It was left as it was\n/);
    expect(listing(cwd).map((name) => read(cwd, name))).toEqual([log, 'old']);
  });

  test.skipIf(!fs.existsSync('/dev/full')).each([
    ['> /dev/full', 'standard output'],
    ['-o /dev/full', '/dev/full'],
  ])('%s is an error that names the output', (flags, name) => {
    expect(shell(`convopack repair a.jsonl ${flags}`, scratch({ 'a.jsonl': log }))).toMatchObject({
      status: 2,
      stderr: `convopack: cannot write ${name}: no space left on device\n`,
    });
  });
});

describe('in a read-only folder', () => {
  /** Root may write anywhere, so the CLI gives that up, once it is loaded. */
  function repairAsUser(log) {
    const cwd = scratch({ 'a.jsonl': log });
    fs.chmodSync(join(cwd, 'a.jsonl'), 0o666);
    fs.chmodSync(cwd, 0o555);
    const run = repairWith(
      cwd,
      `fs.statSync = (path, ...rest) => {
        if (path === 'a.jsonl' && process.getuid() === 0) process.setuid(65534);
        return real.statSync(path, ...rest);
      }`,
    );
    fs.chmodSync(cwd, 0o755);
    expect(listing(cwd).map((name) => read(cwd, name))).toEqual([log]);
    return run;
  }

  test('the original stays whole, and the message says why', () => {
    const { status, stderr } = repairAsUser(BROKEN);
    expect(status).toBe(2);
    expect(stderr).toContain('cannot write a.jsonl: permission denied. It was left as it was');
  });

  test('a file that needs nothing is no error', () => {
    expect(repairAsUser(SOUND).status).toBe(0);
  });
});

test('an input that breaks off is not replaced by the part that could be read', SLOW, () => {
  const cut = gzipSync(LARGE).subarray(0, -500);
  const cwd = scratch({ 'a.jsonl.gz': cut });
  expect(convopack(['repair', '-w', 'a.jsonl.gz'], { cwd }).status).toBe(2);
  expect(listing(cwd)).toEqual(['a.jsonl.gz']);
  expect(fs.readFileSync(join(cwd, 'a.jsonl.gz'))).toEqual(cut);
});

describe('through a pipe', SLOW, () => {
  test('a slow reader gets every byte', () => {
    const cwd = scratch({ 'a.jsonl': LARGE });
    const line = 'convopack repair a.jsonl | (sleep 0.5; cat > piped) && convopack repair a.jsonl -o direct';
    expect(shell(`${line} && cmp piped direct`, cwd).status).toBe(0);
    expect(read(cwd, 'piped').split(STUB)).toHaveLength(501);
  });

  test('a reader that leaves ends the run quietly', () => {
    const run = shell('set -o pipefail; convopack repair a.jsonl | head -c 5', scratch({ 'a.jsonl': LARGE }));
    expect(run).toMatchObject({ status: 0, stdout: '{"mes', stderr: '' });
  });

  test('a reader of the diff that leaves does not stop the write', () => {
    const cwd = scratch({ 'a.jsonl': BROKEN_LINE.repeat(400) });
    shell('convopack repair -w --diff a.jsonl | head -1', cwd);
    expect(read(cwd, 'a.jsonl').split(STUB)).toHaveLength(401);
  });
});

test('a run whose report is cut off by its reader does not pass for one that wrote its files', () => {
  const torn = {
    messages: [
      { role: 'user', content: 'Go.' },
      { role: 'tool', tool_call_id: 'c1', content: 'Done.' },
    ],
  };
  const cwd = scratch({ 'a.jsonl': `${JSON.stringify(torn)}\n`.repeat(3000) });
  const run = shell('set -o pipefail; convopack repair -w --report /dev/stdout a.jsonl | head -c 1', cwd);
  expect(run.status).toBe(2);
  expect(String(run.stderr)).toContain('not every file was written');
});
