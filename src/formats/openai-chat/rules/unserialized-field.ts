import { stringify } from '../../../json/text.js';
import { isPresent } from '../../../json/value.js';
import { calling, chatCall, tool, user } from '../../../rules/examples.js';
import { named } from '../../../rules/fixes.js';
import type { Rule } from '../../../rules/rule.js';
import { setField } from '../../../transcript/edits.js';
import { isBlockList } from '../../common/content.js';

export const unserializedField: Rule = {
  name: 'unserialized-field',
  summary: "A call's arguments or a result's content are a JSON value, where the provider wants a string.",
  remedy: 'Writes the value as JSON text.',
  refusals: {
    chat: "Invalid type for 'messages[…].tool_calls[…].function.arguments': expected a string, but got an object instead.",
  },
  example: { broken: [user(), calling(chatCall('t1', 'tide', { port: 'Brest' })), tool('t1', { high: '06:10' })] },
  check({ transcript, pairing }, report) {
    for (const { call } of pairing.exchanges) {
      const { input, inputPath } = call;
      if (typeof input === 'string' || !inputPath) continue;
      report({
        at: call,
        message: `the arguments of ${named(call)} are not a string`,
        fix: () => [setField(call, inputPath, stringify(input ?? {}))],
      });
    }
    for (const { role, raw, parts } of transcript.messages) {
      const [at] = parts;
      const { content } = raw;
      if (role !== 'tool' || typeof content === 'string' || !isPresent(content) || isBlockList(content)) continue;
      report({
        at,
        message: "the result's content is not a string",
        fix: () => [setField(at, ['content'], stringify(content))],
      });
    }
  },
};
