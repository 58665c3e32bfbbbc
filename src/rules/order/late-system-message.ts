import type { Edit } from '../../model/edits.js';
import { isFromPerson } from '../../model/notes.js';
import { defineRule } from '../../model/rule.js';
import type { Message } from '../../model/transcript.js';
import { lazy } from '../../util/collections.js';
import { assistant, system, user } from '../examples.js';

export const lateSystemMessage = defineRule({
  name: 'late-system-message',
  severity: { hosts: { mistral: 'error' } },
  summary: 'A system message follows the assistant or a result, which Mistral refuses.',
  remedy: 'Moves it after the next user message, or to the top if there is none.',
  refusals: { chat: "Unexpected role 'system' after role 'assistant'" },
  alsoKnownAs: ["Unexpected role 'system' after role 'tool'"],
  recognizedBy: [/unexpected role system after/],
  sources: ['mistralai/mistral-common, in its validator'],
  example: { broken: [user(), assistant(), system(), user('And at Cork?')], options: { target: 'mistral' } },
  check({ transcript: { messages } }, report) {
    const places = lazy(() => destinationsIn(messages));
    let previous: Message | undefined;
    for (const at of messages) {
      if (at.role !== 'system') previous = at;
      if (at.role !== 'system' || (previous?.role !== 'assistant' && previous?.role !== 'tool')) continue;
      const fix = (): Edit[] => {
        const before = places()[at.index] ?? 0;
        return [{ op: 'move-message', target: at, before }];
      };
      report({ at, message: `a system message follows a message of the ${previous.role}`, fix });
    }
  },
});

/** Returns, for each index, the index to which a system message that stands there may move. */
function destinationsIn(messages: readonly Message[]): number[] {
  let place = messages.findIndex(({ role }) => role !== 'system');
  const places = messages.toReversed().map((message) => {
    if (isFromPerson(message)) place = message.index + 1;
    return place;
  });
  return places.reverse();
}
