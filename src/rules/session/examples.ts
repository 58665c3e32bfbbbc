import type { JsonObject } from '../../json/value.js';

const TIME = '2026-01-05T09:00:00.000Z';

export const piHeader: JsonObject = { type: 'session', version: 3, id: 's1', timestamp: TIME, cwd: '/tides' };

export function piEntry(id: string, parentId: string | null, message: JsonObject): JsonObject {
  return { type: 'message', id, parentId, timestamp: TIME, message };
}

export const piReply = (...content: JsonObject[]): JsonObject => ({ role: 'assistant', content, stopReason: 'stop' });

export function piCompaction(id: string, parentId: string, firstKeptEntryId: string): JsonObject {
  return { type: 'compaction', id, parentId, timestamp: TIME, summary: 'Tides so far.', firstKeptEntryId };
}

export const codexHeader: JsonObject = {
  timestamp: TIME,
  ordinal: 0,
  type: 'session_meta',
  payload: { id: 's1', history_mode: 'paginated' },
};
export const codexItem = (payload: JsonObject): JsonObject => ({ timestamp: TIME, type: 'response_item', payload });
