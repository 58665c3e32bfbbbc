import { stringify } from '../../json/text.js';
import { setField } from '../../transcript/edits.js';
import { calling, chatCall, tool, user } from '../examples.js';
import { named } from '../fixes.js';
import type { Rule } from '../rule.js';

export const unserializedField: Rule = {
  name: 'unserialized-field',
  summary: "A call's arguments or a result's content are a JSON value, where the provider wants a string.",
  remedy: 'Writes the value as JSON text.',
  refusals: {
    chat: "Invalid type for 'messages[…].…': expected a string, but got an object instead.",
    responses: "Invalid type for 'input[…].…': expected a string, but got an object instead.",
  },
  example: { broken: [user(), calling(chatCall('t1', 'tide', { port: 'Brest' })), tool('t1', { high: '06:10' })] },
  check({ pairing }, report) {
    for (const { call, result } of pairing.exchanges) {
      const { input, inputPath } = call;
      if (!inputPath) continue;
      if (typeof input !== 'string') {
        report({
          at: call,
          message: `the arguments of ${named(call)} are not a string`,
          fix: () => [setField(call, inputPath, stringify(input ?? {}))],
        });
      }
      const content = result?.content[0];
      // A block has its text in a field; a bare value was turned into text by the reader.
      if (
        !result ||
        content?.kind !== 'text' ||
        typeof content.raw === 'string' ||
        typeof content.path.at(-1) === 'number'
      )
        continue;
      report({
        at: result,
        tool: call.name,
        message: `the result of ${named(call)} is not a string`,
        fix: () => [setField(result, content.path, content.text)],
      });
    }
  },
};
