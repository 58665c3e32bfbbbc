import { drop, type Edit, insertMessage } from '../../model/edits.js';
import { defineRule } from '../../model/rule.js';
import type { Message } from '../../model/transcript.js';
import { assistant, gpt, system, user } from '../examples.js';
import { isOnlyText } from '../fixes.js';
import { templateRefuses } from './template.js';

export const systemNotFirst = defineRule({
  name: 'system-not-first',
  severity: { hosts: { qwen: 'error', 'self-hosted': 'error' } },
  summary:
    "A system message is not the first message, or there are two. The chat templates of Qwen 3.5 and Gemma take only one, at the top. It is a warning where the model's template is not known.",
  remedy: 'Moves it to the top, where it joins the one that is there.',
  refusals: { chat: 'System message must be at the beginning.' },
  recognizedBy: [
    /system (message|prompt|role)s?.{0,40}(at the (beginning|start)|must be (the )?first|only.{0,20}first)|only one system message|multiple system messages/,
  ],
  sources: ['vllm-project/vllm#41114', 'dnakov/anon-kode#60'],
  example: { broken: gpt([user(), assistant(), system(), user('And at Cork?')], { model: 'Qwen/Qwen3.5-9B' }) },
  check(context, report) {
    const { messages, preamble, format } = context.transcript;
    const refuses = templateRefuses(context, 'systemFirst');
    // A client writes its own instructions anew whenever it resumes, so no edit would last.
    if (refuses === false || format.kind === 'session') return;
    const all = messages.filter(({ role }) => role === 'system');
    const misplaced = all.filter(({ index }) => index > 0);
    const canJoin = !preamble?.parts.length && all.every(isOnlyText);
    for (const at of misplaced) {
      const fix = (): Edit[] => (at === misplaced[0] ? hoist(all, at) : []);
      report({
        at,
        message: 'a system message is not the first message',
        warnOnly: !refuses,
        fix: canJoin ? fix : undefined,
      });
    }
  },
});

function hoist(all: readonly Message[], first: Message): Edit[] {
  if (all.length === 1) return [{ op: 'move-message', target: first, before: 0 }];
  const carries = all.flatMap(({ parts }) => parts);
  const texts = carries.flatMap((part) => (part.kind === 'text' ? part.text : []));
  return [...all.map(drop), { ...insertMessage(0, 'system', texts.join('\n\n')), carries }];
}
