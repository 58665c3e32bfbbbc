/** Faults in the records and links of a session file. Its adapter finds them while it follows the links. */
import type { JsonObject } from '../json/value.js';
import type { Rule } from '../model/rule.js';
import type { SessionFault } from '../model/transcript.js';

import { text, user } from './examples.js';

/** Makes a rule that reports the session's faults of its name. */
export function sessionRule<const Name extends SessionFault['rule']>(described: Omit<Rule<Name>, 'check'>): Rule<Name> {
  return {
    ...described,
    check({ transcript }, report) {
      for (const { rule, slot, message, healed, fix } of transcript.faults ?? []) {
        if (rule === described.name) report({ field: [...transcript.list, slot], message, warnOnly: healed, fix });
      }
    },
  };
}

const TIME = '2026-01-05T09:00:00.000Z';

export const piHeader: JsonObject = { type: 'session', version: 3, id: 's1', timestamp: TIME, cwd: '/tides' };

export function piEntry(id: string, parentId: string | null, message: JsonObject): JsonObject {
  return { type: 'message', id, parentId, timestamp: TIME, message };
}

export const piReply = (...content: JsonObject[]): JsonObject => ({ role: 'assistant', content, stopReason: 'stop' });

function piCompaction(id: string, parentId: string, firstKeptEntryId: string): JsonObject {
  return { type: 'compaction', id, parentId, timestamp: TIME, summary: 'Tides so far.', firstKeptEntryId };
}

const codexHeader: JsonObject = {
  timestamp: TIME,
  ordinal: 0,
  type: 'session_meta',
  payload: { id: 's1', history_mode: 'paginated' },
};
const codexItem = (payload: JsonObject): JsonObject => ({ timestamp: TIME, type: 'response_item', payload });

export const duplicateRecord = sessionRule({
  name: 'duplicate-record',
  severity: { sessions: 'warning' },
  summary:
    "Two of a session's records have one id, usually because a line was written twice. Most clients read the later one. Copilot CLI reads both, and OpenCode refuses the import.",
  remedy: 'Drops the copy, or of two that differ the one that the client does not read.',
  example: { broken: [piHeader, piEntry('a1', null, user()), piEntry('a1', null, user())] },
});

export const SESSION_RULES = [
  sessionRule({
    name: 'missing-header',
    severity: { sessions: 'error' },
    summary: 'A session does not open with its header, and the client refuses to resume it.',
    remedy: 'Moves the header up, or makes one from what the other records say.',
    alsoKnownAs: ['does not start with session metadata', 'Session file is not a valid pi session'],
    example: { broken: [piEntry('a1', null, user())] },
  }),
  sessionRule({
    name: 'incomplete-record',
    severity: { sessions: 'error' },
    summary:
      "A session's record lacks a field without which the client skips it or will not resume: Claude Code's `uuid`, Codex's `timestamp` or last `ordinal`, pi's last `id`, a field that Copilot CLI's or OpenCode's schema demands, or the end time of an OpenCode reply.",
    remedy: 'Adds the field, from the records around it.',
    example: { broken: [codexHeader, codexItem(user())] },
  }),
  duplicateRecord,
  sessionRule({
    name: 'parent-cycle',
    severity: { sessions: 'error' },
    summary: "A session's parent links run in a circle. Claude Code forgets what came before it, and pi hangs.",
    remedy: 'Links the record that closes the circle to the one written before it.',
    example: { broken: [piHeader, piEntry('a1', 'a2', user()), piEntry('a2', 'a1', piReply(text('High at 06:10.')))] },
  }),
  sessionRule({
    name: 'broken-parent',
    severity: { sessions: 'error' },
    summary:
      "A record's parent, or the message that Gemini CLI rewinds to, is not in the session file, often because its line is torn. The client silently forgets everything before it. A gap that Claude Code bridges, of five seconds at most, is a warning.",
    remedy: 'Links the record to the one written before it, or drops the rewind, which brings the history back.',
    example: { broken: [piHeader, piEntry('a1', null, user()), piEntry('a3', 'a2', piReply(text('High at 06:10.')))] },
  }),
  sessionRule({
    name: 'broken-compaction',
    severity: { sessions: 'error' },
    summary: 'A compaction keeps records that are not in the file, so the client loses all that it was to keep.',
    remedy: 'Points the compaction at the records that are there.',
    example: { broken: [piHeader, piEntry('a1', null, user()), piCompaction('a2', 'a1', 'a0')] },
  }),
] as const;
