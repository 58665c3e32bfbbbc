/** Each short cut that is taken for speed gives what the long way gives. */
import fc from 'fast-check';
import stringWidth from 'string-width';
import { describe, expect, test } from 'vitest';
import { validate } from '../../src/api/index.js';
import { clip } from '../../src/cli/views/fit.js';
import { asciiJsonOf } from '../../src/document/ascii.js';
import { censusOf } from '../../src/document/heap.js';
import { linesOf } from '../../src/document/lines.js';
import { isJson } from '../../src/json/text.js';
import { RULES } from '../../src/registry.js';
import { DIALECTS, SESSIONS, samples } from './generate/samples.js';
import { forAll, sometimes } from './support.js';

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

describe('a line that is read as ASCII', () => {
  const ESCAPES = ['\\\\', '\\"', '\\n', '\\u00e9', '\\u00c3\\u00a9', '\\ud83c', '\\udf0a', '\\ufffd'];
  const CHARACTERS = ['é', '’', '｜', '🌊', '\u0080', '\u0085', '\u00a0', '\u2028', '\ufeff', '\uffff', '\ufffd'];
  const NOT_UTF8 = [[0xe9], [0x80], [0xe2, 0x80], [0xc0, 0xaf], [0xed, 0xa0, 0xbc], [0xf4, 0x90, 0x80, 0x80]];
  const bytesOf = (...choices) => fc.constantFrom(...choices.map((choice) => Buffer.from(choice)));
  const piece = fc.oneof(
    { weight: 30, arbitrary: fc.nat(40).map((length) => Buffer.from('u'.repeat(length))) },
    { weight: 15, arbitrary: bytesOf(...CHARACTERS) },
    { weight: 10, arbitrary: bytesOf(...ESCAPES) },
    { weight: 1, arbitrary: bytesOf(...NOT_UTF8) },
    { weight: 2, arbitrary: bytesOf('\\', '\\u20', '"', '\t') },
  );
  const text = fc.array(piece, { maxLength: 4 }).map((pieces) => Buffer.concat(pieces));
  const gap = fc.oneof({ weight: 12, arbitrary: bytesOf('', ' ') }, { weight: 1, arbitrary: bytesOf(...CHARACTERS) });
  const lines = fc
    .tuple(text, text, text, gap, gap)
    .map(([id, key, value, inside, after]) =>
      Buffer.concat(
        ['{"id":"', id, '",', inside, '"', key, '":["', value, '"]}', after].map((part) => Buffer.from(part)),
      ),
    );

  test('has the value and the faults of the decoded line', () => {
    let escaped = 0;
    forAll(4000, lines, fc.nat(7), (line, offset) => {
      const bytes = Buffer.concat([Buffer.alloc(offset), line]).subarray(offset);
      const value = parsed(bytes.toString());
      const ascii = asciiJsonOf(bytes);
      if (ascii !== undefined) expect(parsed(ascii)).toEqual(value);
      if (ascii !== undefined && ascii.length > bytes.length) escaped++;

      const [{ records, faults }] = linesOf(bytes, 1, false);
      const isUtf8 = Buffer.from(bytes.toString()).equals(bytes);
      if (value === undefined) return void expect(records.some((each) => each.text() === String(bytes))).toBe(false);
      expect(records.map((record) => [record.value, record.text()])).toEqual([[value, bytes.toString()]]);
      expect(faults.map(({ rule }) => rule)).toEqual(isUtf8 ? [] : ['invalid-utf8']);
    });
    expect(escaped).toBeGreaterThan(1000);
  });
});

test('arguments pass for JSON exactly if they parse', () => {
  const scalar = fc.oneof(fc.string({ unit: 'binary' }), fc.string(), fc.integer(), fc.double(), fc.boolean());
  const objectOf = (value) => fc.dictionary(fc.string({ maxLength: 2 }), value, { maxKeys: 3 });
  const list = fc.array(fc.oneof(fc.nat(9), objectOf(fc.nat(9))), { maxLength: 3 });
  const object = objectOf(fc.oneof(scalar, list)).map((value) => JSON.stringify(value));
  const stray = fc.constantFrom('', ...'{}[]",:\\/ .-+0eux\n\t\0\u001f\u007f\u00a0\u2028', ', ', '\\u12', '""');
  forAll(10_000, object, fc.nat(), fc.nat(2), stray, (sound, place, cut, inserted) => {
    const at = place % (sound.length + 1);
    const text = sound.slice(0, at) + inserted + sound.slice(at + cut);
    expect(isJson(text)).toBe(parsed(text) !== undefined);
  });
  expect([8000, 8e6].map((length) => isJson(`{"a":"${'\\n'.repeat(length / 2)}"}`))).toEqual([true, true]);
});

test('a census that is taken by words counts each byte', () => {
  const run = fc.tuple(fc.constantFrom(...Buffer.from('{[,\n}a'), 0x80, 0xff), fc.nat(600));
  fc.assert(
    fc.property(fc.array(run, { maxLength: 6 }), fc.nat(5), (runs, skipped) => {
      const bytes = Uint8Array.from(runs.flatMap(([byte, length]) => Array(length).fill(byte))).subarray(skipped);
      const count = (characters) => bytes.filter((byte) => characters.includes(String.fromCharCode(byte))).length;
      const isWide = bytes.some((byte) => byte > 0x7f);
      expect(censusOf(bytes)).toEqual({ containers: count('{['), members: count(','), lines: count('\n'), isWide });
    }),
  );
});

test('punctuation and arrows are clipped by their real width', () => {
  for (let code = 0xa0; code < 0x2200; code++) {
    const mark = String.fromCharCode(code);
    if (/[\p{P}\p{Sm}]/u.test(mark))
      expect(clip(mark.repeat(8), 6)).toBe(`${mark.repeat(Math.floor(5 / stringWidth(mark)))}…`);
  }
});

describe('a rule finds nothing in a conversation that lacks what it needs', () => {
  const needs = new Map(RULES.map((rule) => [rule, rule.needs]));

  function expectSameWithoutNeeds(input, options) {
    const { findings } = validate(input, options);
    try {
      for (const rule of RULES) rule.needs = undefined;
      expect(validate(input, options).findings).toEqual(findings);
    } finally {
      for (const [rule, need] of needs) rule.needs = need;
    }
  }

  test("among the rules' examples", () => {
    for (const { broken, options } of RULES.flatMap((rule) => (rule.check ? rule.example : [])))
      expectSameWithoutNeeds(broken, { target: options?.target, model: options?.model, lint: true });
  });

  test.each([...DIALECTS, ...SESSIONS])('in %s', (_, dialect) => {
    const targets = sometimes('portable', 'openai', 'anthropic', 'mistral');
    forAll(20, samples(dialect), targets, ({ input }, target) => expectSameWithoutNeeds(input, { target }));
  });
});
