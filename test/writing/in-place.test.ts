import * as fs from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { convopack, scratch } from '../cli.js';
import { BROKEN, BROKEN_LINE, listing, read, SOUND, SOUND_LINE, STUB, shell, TORN_LINE } from './logs.js';

const repair = (cwd, ...args) => convopack(['repair', ...args], { cwd });
const modeOf = (cwd, name) => fs.statSync(join(cwd, name)).mode & 0o777;

describe.each([[['--write']], [['-o', 'log.jsonl']], [['-o', './sub/../log.jsonl']], [['--out-dir', '.']]])(
  'with %j',
  (flags) => {
    test('the input is replaced, and its backup has the original bytes', () => {
      const cwd = scratch({ 'log.jsonl': BROKEN });
      fs.mkdirSync(join(cwd, 'sub'));
      const { status, stdout, stderr } = repair(cwd, 'log.jsonl', ...flags);
      expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
      expect(stderr).toContain('log.jsonl.bak');
      expect(read(cwd, 'log.jsonl')).toContain(STUB);
      expect(read(cwd, 'log.jsonl.bak')).toBe(BROKEN);
      expect(listing(cwd)).toEqual(['log.jsonl', 'log.jsonl.bak', 'sub']);
    });

    test('an input that needs nothing is not touched', () => {
      const cwd = scratch({ 'log.jsonl': SOUND });
      fs.mkdirSync(join(cwd, 'sub'));
      const { ino, mtimeMs } = fs.statSync(join(cwd, 'log.jsonl'));
      expect(repair(cwd, 'log.jsonl', ...flags).status).toBe(0);
      expect(fs.statSync(join(cwd, 'log.jsonl'))).toMatchObject({ ino, mtimeMs });
      expect(listing(cwd)).toEqual(['log.jsonl', 'sub']);
    });
  },
);

test('-o may name the file that standard input comes from', () => {
  const cwd = scratch({ 'log.jsonl': BROKEN });
  expect(shell('convopack repair -o log.jsonl < log.jsonl', cwd).status).toBe(0);
  expect(read(cwd, 'log.jsonl.bak')).toBe(BROKEN);
});

test('a backup never takes the name of an older one, or of a link that leads nowhere', () => {
  const cwd = scratch({ 'log.jsonl': BROKEN, 'log.jsonl.bak': 'older' });
  fs.symlinkSync('nowhere', join(cwd, 'log.jsonl.1.bak'));
  repair(cwd, '-w', 'log.jsonl');
  expect(read(cwd, 'log.jsonl.bak')).toBe('older');
  expect(read(cwd, 'log.jsonl.2.bak')).toBe(BROKEN);
  expect(listing(cwd)).not.toContain('nowhere');
});

test('what a client appends later through its open descriptor ends up in the backup', () => {
  const cwd = scratch({ 'log.jsonl': BROKEN });
  const descriptor = fs.openSync(join(cwd, 'log.jsonl'), 'a');
  repair(cwd, '-w', 'log.jsonl');
  fs.writeSync(descriptor, 'later\n');
  fs.closeSync(descriptor);
  expect(read(cwd, 'log.jsonl.bak')).toBe(`${BROKEN}later\n`);
});

test.each([0o600, 0o640, 0o444, 0o775])('mode %d survives, on the file and its backup', (mode) => {
  const cwd = scratch({ 'log.jsonl': BROKEN });
  fs.chmodSync(join(cwd, 'log.jsonl'), mode);
  expect(shell('umask 077; convopack repair -w log.jsonl', cwd).status).toBe(0);
  expect([modeOf(cwd, 'log.jsonl'), modeOf(cwd, 'log.jsonl.bak')]).toEqual([mode, mode]);
});

test.skipIf(process.getuid?.() !== 0)('the owner survives a run by root', () => {
  const cwd = scratch({ 'log.jsonl': BROKEN });
  fs.chownSync(join(cwd, 'log.jsonl'), 1234, 5678);
  repair(cwd, '-w', 'log.jsonl');
  for (const name of listing(cwd)) expect(fs.statSync(join(cwd, name))).toMatchObject({ uid: 1234, gid: 5678 });
});

test('what is made from a private log is private', () => {
  const cwd = scratch({ 'log.jsonl': BROKEN_LINE + TORN_LINE });
  fs.chmodSync(join(cwd, 'log.jsonl'), 0o600);
  shell('umask 022; convopack repair log.jsonl -o out.jsonl --rejects rejects.txt', cwd);
  expect([modeOf(cwd, 'out.jsonl'), modeOf(cwd, 'rejects.txt')]).toEqual([0o600, 0o600]);
});

