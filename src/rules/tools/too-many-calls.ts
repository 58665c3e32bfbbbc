import { patch, remove } from '../../json/patch.js';
import { drop, type Edit } from '../../model/edits.js';
import type { Exchange } from '../../model/pairing.js';
import { defineRule } from '../../model/rule.js';
import type { Message, Part } from '../../model/transcript.js';
import { hostsWith } from '../../targets/hosts.js';
import { calling, chatCall, gpt, tool, user } from '../examples.js';

const IDS = Array.from({ length: 129 }, (_, number) => `t${number}`);

export const tooManyCalls = defineRule({
  name: 'too-many-calls',
  severity: { hosts: hostsWith('maxCalls') },
  summary:
    "An assistant message holds more than 128 calls. OpenAI's models can write such a message, and its Chat API does not take it back.",
  remedy: 'Splits it into rounds, each followed by its own results.',
  refusals: { chat: "Invalid 'messages[…].tool_calls': array too long. Expected an array with maximum length 128" },
  recognizedBy: [/tool_calls ?: (array too long|maximum number of items)|too many tool.calls/],
  sources: ['pydantic/pydantic-ai#1105', 'gptscript-ai/gptscript#547'],
  example: {
    broken: gpt([
      user(),
      calling(...IDS.map((id) => chatCall(id, 'tide', `{"port":"${id}"}`))),
      ...IDS.map((id) => tool(id)),
    ]),
  },
  needs: 'calls',
  check({ transcript: { format }, pairing, hosts }, report) {
    const limit = hosts.find(({ maxCalls }) => maxCalls)?.maxCalls;
    if (!limit || pairing.exchanges.length <= limit) return;
    for (const { exchanges, first: at, last } of pairing.turns) {
      if (exchanges.length <= limit || at !== last) continue;
      const message = `the message has ${exchanges.length} calls, and ${limit} are allowed`;
      // A framework's message has an id and copies of its calls, so only the API's own can be split by copying it.
      report({ at, message, fix: format.api === 'chat' ? () => split(at, exchanges, limit) : undefined });
    }
  },
});

/** Gives the calls beyond the limit a message of their own. A later pass splits that again if it has to. */
function split(message: Message, exchanges: readonly Exchange[], limit: number): Edit[] {
  const later = exchanges.slice(limit);
  const leaving = new Set<Part>(later.map(({ call }) => call));
  const raw = patch(
    message.raw,
    message.parts.filter((part) => !leaving.has(part)).map(({ path }) => remove(path)),
    new Map(),
  );
  const before =
    exchanges.reduce(
      (last, { result, adjacent }) => Math.max(last, adjacent && result ? result.message.index : 0),
      message.index,
    ) + 1;
  return [
    ...[...leaving].map(drop),
    { op: 'insert-message', before, role: 'assistant', content: [], raw },
    ...later.flatMap(({ result, adjacent }): Edit[] =>
      result && adjacent ? [{ op: 'move-message', target: result.message, before }] : [],
    ),
  ];
}
