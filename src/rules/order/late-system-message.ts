import type { Edit } from '../../transcript/edits.js';
import type { Message } from '../../transcript/model.js';
import { isFromPerson } from '../../transcript/notes.js';
import { assistant, system, user } from '../examples.js';
import type { Rule } from '../rule.js';

export const lateSystemMessage: Rule = {
  name: 'late-system-message',
  summary: 'A system message follows the assistant or a result, which Mistral refuses.',
  remedy: 'Moves it after the next user message, or to the top if there is none.',
  refusals: { chat: "Unexpected role 'system' after role 'assistant'" },
  alsoKnownAs: ["Unexpected role 'system' after role 'tool'"],
  example: { broken: [user(), assistant(), system(), user('And at Cork?')], options: { target: 'mistral' } },
  check({ transcript: { messages } }, report) {
    let previous: Message | undefined;
    for (const at of messages) {
      if (at.role !== 'system') previous = at;
      if (at.role !== 'system' || (previous?.role !== 'assistant' && previous?.role !== 'tool')) continue;
      const fix = (): Edit[] => {
        const next = messages.find((message) => message.index > at.index && isFromPerson(message));
        const before = next ? next.index + 1 : messages.findIndex(({ role }) => role !== 'system');
        return [{ op: 'move-message', target: at, before }];
      };
      report({ at, message: `a system message follows a message of the ${previous.role}`, fix });
    }
  },
};
