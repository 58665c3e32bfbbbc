import { asString, isPresent, valueAt } from '../../../json/value.js';
import { setField } from '../../../model/edits.js';
import { note } from '../../../model/notes.js';
import { defineRule } from '../../../model/rule.js';
import { calling, chatCall, functionTool, gpt, tool, user } from '../../../rules/examples.js';
import { assistantLast } from '../../../rules/order/assistant-last.js';

/** The models that think unless they are told not to. */
const THINKS = /deepseek-(reasoner|v[4-9])|kimi-(k2[.-](thinking|[5-9])|k[3-9]|for-coding)/i;

export const missingReasoningContent = defineRule({
  name: 'missing-reasoning-content',
  severity: { hosts: { deepseek: 'error', kimi: 'error' }, portable: false },
  after: assistantLast,
  summary:
    'In thinking mode, an assistant message has no `reasoning_content`. Kimi wants it on every message with calls. DeepSeek wants it on those of the open tool loop, and says that it wants it on all.',
  remedy:
    'Copies it from `reasoning` if it is there. Otherwise adds it: empty for DeepSeek, and as a short note for Kimi.',
  refusals: { chat: 'The `reasoning_content` in the thinking mode must be passed back to the API.' },
  alsoKnownAs: ['thinking is enabled but reasoning_content is missing in assistant tool call message'],
  recognizedBy: [/reasoning_content.{0,40}(missing|must be passed|is required)|missing reasoning_content/],
  sources: [
    'anomalyco/opencode#24722',
    'spacedriveapp/spacebot#364',
    'https://api-docs.deepseek.com/guides/thinking_mode',
  ],
  example: {
    broken: gpt([user(), calling(chatCall('t1')), tool('t1')], { model: 'deepseek-reasoner', tools: [functionTool()] }),
  },
  check({ transcript, hosts, options }, report) {
    const { root, messages, tools } = transcript;
    const isKimi = hosts.some(({ name }) => name === 'kimi');
    const mode = valueAt(root, ['thinking', 'type']);
    const thinks = mode === 'enabled' || THINKS.test(options.modelNameFor(transcript) ?? '');
    if (mode === 'disabled' || (!thinks && !options.target) || (tools.length === 0 && !isKimi)) return;
    const question = messages.findLastIndex(({ role }) => role === 'user');
    for (const at of messages) {
      const { reasoning_content: given, reasoning } = at.raw;
      const hasCalls = at.parts.some(({ kind }) => kind === 'call');
      if (at.role !== 'assistant' || (isKimi ? given || !hasCalls : isPresent(given))) continue;
      const isRefused = thinks && hasCalls && !isPresent(given) && (isKimi || at.index > question);
      const value = asString(reasoning) || (isKimi ? note('no reasoning was recorded.') : '');
      report({
        at,
        message: 'the assistant message has no reasoning_content',
        warnOnly: !isRefused,
        fix: () => [setField(at, ['reasoning_content'], value)],
      });
    }
  },
});
