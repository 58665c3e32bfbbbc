import { valueAt } from '../json/value.js';
import { increase } from '../lists.js';
import type { PackOptions } from '../pack/options.js';
import { type Decision, type Packed, pack as packRevision } from '../pack/pack.js';
import { warningsOf } from '../rules/repair.js';
import type { Message, Transcript } from '../transcript/model.js';
import { type History, type MessageOf, type Opened, open } from './input.js';
import { type RewriteResult, resultOf } from './repair.js';

export type { Pin } from '../pack/pins.js';
export type { Score, Strategy, UnitView } from '../pack/strategies.js';
export type { Decision, PackOptions };

export interface PackResult<T> extends RewriteResult<T> {
  /** The messages of `output`. */
  kept: MessageOf<T>[];
  /** The messages of the input of which nothing is left. */
  dropped: MessageOf<T>[];
  /** What `output` counts, as `stats` counts it. */
  tokens: number;
  warnings: string[];
  /** With the option `explain`: each unit, its tokens, and why it was kept or dropped. */
  units?: Decision[];
}

/** Repairs a history and fits it to a budget. Throws `BudgetError` when what is pinned cannot fit. */
export function pack<T extends History>(input: T, given: PackOptions): PackResult<T> {
  const options = { ...given };
  const opened = open(input, options);
  return packResultOf(opened, packRevision(opened.revision, options), options);
}

function packResultOf<T>(opened: Opened<T>, packed: Packed, options: PackOptions): PackResult<T> {
  const { revision, tokens } = packed;
  const { original, transcript } = revision;
  // Counted, because a caller may put one object in its history twice.
  const survivors = new Map<unknown, number>();
  for (const message of transcript.messages) increase(survivors, revision.inputOf(message));
  const dropped = original.messages.filter(({ raw }) => {
    increase(survivors, raw, -1);
    return (survivors.get(raw) ?? 0) < 0;
  });
  return {
    ...resultOf(opened, packed, options),
    kept: entriesOf(transcript, transcript.messages) as MessageOf<T>[],
    dropped: entriesOf(original, dropped) as MessageOf<T>[],
    tokens,
    warnings: warningsOf(revision, options),
    ...(options.explain && { units: packed.explain() }),
  };
}

function entriesOf({ root, list, inner }: Transcript, messages: readonly Message[]): unknown[] {
  return messages.map(({ raw, path }) => (inner.length === 0 ? raw : valueAt(root, path.slice(0, list.length + 1))));
}
