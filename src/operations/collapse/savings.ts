/** Loops and repeats as users see them, with what folding them saves. */

import type { Context } from '../../model/context.js';
import type { TokenCounter } from '../../model/counter.js';
import { type Edit, isPart } from '../../model/edits.js';
import { resultsOf } from '../../model/pairing.js';
import { identify } from '../../model/report.js';
import type { Position, Revision } from '../../model/revision.js';
import type { Part } from '../../model/transcript.js';
import { type Loop, loopsIn } from '../../policy/loops.js';
import { contentOf } from '../../policy/references.js';
import { append, increase, sum } from '../../util/collections.js';
import { foldCopies, savedBy } from './fold.js';
import type { CollapseOptions } from './repeats.js';
import { Repeats } from './repeats.js';

/** A loop in a conversation. Its position and `callId` are those of its first call. */
export interface LoopRecord extends Position {
  /** One call again and again, a short cycle of calls, or one error from calls that differ. */
  kind: 'call' | 'cycle' | 'error';
  /** The tools of one round, in order. */
  tools: string[];
  repeats: number;
  callId?: string;
  /** The tokens that folding it saves. */
  saved: number;
}

export interface Savings {
  /** How many results become notes, and the tokens that this saves. */
  results: number;
  saved: number;
  loops: LoopRecord[];
}

/** Works out what `collapse` would do by default, without editing. */
export function savingsIn(revision: Revision, options: Context<CollapseOptions>, counter: TokenCounter): Savings {
  const policy = options.policyFor(revision.transcript.format);
  const edits = mayHaveCopies(revision) ? foldCopies(new Repeats(revision, policy, options), counter, 'latest') : [];
  return {
    results: edits.length,
    saved: sum(edits, (edit) => savedBy(edit, counter)),
    loops: loopRecords(revision, [{ revision, edits }], options, counter),
  };
}

/** Whether two results may be equal. Most conversations fail this test, which spares parsing their arguments. */
function mayHaveCopies({ pairing }: Revision): boolean {
  const seen = new Map<number, string[]>();
  for (const { result } of pairing.exchanges) {
    if (!result) continue;
    const content = contentOf(result);
    const alike = seen.get(content.length);
    // Comparing is quicker than hashing while there are few of one length, and after that the answer may be a guess.
    if (alike && (alike.length > 8 || alike.includes(content))) return true;
    append(seen, content.length, content);
  }
  return false;
}

/** Returns the loops of a revision, each with what the steps that follow it took out. */
export function loopRecords(
  start: Revision,
  steps: readonly { revision: Revision; edits: readonly Edit[] }[],
  options: Context<CollapseOptions>,
  counter: TokenCounter,
): LoopRecord[] {
  const loops = loopsIn(start.transcript, start.pairing, options.policyFor(start.transcript.format));
  if (loops.length === 0) return [];
  // Each step reads the conversation anew, so a part is known by its place in the input.
  const placeOf = (part: Part, revision: Revision): string => JSON.stringify([part.kind, revision.positionOf(part)]);
  const saved = new Map<string, number>();
  for (const { revision, edits } of steps) {
    for (const edit of edits)
      if (edit.target && isPart(edit.target)) increase(saved, placeOf(edit.target, revision), savedBy(edit, counter));
  }
  return loops.map((loop) => ({
    kind: loop.kind,
    tools: loop.tools,
    repeats: loop.repeats,
    saved: sum(partsOf(loop), (part) => saved.get(placeOf(part, start)) ?? 0),
    ...start.positionOf(loop.first),
    callId: identify(loop.first).callId,
  }));
}

export function partsOf({ exchanges }: Loop): Part[] {
  return exchanges.flatMap((exchange) => [exchange.call, ...resultsOf(exchange)]);
}
