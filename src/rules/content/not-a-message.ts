import { asArray, asObject, isObject, valueAt } from '../../json/value.js';
import { Evidence, type Format } from '../../model/format.js';
import { isMessageOf } from '../../model/recognize.js';
import { defineRule } from '../../model/rule.js';
import { entriesOf, hasOtherEntries } from '../../model/transcript.js';
import { assistant, gpt, user } from '../examples.js';

export const notAMessage = defineRule({
  name: 'not-a-message',
  // A session's bookkeeping records are no faults.
  severity: { default: 'error', sessions: 'off' },
  summary:
    'An entry of the history is not an object, or has no role or an unknown one. It is only a warning for an unknown role, and in a log where the entry cannot hide calls. Bookkeeping records in a log pass in silence.',
  refusals: { chat: "Missing required parameter: 'messages[…].role'." },
  recognizedBy: [/missing required parameter: messages\[\d+\]\.role|messages\.\d+\.role: field required/],
  sources: ['ChatCompletionMessageParam in the openai SDK'],
  example: { broken: gpt([user(), { content: 'High at 06:10.' }]), mended: gpt([user(), assistant()]) },
  check({ transcript, options, formats }, report) {
    const isMessage = (value: unknown): boolean => isMessageOf(value, formats);
    const { root, messages, list, inner, purpose, format } = transcript;
    // Providers gain roles, so an unknown one is no sure fault.
    for (const at of messages) {
      const { role } = at.raw;
      if (typeof role !== 'string') continue;
      if (at.role === 'other') {
        report({ at, field: ['role'], message: `the role is not one that ${format.name} has`, warnOnly: true });
      } else if (role !== role.trim()) {
        report({ at, field: ['role'], message: 'the role has space around it', warnOnly: true });
      }
    }
    if (!hasOtherEntries(transcript)) return;
    const read = new Set<unknown>(messages.map(({ raw }) => raw));
    entriesOf(transcript).forEach((entry, slot) => {
      if (read.has(entry)) return;
      const wrapper = inner.length > 0 && options.path === undefined ? valueAt(root, [...list, slot]) : undefined;
      if (isObject(wrapper) && [wrapper, entry].some((value) => Object.values(asObject(value)).some(isMessage))) {
        const message = `this entry has its message elsewhere than under ${inner.join('.')}: choose with --path`;
        report({ field: [...list, slot], message, hidesPairs: true });
        return;
      }
      // A session keeps a dropped reply without its content, for the sake of its usage.
      if (entry === undefined || (format.kind === 'session' && asObject(entry).content === '')) return;
      const bookkeeping =
        isObject(entry) && !['content', 'parts', 'messages', 'tool_calls'].some((key) => key in entry);
      if (bookkeeping && purpose !== 'request') return;
      const hidesPairs = asArray(entry).some(isMessage) || lacksOnlyRole(entry, format);
      report({
        field: [...list, slot],
        message: `this entry is not a message of ${format.name}, and was not checked`,
        warnOnly: purpose !== 'request' && !hidesPairs,
        hidesPairs,
      });
    });
  },
});

/** Whether the entry would hold calls if it had a role. */
function lacksOnlyRole(entry: unknown, format: Format): boolean {
  return format.kind === 'messages' && format.recognize({ ...asObject(entry), role: 'assistant' }) === Evidence.calls;
}
