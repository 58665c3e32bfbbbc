import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { assistant, calling, chatCall, system, user } from '../../src/rules/examples.js';
import { jsonl, scratch } from '../cli.js';
import { broken, doubtful, findings, read, sound, validate } from './logs.js';

const BASELINE = ['--baseline', 'known.json'];
const update = (folder, ...inputs) => validate(folder, ...BASELINE, '--update-baseline', ...inputs);

/** What is still reported when a log changes after its baseline was written. */
function newFaults(before, after, ...flags) {
  const folder = scratch({ 'a.json': before });
  expect(validate(folder, ...flags, '.').status).toBe(1);
  expect(update(folder, ...flags, '.').status).toBe(0);
  writeFileSync(join(folder, 'a.json'), after);
  const report = findings(folder, ...BASELINE, ...flags, '.');
  expect(report.status).toBe(report.findings.length > 0 ? 1 : 0);
  return report.findings.map(({ rule, line }) => `${rule}:${line}`);
}

const asks = (port) => [user(`Tide at ${port}?`), calling(chatCall('call_0', 'tide', `{"port":"${port}"}`))];
const talk = [user('Hello.'), assistant('Hello.')];
const end = [user('Hello?')];

describe('a baseline, with a conversation on each line', () => {
  const old = jsonl([broken('Brest?'), sound(), broken('Cork?')]);

  it('survives lines added above, a new order and other line ends', () => {
    expect(newFaults(old, `\n${jsonl([sound('New?')])}${old}`)).toEqual([]);
    expect(newFaults(old, jsonl([broken('Cork?'), broken('Brest?')]).replaceAll('\n', '\r\n'))).toEqual([]);
  });

  it('survives a system prompt added to each line', () => {
    const prompted = ['Brest?', 'Cork?'].map((question) => ({ messages: [system(), ...broken(question).messages] }));
    expect(newFaults(old, jsonl(prompted))).toEqual([]);
  });

  it('blames the new line, though its id and tool are those of the old faults', () => {
    expect(newFaults(old, jsonl([broken('Oslo?')]) + old)).toEqual(['dangling-call:1']);
  });

  it('does not let a mended fault pay for a new one', () => {
    expect(newFaults(old, jsonl([sound('Brest?'), broken('Oslo?'), broken('Cork?')]))).toEqual(['dangling-call:2']);
  });

  it('fails a copy of an old fault', () => {
    expect(newFaults(old, old + jsonl([broken('Cork?')]))).toEqual(['dangling-call:4']);
  });

  it('tells one torn line from another', () => {
    expect(newFaults(`${old}{"messages":[1`, `${old}{"messages":[2\n{"messages":[1\n`)).toEqual(['unreadable-line:4']);
  });

  it('knows a conversation that is too long, as it grows', () => {
    const long = (question, ...more) => ({ messages: [user(question.repeat(40)), assistant(), ...more] });
    const after = jsonl([long('Cork? '), long('Brest? ', ...talk)]);
    expect(newFaults(jsonl([long('Brest? ')]), after, '--budget', '50')).toEqual(['over-budget:1']);
  });
});

describe('a baseline, with one conversation in a file', () => {
  const old = [...asks('Brest'), ...end];

  it('survives messages added above and below', () => {
    expect(newFaults(jsonl(old), jsonl([system(), ...talk, ...old, assistant()]))).toEqual([]);
  });

  it('survives them in a pretty-printed document', () => {
    const printed = (messages, indent) => JSON.stringify({ messages }, null, indent);
    expect(newFaults(printed(old, 2), printed([...talk, ...old], 4))).toEqual([]);
  });

  it('blames a new call with an old id', () => {
    expect(newFaults(jsonl(old), jsonl([...asks('Cork'), ...old]), '--rule', 'reused-call-id=off')).toEqual([
      'dangling-call:2',
    ]);
  });
});

describe('the baseline file', () => {
  const logs = () => scratch({ 'a.jsonl': jsonl([broken('hunter2'), doubtful()]), 'b.jsonl': jsonl([broken()]) });
  const filesIn = (folder) => Object.keys(JSON.parse(read(folder, 'known.json')).files);

  it('has a version and no content, and is the same for any order of inputs', () => {
    const folder = logs();
    update(folder, 'b.jsonl', 'a.jsonl');
    const text = read(folder, 'known.json');
    expect(JSON.parse(text)).toMatchObject({ convopack: 'baseline', version: 1 });
    expect(text).not.toMatch(/hunter2|Brest|Hello/);
    update(folder, '.');
    expect(read(folder, 'known.json')).toBe(text);
  });

  it('covers warnings too, and counts what it covered', () => {
    const folder = logs();
    update(folder, '.');
    expect(findings(folder, ...BASELINE, '--strict', '--max-warnings', '0', '.')).toMatchObject({
      status: 0,
      summary: { errors: 0, warnings: 0, baselined: 3 },
    });
  });

  it('holds from another folder, and for one file alone', () => {
    const folder = logs();
    update(folder, '.');
    mkdirSync(join(folder, 'deep'));
    expect(validate(join(folder, 'deep'), '--baseline', '../known.json', '../b.jsonl').status).toBe(0);
    writeFileSync(join(folder, 'c.jsonl'), read(folder, 'b.jsonl'));
    expect(findings(folder, ...BASELINE, '.').findings).toEqual([
      expect.not.objectContaining({ fingerprint: expect.anything() }),
    ]);
  });

  it('says when a fault is gone, and forgets it on an update', () => {
    const folder = logs();
    update(folder, '.');
    writeFileSync(join(folder, 'b.jsonl'), jsonl([sound()]));
    expect(validate(folder, ...BASELINE, '.')).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('1 fault now gone'),
    });
    update(folder, '.');
    expect(filesIn(folder)).toEqual(['a.jsonl']);
  });

  it('keeps the files that an update did not check, while they exist', () => {
    const folder = logs();
    update(folder, '.');
    update(folder, 'b.jsonl');
    expect(filesIn(folder)).toEqual(['a.jsonl', 'b.jsonl']);
    rmSync(join(folder, 'a.jsonl'));
    update(folder, 'b.jsonl');
    expect(filesIn(folder)).toEqual(['b.jsonl']);
  });

  it('is not updated by a check that was not complete', () => {
    const folder = logs();
    update(folder, 'a.jsonl');
    writeFileSync(join(folder, 'c.jsonl'), '');
    expect(update(folder, 'b.jsonl', 'c.jsonl').status).toBe(2);
    expect(filesIn(folder)).toEqual(['a.jsonl']);
  });

  it('takes __proto__ for a file like any other', () => {
    const folder = scratch({ ['__proto__']: jsonl([broken()]) });
    update(folder, '__proto__');
    expect(validate(folder, ...BASELINE, '__proto__').status).toBe(0);
  });

  it('must exist, unless it is being written', () => {
    expect(validate(logs(), ...BASELINE, '.')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--update-baseline'),
    });
  });

  it.each([
    ['{"name":"precious"}', 'is not a baseline'],
    ['<<<<<<< HEAD', 'is not a baseline'],
    ['{"convopack":"baseline","version":1,"files":{"a":{"b":"c"}}}', 'is damaged'],
    ['{"convopack":"baseline","version":2}', 'upgrade convopack'],
  ])('is refused, and not replaced, if it holds %s', (text, cause) => {
    const folder = scratch({ 'known.json': text, 'a.jsonl': jsonl([broken()]) });
    expect(update(folder, 'a.jsonl')).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
    expect(read(folder, 'known.json')).toBe(text);
  });
});
