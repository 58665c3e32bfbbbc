import fc from 'fast-check';
import { expect, test } from 'vitest';
import { convert, repair, stats, validate } from '../../src/api/index.js';
import { SEED } from '../seed.js';
import { errorsOf, FORMATS, TARGETS, textOf } from './support.js';

const id = fc.constantFrom('a', 'b', 'c', 'x.y:0', 'z'.repeat(70), '');
const args = fc.constantFrom('{}', '{"port":"Brest"}', '{"port', '', '7');
const call = fc.record({
  id,
  type: fc.constant('function'),
  function: fc.record({ name: fc.constantFrom('tide', 'sea.tide', '1', ''), arguments: args }),
});
const said = fc.constantFrom('', ' ', 'word', 'word', 'word');
const image = { type: 'image_url', image_url: { url: 'https://example.com/a.png' } };
const message = fc.oneof(
  fc.record({ role: fc.constantFrom('system', 'user', 'user', 'assistant'), content: said }),
  fc.record({
    role: fc.constant('assistant'),
    content: said,
    tool_calls: fc.array(call, { minLength: 1, maxLength: 3 }),
  }),
  fc.record({ role: fc.constant('tool'), tool_call_id: id, content: fc.oneof(said, fc.constant([image])) }),
);
/** Each word is made unique, so that a loss shows. */
const history = fc
  .array(message, { minLength: 1, maxLength: 10 })
  .map((messages) => messages.map((each, at) => ({ ...each, ...(each.content === 'word' && { content: `w${at}w` }) })));
const format = fc.constantFrom(...FORMATS);
const target = fc.constantFrom(
  undefined,
  undefined,
  'mistral',
  'deepseek',
  'vertex',
  'bedrock',
  'anthropic',
  'portable',
);

test('any history, however broken, crosses two formats valid and with all its words and calls', () => {
  fc.assert(
    fc.property(history, format, format, target, (messages, via, to, host) => {
      const between = convert(messages, { to: via }).output;
      const { output, findings } = convert(between, { to, target: host, as: 'request' });
      expect(errorsOf({ findings })).toEqual([]);
      expect(errorsOf(validate(between, { target: TARGETS[via] }))).toEqual([]);
      expect(errorsOf(validate(output, { target: host ?? TARGETS[to] }))).toEqual([]);
      const text = textOf(output);
      for (const word of textOf(messages).match(/w\d+w/g) ?? []) expect(text).toContain(word);
      expect(stats(output).toolCalls).toBe(stats(repair(messages).output).toolCalls);
    }),
    { seed: SEED, numRuns: 400 },
  );
});

test('converting again leaves the history as it is', () => {
  fc.assert(
    fc.property(history, format, (messages, to) => {
      const { output } = convert(messages, { to });
      const historyOf = (body) => body.messages ?? body.input ?? body.contents ?? body.conversations;
      // With no call in it, a body may not show its format, and formats differ on whether two replies are one turn.
      const from = stats(output).toolCalls === 0 ? to : undefined;
      expect(historyOf(convert(output, { from, to }).output)).toEqual(historyOf(output));
    }),
    { seed: SEED, numRuns: 400 },
  );
});
