import { describe, expect, it } from 'vitest';
import { pack, stats, validate } from '../../src/api/index.js';
import { convopack, jsonl } from '../cli.js';
import {
  claude,
  claudeSession,
  codex,
  codexSession,
  copilot,
  copilotSession,
  gemini,
  geminiSession,
  pi,
  piSession,
  words,
} from './build.js';

const CALL = { toolCallId: 'x1', toolName: 'bash', arguments: { command: 'ls' } };
const inPi = (record) => piSession(pi.prompt(words(200)), pi.say('Yes.'), record, pi.prompt('And?'), pi.say('No.'));
const inGemini = (record) =>
  geminiSession(gemini.prompt('u1', words(200)), gemini.say('a1', 'Yes.'), record, gemini.prompt('u2', 'And?'));
const rulesOf = (session) => validate(session).findings.map(({ rule }) => rule);

describe('a record of an unknown type', () => {
  it.each([
    ['a pi entry with a call', inPi({ type: 'step', ...CALL })],
    ['a pi entry with a result', inPi({ type: 'tool_result', id: 'e2', output: 'Empty.' })],
    ['a pi message with no role', inPi({ type: 'message', message: { content: pi.call('t1').message.content } })],
    ['a pi entry with no link', inPi({ type: 'label' }).toSpliced(3, 0, { type: 'step', ...CALL })],
    ['a Gemini message with calls', inGemini(gemini.message('m', 'model', '', { toolCalls: [gemini.call('t1')] }))],
    ['a Gemini message with a result', inGemini(gemini.message('m', 'tool', [gemini.response('t1', 'Brest')]))],
    ['a Gemini change', inGemini({ $append: { toolCalls: [gemini.call('t1')] } })],
  ])('fails on its own line, and nothing is rewritten: %s', (_, session) => {
    const { findings } = JSON.parse(convopack(['validate', '--format', 'json'], { input: jsonl(session) }).stdout);
    expect(findings).toMatchObject([{ rule: 'unknown-call', severity: 'error', line: 4 }]);
    expect(() => pack(session, { budget: 50 })).toThrow(/unknown-call/);
  });

  it.each([
    ['pi', inPi({ type: 'bookmark', note: 'Come back to this later.' })],
    ["a pi extension's own state", inPi({ type: 'custom', customType: 'todo', data: CALL })],
    ['Gemini CLI', inGemini(gemini.message('m', 'hint', 'Press Tab to go on.'))],
  ])('passes if it is no call of the conversation: %s', (_, session) => {
    expect(rulesOf(session)).toEqual([]);
    expect(pack(session, { budget: 100 }).tokens).toBeLessThan(stats(session).tokens);
  });

  it.each([
    ['Claude Code', claudeSession(claude.prompt('u1', 'Tide?'), { ...claude.call('a1', 'm1', 't1'), type: 'agent' })],
    ['a Codex record', codexSession(codex.prompt('Tide?'), { ...codex.call('t1'), type: 'model_item' })],
    ['a Codex item', codexSession(codex.prompt('Tide?'), { type: 'response_item', payload: CALL })],
    ['Copilot CLI', copilotSession(copilot.prompt('Tide?'), { ...copilot.call('t1'), type: 'assistant.step' })],
  ])('fails if it has the shape of a message with a call: %s', (_, session) =>
    expect(rulesOf(session)).toEqual(['unknown-call']),
  );

  it("passes if it is Claude Code's unlinked copy of a message that it sent", () => {
    const copy = { type: 'api-request-blob', message: claude.call('a1', 'm1', 't1').message };
    expect(rulesOf([...claudeSession(claude.prompt('u1', 'Tide?')), copy])).toEqual([]);
  });

  it('is no concern on a branch that was left', () => {
    const session = inPi({ type: 'step', ...CALL });
    session[4].parentId = 'e1';
    expect(rulesOf(session)).toEqual([]);
  });
});
