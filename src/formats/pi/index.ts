/** pi's session files. */

import { textOf } from '../../json/text.js';
import type { JsonObject } from '../../json/value.js';
import type { OwnRules, SessionFormat } from '../../model/format.js';
import { argumentsNotObject } from '../../rules/content/arguments-not-object.js';
import { emptyText } from '../../rules/content/empty-text.js';
import { loneSurrogate } from '../../rules/content/lone-surrogate.js';
import { trailingThinking } from '../../rules/content/trailing-thinking.js';
import { invalidUtf8 } from '../../rules/file.js';
import { danglingCall } from '../../rules/pairing/dangling-call.js';
import { identify, readSession } from './read.js';
import { loneReasoning } from './rules/lone-reasoning.js';
import { isFromClaude, isHeader, replyOf } from './tree.js';
import { writer } from './write.js';

const ENTRY_TYPES =
  /^(message|compaction|context_edit|branch_summary|custom(_message)?|(model|thinking_level)_change)$/;

function isSessionRecord(record: JsonObject): boolean {
  if (typeof record.timestamp !== 'string') return false;
  if (isHeader(record)) return 'id' in record && 'cwd' in record;
  const { role, stopReason } = replyOf(record);
  return (
    ENTRY_TYPES.test(textOf(record.type)) &&
    (('parentId' in record && 'id' in record) || role === 'toolResult' || stopReason !== undefined)
  );
}

const RULES = [loneReasoning] as const;

export const pi: SessionFormat<'pi'> & OwnRules<typeof RULES> = {
  name: 'pi',
  kind: 'session',
  preset: 'pi',
  rules: RULES,
  severities: [
    [trailingThinking, 'error'],
    [argumentsNotObject, 'error'],
    [danglingCall, 'warning'],
    [invalidUtf8, 'warning'],
    [loneSurrogate, 'warning'],
    [emptyText, 'warning'],
  ],
  turns: { results: 'next-run' },
  isSessionRecord,

  read(ref) {
    const session = readSession(ref);
    const lastReply = session.messages.findLast(({ role }) => role === 'assistant');
    return { ...session, format: lastReply && isFromClaude(lastReply.raw) ? piOnClaude : pi };
  },

  identify,
  write: writer,
};

/** One log can hold several providers. The rules are those of the one that answered last. */
const piOnClaude: SessionFormat = { ...pi, api: 'anthropic' };
