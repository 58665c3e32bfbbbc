/** A judge that passed everything would prove nothing, so each of its checks is shown a rewriter that breaks it. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { anthropic, chat } from './generate/providers.js';
import { DIALECTS, samples } from './generate/samples.js';
import { faultsOf } from './judge/faults.js';
import { lost, misattributed, reordered, staleThinking, unasked, unfenced } from './judge/promises.js';

function isCaught(arbitrary, breaches) {
  const { failed, errorInstance } = fc.check(
    fc.property(arbitrary, (sample) => breaches(sample).length === 0),
    { seed: 1, endOnFailure: true },
  );
  return failed && /returning false/.test(errorInstance.message);
}

// Nothing is known to check the pairs of legacy functions.
test.each(DIALECTS.filter(([name]) => name !== 'legacyChat'))('%s: damage that is left is caught', (_, dialect) => {
  expect(isCaught(samples(dialect), ({ format, list }) => faultsOf(format, list))).toBe(true);
});

const swapResults = (list) => {
  const outputs = list.filter(({ role }) => role === 'tool').map(({ content }) => content);
  return list.map((message) => (message.role === 'tool' ? { ...message, content: outputs.pop() } : message));
};
const asSystem = (message) => (message.role === 'tool' ? { role: 'system', content: message.content } : message);
const withoutRole = (list, unwanted) => list.filter(({ role }) => role !== unwanted);

test.each([
  ['keeps the last three messages', chat, (format, list) => faultsOf(format, list.slice(-3))],
  ['drops results', chat, (_, list) => lost(list, withoutRole(list, 'tool'))],
  ['swaps results', chat, (format, list) => misattributed(format, swapResults(list))],
  ['makes results system text', chat, (format, list) => unfenced(format, list.map(asSystem))],
  ['drops questions', chat, (format, list) => unasked(format, list, withoutRole(list, 'user'))],
  ['reverses the order', chat, (format, list) => reordered(format, list, list.toReversed())],
  ['trims before signed thinking', anthropic, (format, list) => staleThinking(format, list, list.slice(1))],
])('a rewriter that %s is caught', (_, dialect, breaches) => {
  expect(isCaught(samples(dialect, { damaged: false }), ({ format, list }) => breaches(format, list))).toBe(true);
});
