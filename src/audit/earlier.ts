import { Revision } from '../transcript/revision.js';

/**
 * A session's conversation begins at its last compaction, but the file still holds the calls before it. Returns the
 * stretches of a file's history, oldest first; any other format has one.
 */
export function stretchesOf(revision: Revision): Revision[] {
  const { format, root, list, inner } = revision.transcript;
  const stretches = [revision];
  if (!format.isSessionRecord || !Array.isArray(root)) return stretches;
  for (let end = firstRecordOf(revision); end > 0; ) {
    const transcript = format.read({ root: root.slice(0, end), list, inner });
    const stretch = Revision.of(transcript, (path) => revision.positionOf(undefined, path));
    stretches.push(stretch);
    end = firstRecordOf(stretch);
  }
  return stretches.reverse();
}

/** 0 if it has no message. */
function firstRecordOf({ transcript: { messages } }: Revision): number {
  return messages.reduce((first, { path }) => Math.min(first, Number(path[0])), Number(messages[0]?.path[0] ?? 0));
}
