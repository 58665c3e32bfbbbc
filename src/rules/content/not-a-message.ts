import { entriesOf } from '../../formats/common/messages.js';
import { isObject } from '../../json/value.js';
import { assistant, gpt, user } from '../examples.js';
import type { Rule } from '../rule.js';

export const notAMessage: Rule = {
  name: 'not-a-message',
  summary:
    'An entry of the history has no role, or is not an object. In a log it is a warning, and bookkeeping records pass in silence.',
  refusals: { chat: "Missing required parameter: 'messages[…].role'." },
  example: { broken: gpt([user(), { content: 'High at 06:10.' }]), mended: gpt([user(), assistant()]) },
  check({ transcript }, report) {
    const { messages, list, purpose, format } = transcript;
    const entries = entriesOf(transcript);
    if (entries.length <= messages.length) return;
    const read = new Set<unknown>(messages.map(({ raw }) => raw));
    entries.forEach((entry, slot) => {
      if (read.has(entry) || entry === undefined) return;
      const bookkeeping =
        isObject(entry) && !['content', 'parts', 'messages', 'tool_calls'].some((key) => key in entry);
      if (bookkeeping && purpose !== 'request') return;
      report({
        field: [...list, slot],
        message: `this entry is not a message of ${format.name}, and was not checked`,
        doubtful: purpose !== 'request',
      });
    });
  },
};
