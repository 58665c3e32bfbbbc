import { deleteField, setField } from '../../../model/edits.js';
import { defineRule } from '../../../model/rule.js';
import { argumentsNotObject } from '../../../rules/content/arguments-not-object.js';
import { assistant, user } from '../../../rules/examples.js';
import { hostsWith } from '../../../targets/hosts.js';
import { gather } from '../../../util/collections.js';

/** What OpenAI refuses in the name of a speaker. */
const NOT_IN_NAMES = /[\s<|\\/>]/g;

export const unsupportedMessageField = defineRule({
  name: 'unsupported-message-field',
  severity: { hosts: { ...hostsWith('refusedFields'), openai: 'error' }, portable: false },
  after: argumentsNotObject,
  summary:
    "A message has a field that the host refuses: another host's `reasoning_content` or the like for Mistral and Groq, or a `name` with a space in it for OpenAI.",
  remedy: 'Deletes the field, or puts _ in the name.',
  refusals: { chat: "property 'reasoning_content' is unsupported" },
  alsoKnownAs: ['extra_forbidden … reasoning_content … Extra inputs are not permitted'],
  recognizedBy: [
    /extra_forbidden|property \S+ is unsupported|messages\[\d+\]\.name\b.{0,30}pattern/,
    /(reasoning_content|reasoning_details|thinking_blocks).{0,60}(not permitted|unsupported|not supported|not allowed)|extra inputs are not permitted.{0,40}messages/,
  ],
  advice:
    'Cerebras and Fireworks refuse such fields too: name `--target groq` for them. If the error names another field, delete that one.',
  sources: ['BerriAI/litellm#30835', 'janhq/jan#8136', 'Kilo-Org/kilocode#10375', 'microsoft/autogen#4157'],
  example: {
    broken: [user(), { ...assistant(), reasoning_content: 'Look it up.' }, user('And at Cork?')],
    options: { target: 'mistral' },
  },
  check({ transcript: { messages, purpose }, hosts }, report) {
    const refused = gather(hosts, ({ refusedFields = [] }) => refusedFields);
    const checksNames = hosts.some(({ name, named }) => name === 'openai' && (named || purpose === 'request'));
    if (refused.length === 0 && !checksNames) return;
    for (const at of messages) {
      for (const key of refused) {
        if (at.raw[key] !== undefined)
          report({
            at,
            field: [key],
            message: `the host refuses the field ${key}`,
            fix: () => [deleteField(at, [key])],
          });
      }
      const legal = checksNames ? at.name?.replace(NOT_IN_NAMES, '_') : at.name;
      if (legal !== at.name)
        report({
          at,
          field: ['name'],
          message: "the speaker's name has a space or one of < > | / \\",
          fix: () => [setField(at, ['name'], legal)],
        });
    }
  },
});
