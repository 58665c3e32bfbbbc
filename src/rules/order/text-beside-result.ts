import { drop, insertMessage } from '../../model/edits.js';
import { ASSISTANT_FILLER } from '../../model/notes.js';
import { defineRule } from '../../model/rule.js';
import { contents, functionCall, functionResponse, modelParts, userParts } from '../examples.js';

export const textBesideResult = defineRule({
  name: 'text-beside-result',
  summary:
    'Other content follows the results in one message. Some Gemini models refuse that, and so do Llama and Mistral on Bedrock.',
  remedy: 'Gives that content a message of its own, after a short assistant message where roles must alternate.',
  refusals: {
    gemini: 'Requests ending with a model turn are not supported.',
    bedrock: 'Conversation blocks and tool result blocks cannot be provided in the same turn.',
  },
  example: {
    broken: contents([
      userParts(),
      modelParts(functionCall()),
      userParts(functionResponse(), { text: 'And at Cork?' }),
    ]),
  },
  check({ transcript: { messages, format }, model }, report) {
    const { resultsShareMessage, alternates } = format.turns;
    if (resultsShareMessage && !model?.separatesResults) return;
    for (const { role, parts, index } of messages) {
      if (role === 'assistant' || parts[0]?.kind !== 'result') continue;
      const rest = parts.filter(({ kind }) => kind !== 'result');
      if (rest.length === 0) continue;
      const carries = rest.filter(({ kind }) => kind !== 'reasoning');
      report({
        at: rest[0],
        message: 'other content shares a message with results',
        fix: () => [
          ...rest.map(drop),
          ...(alternates ? [insertMessage(index + 1, 'assistant', ASSISTANT_FILLER)] : []),
          { ...insertMessage(index + 1, 'user', ...carries.map(({ raw }) => ({ raw }))), carries },
        ],
      });
    }
  },
});
