/** What the library's `pack` returns. The gateway answers with the same, and must not import the vocabularies. */
import { isContainer, valueAt } from '../json/value.js';
import type { Context } from '../model/context.js';
import type { Revision } from '../model/revision.js';
import type { Message, Transcript } from '../model/transcript.js';
import { warnOfLoggedContext } from '../operations/pack/logged-context.js';
import { describeLostSources } from '../operations/pack/lost-sources.js';
import type { PackOptions } from '../operations/pack/options.js';
import type { Packed } from '../operations/pack/pack.js';
import type { Decision } from '../operations/pack/select.js';
import { increase } from '../util/collections.js';
import type { MessageOf, Opened } from './input.js';
import { type RewriteResult, resultOf } from './repair.js';

export interface PackResult<T> extends RewriteResult<T> {
  /** The messages of `output`. */
  kept: MessageOf<T>[];
  /** The messages of the input of which nothing is left. */
  dropped: MessageOf<T>[];
  /** What `output` counts, as `stats` counts it. */
  tokens: number;
  /** With the option `explain`: each unit, its tokens, and why it was kept or dropped. */
  units?: Decision[];
}

export function packResultOf<T>(opened: Opened<T>, packed: Packed, options: Context<PackOptions>): PackResult<T> {
  const { revision, tokens } = packed;
  const { original, transcript } = revision;
  const losses = packed.lostSources > 0 ? [describeLostSources(packed.lostSources, 1)] : [];
  return {
    ...resultOf(
      opened,
      { ...packed, warnings: [...packed.warnings, ...losses, ...warnOfLoggedContext(packed, options)] },
      options,
    ),
    kept: entriesOf(transcript, transcript.messages) as MessageOf<T>[],
    dropped: entriesOf(original, droppedIn(revision)) as MessageOf<T>[],
    tokens,
    ...(options.explain && { units: packed.explain() }),
  };
}

function droppedIn(revision: Revision): Message[] {
  const { messages } = revision.transcript;
  // Survivors are counted, because a caller may put one object in its history twice.
  const survivors = new Map<unknown, number>();
  for (const message of messages) increase(survivors, revision.inputOf(message));
  // A repair may have moved a message's blocks into another.
  const edited = messages.filter((message) => revision.inputOf(message) !== message.raw);
  const blocks = new Set(edited.flatMap(({ parts }) => parts.map(({ raw }) => raw)).filter(isContainer));
  return revision.original.messages.filter(({ raw, parts }) => {
    const left = survivors.get(raw);
    if (left) survivors.set(raw, left - 1);
    return left === undefined ? !parts.some((part) => isContainer(part.raw) && blocks.has(part.raw)) : left === 0;
  });
}

function entriesOf({ root, list, inner }: Transcript, messages: readonly Message[]): unknown[] {
  return messages.map(({ raw, path }) => (inner.length === 0 ? raw : valueAt(root, path.slice(0, list.length + 1))));
}
