/** What `opencode session export` prints. It is read-only, because importing an export loses unfinished replies. */

import { asArray, asObject, asString, type JsonObject } from '../../json/value.js';
import type { ReadOnlyFormat } from '../../model/format.js';
import { loneSurrogate } from '../../rules/content/lone-surrogate.js';
import { danglingCall } from '../../rules/pairing/dangling-call.js';
import { duplicateRecord } from '../../rules/session.js';
import { readSession } from './read.js';

function isExport({ info, messages }: JsonObject): boolean {
  const { id, time } = asObject(info);
  const first = asObject(asArray(messages)[0]);
  const isOwn = 'time' in first || ('info' in first && 'parts' in first) || time !== undefined;
  return typeof id === 'string' && id.startsWith('ses') && Array.isArray(messages) && isOwn && !('role' in first);
}

export const opencode: ReadOnlyFormat<'opencode'> = {
  name: 'opencode',
  kind: 'session',
  preset: 'opencode',
  severities: [
    [duplicateRecord, 'error'],
    [danglingCall, 'warning'],
    [loneSurrogate, 'warning'],
  ],
  turns: { results: 'next-run' },
  isSessionRecord: () => false,
  listInDocument: (record) => (isExport(record) ? ['messages'] : undefined),
  identify({ root }) {
    const { id, title, location, directory = asObject(location).directory } = asObject(asObject(root).info);
    return { id: asString(id), title: asString(title), project: asString(directory) };
  },
  read: (history) => ({ ...readSession(history), format: opencode }),
};
