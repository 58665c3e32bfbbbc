/** Claude Code's session files. */
import { set } from '../../json/patch.js';
import { asArray, asObject, type JsonObject } from '../../json/value.js';
import { sum } from '../../lists.js';
import { type Edit, type NewContent, setField } from '../../transcript/edits.js';
import type { Role, Transcript } from '../../transcript/model.js';
import { blockWriter } from '../anthropic/blocks.js';
import { spellBlocks, spellText } from '../common/content.js';
import { Evidence, type Format } from '../format.js';
import { numberIn, SESSION_RULES } from '../session/records.js';
import { readSession } from './read.js';
import { isSynthetic, replyIdOf } from './records.js';
import { storeSession } from './store.js';

const CACHE_FIELDS = ['cache_read_input_tokens', 'cache_creation_input_tokens'];

function newRecord(role: Role, content: readonly NewContent[]): JsonObject {
  if (role !== 'assistant') return { type: 'user', message: { role: 'user', content: spellBlocks(content) } };
  const usage = { input_tokens: 0, output_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };
  const reply = {
    type: 'message',
    role,
    model: '<synthetic>',
    content: spellBlocks(content),
    stop_reason: 'end_turn',
    usage,
  };
  return { type: 'assistant', message: reply };
}

/** The client takes the size of the context from the newest reply. */
function recount({ messages }: Transcript, tokens: number): Edit[] {
  const newest = messages.findLast(({ role, raw }) => role === 'assistant' && !isSynthetic(raw));
  return messages.flatMap((message) => {
    if (!newest || replyIdOf(message.raw) !== replyIdOf(newest.raw)) return [];
    const usage = asObject(asObject(message.raw.message).usage);
    if (sum(['input_tokens', ...CACHE_FIELDS], (field) => numberIn(usage[field])) <= tokens) return [];
    const lowered = [
      ['input_tokens', tokens],
      ...CACHE_FIELDS.map((field) => [field, 0]),
      ...(asArray(usage.iterations).length > 0 ? [['iterations', []]] : []),
    ];
    return lowered.map(([field, value]) => setField(message, ['message', 'usage', String(field)], value));
  });
}

export const claudeCode: Format = {
  name: 'claude-code',
  api: 'anthropic',
  preset: 'claude-code',
  rules: {
    ...SESSION_RULES,
    // The client drops the later call and its result.
    'reused-call-id': 'error',
    'invalid-utf8': 'warning',
    'lone-surrogate': 'warning',
    'empty-text': 'warning',
    'arguments-not-object': 'warning',
    'dangling-server-call': 'warning',
  },
  turns: { joinsAssistant: true, results: 'next-run' },
  recognize: () => Evidence.none,
  isSessionRecord: (record) =>
    typeof record.type === 'string' &&
    ((typeof record.uuid === 'string' && 'parentUuid' in record) ||
      (record.type.startsWith('api-request') && 'sessionId' in record)),
  read: (site) => ({ ...readSession(site), format: claudeCode }),

  write: {
    ...blockWriter,
    message: newRecord,
    result: (call, text) => ({
      ...newRecord('user', [{ raw: blockWriter.result(call, text) }]),
      toolUseResult: text,
      sourceToolAssistantUUID: call.message.raw.uuid,
    }),
    content(result, content) {
      // The copy that is kept for display shrinks with the one that is sent.
      const copy =
        'toolUseResult' in result.message.raw
          ? [set(['toolUseResult'], spellText(content.filter((item) => typeof item === 'string')))]
          : [];
      return [...blockWriter.content(result, content), ...copy];
    },
    recount,
    store: storeSession,
  },
};
