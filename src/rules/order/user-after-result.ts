import { insertMessage } from '../../model/edits.js';
import { ASSISTANT_FILLER } from '../../model/notes.js';
import { defineRule } from '../../model/rule.js';
import type { Message } from '../../model/transcript.js';
import { calling, chatCall, tool, user } from '../examples.js';

export const userAfterResult = defineRule({
  name: 'user-after-result',
  severity: { hosts: { mistral: 'warning', 'self-hosted': 'warning' } },
  summary: 'A user message directly follows a result. Some hosts of Mistral models refuse that.',
  remedy: 'Puts a short assistant message between them.',
  refusals: { chat: "Unexpected role 'user' after role 'tool'" },
  recognizedBy: [/unexpected role user after role tool/],
  sources: ['aliou/pi-neuralwatt#12'],
  example: {
    broken: [user(), calling(chatCall('Rt5Kp2Zq8')), tool('Rt5Kp2Zq8'), user('And at Cork?')],
    options: { target: 'mistral' },
  },
  check({ transcript: { messages, format } }, report) {
    // A client may leave out a reply that is only reasoning, so such a reply does not part the two.
    const isUnsent = (message: Message | undefined): boolean =>
      format.kind === 'session' &&
      message?.role === 'assistant' &&
      message.parts.every(({ kind }) => kind === 'reasoning');
    for (const at of messages) {
      if (at.role !== 'user' || at.parts[0]?.kind === 'result') continue;
      let before = at.index - 1;
      while (isUnsent(messages[before])) before--;
      const last = messages[before]?.parts.at(-1);
      if (last?.kind !== 'result' || last.server) continue;
      report({
        at,
        message: 'a user message directly follows a result',
        fix: () => [insertMessage(at.index, 'assistant', ASSISTANT_FILLER)],
      });
    }
  },
});
