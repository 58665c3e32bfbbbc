import { asObject, asString, isPresent } from '../../../json/value.js';
import { deleteField, drop, type Edit, setField } from '../../../model/edits.js';
import { resultsOf } from '../../../model/pairing.js';
import { defineRule } from '../../../model/rule.js';
import type { Result } from '../../../model/transcript.js';
import { assistant, claude, toolResult, toolUse, user } from '../../../rules/examples.js';
import { named } from '../../../rules/fixes.js';
import { unnamedResult } from '../../../rules/pairing/unnamed-result.js';

export const invalidAsyncResult = defineRule({
  name: 'invalid-async-result',
  severity: { default: 'error' },
  after: unnamedResult,
  summary:
    'A result says that its call is still running, but the request does not define the wait tool or the tool itself; or a result has both `status` and `is_error`.',
  remedy: "Puts the call's output in its first result and drops the later ones; of `status` and `is_error`, keeps one.",
  refusals: { anthropic: 'a request with a running or late result needs an entry for the wait tool' },
  sources: ['https://platform.claude.com/docs/en/agents-and-tools/tool-use/async-tool-errors'],
  example: {
    broken: claude([
      user(),
      assistant([toolUse('t1')]),
      user([toolResult('t1', 'Started.', { status: 'running' })]),
      assistant('Waiting.'),
      user([toolResult('t1')]),
    ]),
  },
  check({ transcript: { tools, purpose, continues }, pairing }, report) {
    for (const exchange of pairing.exchanges) {
      const { call, result } = exchange;
      if (!result || result.server) continue;
      for (const at of resultsOf(exchange)) {
        const { status, is_error } = asObject(at.raw);
        if (!isPresent(status) || !isPresent(is_error)) continue;
        const surplus = is_error === true && !at.interim ? 'status' : 'is_error';
        report({
          at,
          tool: call.name,
          message: `${named(at)} has both status and is_error`,
          fix: () => [deleteField(at, [...at.path, surplus])],
        });
      }
      if (!result.interim || purpose !== 'request' || continues) continue;
      const waits = tools.some(({ raw }) => asString(asObject(raw).type)?.startsWith('wait_'));
      if (waits && tools.some(({ name, hosted }) => name === call.name && !hosted)) continue;
      const message = `${named(call)} is still running, but the request does not define ${waits ? 'its tool' : 'the wait tool'}`;
      report({ at: result, tool: call.name, message, fix: () => flatten(result, exchange.updates) });
    }
  },
});

function flatten(first: Result, updates: readonly Result[]): Edit[] {
  const carries = [first, ...updates];
  const content = carries.flatMap((result) => result.content.map((part) => (part.kind === 'text' ? part.text : part)));
  return [
    deleteField(first, [...first.path, 'status']),
    ...(updates.at(-1)?.isError ? [setField(first, [...first.path, 'is_error'], true)] : []),
    ...(updates.length > 0 ? [{ op: 'replace', target: first, content, carries } as const] : []),
    ...updates.map(drop),
  ];
}
