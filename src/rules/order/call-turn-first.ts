import { insertMessage } from '../../model/edits.js';
import { USER_FILLER } from '../../model/notes.js';
import { defineRule } from '../../model/rule.js';
import { contents, functionCall, functionResponse, modelParts, userParts } from '../examples.js';
import { named } from '../fixes.js';

export const callTurnFirst = defineRule({
  name: 'call-turn-first',
  severity: { apis: { gemini: 'error' } },
  summary: 'The history opens on a call, usually because it was trimmed or compacted.',
  remedy: 'Puts a short user turn before it.',
  refusals: {
    gemini:
      'Please ensure that function call turn comes immediately after a user turn or after a function response turn.',
  },
  recognizedBy: [/function call turn comes immediately after/],
  sources: ['google-gemini/gemini-cli#11814'],
  example: { broken: contents([modelParts(functionCall()), userParts(functionResponse())]) },
  check({ transcript: { messages, continues }, pairing }, report) {
    const { turn, call } = pairing.exchanges.find(({ call }) => !call.server) ?? {};
    if (!turn || !call || continues || messages.slice(0, turn.first.index).some(({ role }) => role === 'user')) return;
    report({
      at: call,
      message: `the history opens on ${named(call)}`,
      fix: () => [insertMessage(turn.first.index, 'user', USER_FILLER)],
    });
  },
});
