import { applyPatch, parsePatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createContext } from '../../src/context.js';
import { ArrayJoiner } from '../../src/document/arrays.js';
import { chunksOf } from '../../src/document/chunks.js';
import { rewriteBytes } from '../../src/document/rewrite.js';
import { repair } from '../../src/operations/repair.js';
import { ConversationRefusedError } from '../../src/util/errors.js';
import { convopack, parseLines, scratch } from '../cli.js';
import { SEED } from '../seed.js';
import { BROKEN_LINE, listing, SOUND_LINE, STUB } from '../writing/logs.js';

const encode = (text) => new TextEncoder().encode(text);
const decode = (bytes) => new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);
const ROWS = {
  sound: JSON.parse(SOUND_LINE),
  broken: JSON.parse(BROKEN_LINE),
  bare: JSON.parse(BROKEN_LINE).messages,
  refused: { ...JSON.parse(SOUND_LINE), refuse: true },
};
const padded = (row, size) => (Array.isArray(row) ? row : { ...row, note: 'é]},"'.repeat(size / 8) });

function edit(revision, context) {
  if (revision.transcript.root.refuse) throw new ConversationRefusedError('refused');
  return repair(revision, context);
}

test('a body is rewritten from plain bytes to plain bytes', async () => {
  const { output, reasons } = await rewriteBytes(encode(BROKEN_LINE), edit, createContext({}));
  expect([output.constructor, [...reasons]]).toEqual([Uint8Array, [['dangling-call', 1]]]);
  expect(decode(output)).toBe(convopack(['repair'], { input: BROKEN_LINE }).stdout);
});

test('a large array gives the same bytes and edits in chunks as it does whole', async () => {
  const kinds = fc.array(fc.constantFrom(...Object.keys(ROWS)), { minLength: 8, maxLength: 14 });
  const ends = fc.constantFrom(['', ''], ['\ufeff', '\n'], ['\n ', '\r\n\r\n']);
  const property = fc.asyncProperty(
    kinds,
    fc.constantFrom(0, 2),
    ends,
    fc.integer({ min: 9000, max: 400_000 }),
    async (names, indent, [before, after], step) => {
      const rows = ['refused', ...names, 'refused'].map((name) =>
        padded(ROWS[name], name === 'refused' ? 700_000 : 90_000),
      );
      const bytes = encode(before + JSON.stringify(rows, null, indent) + after);
      async function* stream() {
        for (let at = 0; at < bytes.length; at += step) yield bytes.subarray(at, at + step);
      }
      const context = createContext({ listEdits: true });
      const [joiner, outputs, edits] = [new ArrayJoiner(), [], []];
      for await (const chunk of chunksOf('', { head: bytes.subarray(0, 99), isWhole: false, stream: stream() }, {})) {
        const result = await rewriteBytes(chunk, edit, context);
        outputs.push(decode(joiner.add(result.output, result.array)));
        edits.push(...result.edits);
      }
      const whole = await rewriteBytes(bytes, edit, context);
      expect(outputs.join('') === decode(whole.output)).toBe(true);
      expect(edits).toEqual(whole.edits);
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 12 });
});

describe('through the command line', () => {
  const rows = Array.from({ length: 300 }, (_, index) => padded(index === 250 ? ROWS.broken : ROWS.sound, 20_000));
  const text = JSON.stringify(rows, null, 1);

  test('a finding has the line and the path that it has in the file, in any thread', () => {
    const { stdout } = convopack(['validate', '-j', '2', '--format', 'ndjson', 'a'], { cwd: scratch({ a: text }) });
    const [{ line, path }] = parseLines(stdout);
    expect(path).toBe('/250/messages/1/tool_calls/0');
    expect(text.split('\n')[line].trim()).toBe('"id": "t1",');
  });

  test('the output is one array, and what follows the array is read too', () => {
    const { stdout } = convopack(['repair'], { input: `${JSON.stringify(rows)}\n${BROKEN_LINE}` });
    expect(parseLines(stdout).map((value) => [value.length, JSON.stringify(value).includes(STUB)])).toEqual([
      [300, true],
      [undefined, true],
    ]);
  });

  test('--diff gives one patch, which makes of the file what repair does', () => {
    const kinds = Array.from({ length: 80 }, (_, index) => (index % 20 === 19 ? ROWS.broken : ROWS.sound));
    const input = `${JSON.stringify(
      kinds.map((row) => padded(row, 20_000)),
      null,
      2,
    )}\n`;
    const [patch, ...more] = parsePatch(convopack(['repair', '--diff'], { input }).stdout);
    expect([patch.hunks.length, more]).toEqual([4, []]);
    const repaired = convopack(['repair'], { input }).stdout;
    expect(applyPatch(input, patch) === repaired).toBe(true);
    const { newStart, lines } = patch.hunks.at(-1);
    const written = lines.filter((line) => line[0] !== '-').map((line) => line.slice(1));
    expect(repaired.split('\n').slice(newStart - 1, newStart - 1 + written.length)).toEqual(written);
  });

  test.each([
    ['is cut short', text.slice(0, -30_000)],
    ['lacks a comma', `${text.slice(0, -2)}\n {}\n]`],
    ['has more after it', `${text} x`],
  ])('one that %s is not replaced', (_, content) => {
    const cwd = scratch({ a: content });
    expect(convopack(['repair', '-w', 'a'], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/a:\d+: .*malformed/),
    });
    expect(listing(cwd)).toEqual(['a']);
  });

  test.each([3, 300])('an entry that is no conversation is reported, among %d', (count) => {
    const input = JSON.stringify([...rows.slice(0, count), { status: 'timeout' }]);
    expect(convopack(['validate'], { input }).stdout).toMatch(
      new RegExp(`no-conversation +entry ${count} of the array`),
    );
  });
});
