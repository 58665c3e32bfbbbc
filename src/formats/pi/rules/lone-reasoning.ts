import { trailingThinking } from '../../../rules/content/trailing-thinking.js';
import { user } from '../../../rules/examples.js';
import { piEntry, piHeader, piReply, sessionRule } from '../../../rules/session.js';

const reasoning = { type: 'thinking', thinking: 'Look it up.', thinkingSignature: '{"type":"reasoning","id":"rs_1"}' };

export const loneReasoning = sessionRule({
  name: 'lone-reasoning',
  severity: { default: 'error' },
  after: trailingThinking,
  summary:
    'A reply in a pi session ends on a reasoning item of the Responses API. pi sends it with every later request, and each is refused.',
  remedy: 'Drops the reasoning.',
  refusals: { responses: "Item 'rs_…' of type 'reasoning' was provided without its required following item." },
  sources: ['vercel/ai#7099'],
  example: {
    broken: [
      piHeader,
      piEntry('a1', null, user()),
      piEntry('a2', 'a1', piReply(reasoning)),
      piEntry('a3', 'a2', user('Hello?')),
    ],
  },
});
