/** Inputs on which the first release lost data or broke a promise, run through the command line as they were reported. */
import { describe, expect, test } from 'vitest';
import { convopack } from '../cli.js';
import { noSharedData, shared } from '../shared.js';

const run = (command, name) => convopack([...command.split(' '), shared(`faults/${name}`)]);
const piped = (command, input) => convopack(command.split(' '), { input });

describe.skipIf(noSharedData)('a reported fault', () => {
  test('repair keeps a real result that reads like a placeholder', () => {
    expect(run('repair', 'real-result-beside-placeholder.json').stdout).toMatch(/refund/i);
  });

  test("pack does not put another call's result in place of a page that imitates a note", () => {
    const results = (text) => JSON.parse(text).filter(({ role }) => role === 'tool');
    const before = results(run('repair', 'imitated-note.json').stdout);
    const after = results(run('pack -b 100', 'imitated-note.json').stdout);
    expect(after).not.toEqual([]);
    expect(before).toEqual(expect.arrayContaining(after));
  });

  test('pack keeps a Responses item of an unknown type with the item that shares its call id', () => {
    const ids = run('pack -b 200', 'responses-multi-agent.json').stdout.match(/"call_id": ?"[^"]+"/g) ?? [];
    expect(ids.filter((id) => ids.indexOf(id) === ids.lastIndexOf(id))).toEqual([]);
  });

  test('cache marks stay within the budget, and a second run changes nothing', () => {
    const { stdout, status } = run('pack -b 25 --cache-marks', 'cache-mark-cost.json');
    expect(status).toBe(0);
    expect(JSON.parse(piped('stats --format json', stdout).stdout).tokens).toBeLessThanOrEqual(25);
    expect(piped('pack -b 25 --cache-marks', stdout).stdout).toBe(stdout);
  });

  test('a strict repair that drops the last call passes a strict validation', () => {
    const { stdout, status } = run('repair --strict --dangling drop', 'hermes-last-call.jsonl');
    expect([status, piped('validate --strict', stdout).status]).toEqual([0, 0]);
  });

  test.each([
    ['pack -b 53 --pin 1,-2 --stable', 'minimum-stable.json', 89],
    ['pack -b 100 --target gemini --strategy importance', 'minimum-importance.json', 218],
  ])('%s names the true minimum', (command, name, minimum) => {
    expect(run(command, name).stderr).toContain(`would do is ${minimum}`);
  });
});
