import { deleteField, type Edit, setField } from '../../../model/edits.js';
import { defineRule } from '../../../model/rule.js';
import type { Result } from '../../../model/transcript.js';
import { contents, functionCall, functionResponse, modelParts, userParts } from '../../../rules/examples.js';
import { orphanServerResult } from '../../../rules/pairing/orphan-server-result.js';
import { heldPathOf } from '../parts.js';

export const unsupportedCallId = defineRule({
  name: 'unsupported-call-id',
  severity: { hosts: { vertex: 'warning' }, portable: false },
  after: orphanServerResult,
  summary: "Calls have ids, which Vertex's v1 endpoint and some proxies do not know.",
  remedy: 'Puts the responses in the order of their calls, by which they will pair, and removes the ids.',
  refusals: { gemini: 'Unknown name "id" at \'contents[…].parts[…].function_call\'' },
  recognizedBy: [/unknown name id at/],
  example: {
    broken: contents([userParts(), modelParts(functionCall({ id: 't1' })), userParts(functionResponse({ id: 't1' }))]),
    options: { target: 'vertex' },
  },
  check({ pairing }, report) {
    for (const turn of pairing.turns) {
      const exchanges = turn.exchanges.filter(({ call }) => !call.server);
      const results = exchanges.flatMap(({ result }) => result ?? []);
      const withIds = [...exchanges.map(({ call }) => call), ...results].filter(({ id }) => id);
      if (withIds.length === 0) continue;
      const fix = (): Edit[] =>
        reorder(results) ?? withIds.map((part) => deleteField(part, [...heldPathOf(part), 'id']));
      report({ at: withIds[0], message: 'the calls of this turn have ids', fix });
    }
  },
});

/** Returns the edits that put the results in the order given, or `undefined` if they are in it already. */
function reorder(results: Result[]): Edit[] | undefined {
  const places = results.toSorted((a, b) => Number(a.path.at(-1)) - Number(b.path.at(-1)));
  if (places.every((place, index) => place === results[index])) return undefined;
  return places.map((place, index) => setField(place, place.path, results[index]?.raw));
}