test('a link stays a link, and its file is replaced once even if both are inputs', () => {
  const cwd = scratch({ 'real.jsonl': BROKEN });
  fs.symlinkSync('real.jsonl', join(cwd, 'link.jsonl'));
  expect(repair(cwd, '-w', '.').status).toBe(0);
  expect(fs.readlinkSync(join(cwd, 'link.jsonl'))).toBe('real.jsonl');
  expect(read(cwd, 'real.jsonl')).toContain(STUB);
  expect(listing(cwd)).toEqual(['link.jsonl', 'real.jsonl', 'real.jsonl.bak']);
});

test('-o follows a link to a file that does not exist yet', () => {
  const cwd = scratch({ 'log.jsonl': SOUND });
  fs.symlinkSync('new.jsonl', join(cwd, 'link'));
  repair(cwd, 'log.jsonl', '-o', 'link');
  expect(fs.lstatSync(join(cwd, 'link')).isSymbolicLink()).toBe(true);
  expect(read(cwd, 'new.jsonl')).toBe(SOUND);
});

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
test.each([
  ['gzip', 'log.jsonl.gz', (text) => gzipSync(text), gunzipSync],
  ['gzip under a plain name', 'log.jsonl', (text) => gzipSync(text), gunzipSync],
  ['plain text under a gzip name', 'log.jsonl.gz', (text) => Buffer.from(text), (bytes) => bytes],
  ['UTF-16LE', 'log.jsonl', utf16, (bytes) => bytes],
  ['UTF-16BE', 'log.jsonl', (text) => utf16(text).swap16(), (bytes) => bytes],
  ['gzipped UTF-16', 'log.jsonl.gz', (text) => gzipSync(utf16(text)), gunzipSync],
])('%s stays so', (_, name, spell, open) => {
  const cwd = scratch({ [name]: spell(BROKEN) });
  const mended = convopack(['repair'], { input: BROKEN }).stdout;
  expect(repair(cwd, '-w', name).status).toBe(0);
  expect(open(fs.readFileSync(join(cwd, name)))).toEqual(open(spell(mended)));
  expect(fs.readFileSync(join(cwd, `${name}.bak`))).toEqual(spell(BROKEN));
});

describe('where a conversation would go missing', () => {
  const log = SOUND_LINE + TORN_LINE + BROKEN_LINE;

  test('nothing is written without --rejects', () => {
    const cwd = scratch({ 'log.jsonl': log });
    const { status, stderr } = repair(cwd, '-w', 'log.jsonl');
    expect(status).toBe(1);
    expect(stderr).toMatch(/left as it was.*--rejects FILE.*\n.*1 file not written\.\n$/);
    expect(listing(cwd)).toEqual(['log.jsonl']);
    expect(read(cwd, 'log.jsonl')).toBe(log);
  });

  test('--rejects receives its bytes, and an older file of rejects is kept', () => {
    const cwd = scratch({ 'a.jsonl': log, 'b.jsonl': log, 'rejects.txt': 'older' });
    expect(repair(cwd, '-w', 'a.jsonl', 'b.jsonl', '--rejects', 'rejects.txt').status).toBe(0);
    expect(read(cwd, 'rejects.txt')).toBe(TORN_LINE + TORN_LINE);
    expect(read(cwd, 'rejects.txt.bak')).toBe('older');
    for (const name of ['a.jsonl', 'b.jsonl']) expect(read(cwd, name)).not.toContain('cut he');
  });

  test('the input is not replaced if the rejects cannot be written', () => {
    const cwd = scratch({ 'log.jsonl': log });
    const { status, stderr } = repair(cwd, '-w', 'log.jsonl', '--rejects', 'log.jsonl/rejects.txt');
    expect(status).toBe(2);
    expect(stderr).toContain('cannot write log.jsonl/rejects.txt');
    expect(listing(cwd)).toEqual(['log.jsonl']);
  });

  test('the same holds for one that does not fit a budget', () => {
    const cwd = scratch({ 'log.jsonl': SOUND_LINE });
    expect(convopack(['pack', '-b', '2', '-w', 'log.jsonl'], { cwd }).status).toBe(1);
    expect(read(cwd, 'log.jsonl')).toBe(SOUND_LINE);
  });
});

test.each([
  ['standard input', 'convopack repair -w < log.jsonl'],
  ['a pipe with a name', 'convopack repair -w <(cat log.jsonl)'],
])('--write refuses %s', (_, line) => {
  const { status, stderr } = shell(line, scratch({ 'log.jsonl': BROKEN }));
  expect(status).toBe(2);
  expect(stderr).toContain('--write replaces files');
});
