/** The new content of the results that stay: cleared, inherited from a copy that has gone, or cut. */

import type { Edit } from '../../model/edits.js';
import { clearedNote, isNote } from '../../model/notes.js';
import type { CompiledPolicy } from '../../model/policy.js';
import type { Revision } from '../../model/revision.js';
import type { Content, Result } from '../../model/transcript.js';
import type { Unit } from '../../model/units.js';
import { linksIn, sameCalls } from '../../policy/references.js';
import { gather, sum } from '../../util/collections.js';
import { isCuttable } from './cut.js';
import type { Offload } from './offload.js';
import type { Selection, UnitSelector } from './select.js';

interface Replacement {
  content: (string | Content)[];
  reason: 'result-cleared' | 'result-too-long' | 'copy-evicted';
}

export class ResultRewrites {
  readonly replacements = new Map<Result, Replacement>();
  /** The results that were cut, as they were before. */
  readonly cut: Result[] = [];
  /** Notes that got a copy of their content, and can be folded again. */
  readonly refoldable: Result[] = [];
  private readonly staying: Set<Result>;
  /** For each note that stays, the result that now holds what it stands for. */
  private readonly holders = new Map<Result, Result>();

  constructor(
    private readonly selector: UnitSelector,
    selection: Selection,
    kept: readonly Unit[],
  ) {
    const results = gather(kept, ({ parts }) => parts.filter(isCuttable));
    this.staying = new Set(results.filter((result) => !selection.cleared.has(result)));
    for (const result of results) if (!this.staying.has(result)) this.clear(result);
    for (const { source, notes } of selector.references.sets) {
      const left = notes.filter((note) => this.staying.has(note));
      const holder = this.staying.has(source) ? source : left[0];
      if (!holder) continue;
      for (const note of left) if (note !== holder) this.holders.set(note, holder);
      if (holder !== source) for (const note of left) this.inherit(note, source);
    }
    for (const [note, result] of selector.references.ahead) if (this.staying.has(note)) this.holders.set(note, result);
  }

  /** The tokens of the results that could be cut. */
  get cuttable(): number {
    return sum(this.wholeResults().keys(), (result) => this.selector.costs.counter.part(result));
  }

  /** Saves `excess` tokens if it can. */
  shorten(excess: number): { saved: number; exhausted: boolean } {
    const whole = this.wholeResults();
    const cuts = this.selector.costs.cutter.save([...whole.keys()], excess);
    for (const [seen, result] of whole) {
      const content = cuts.contents.get(seen);
      if (!content) continue;
      this.replacements.set(result, { content, reason: 'result-too-long' });
      this.staying.delete(result);
      this.cut.push(result);
    }
    return cuts.exhausted ? { saved: cuts.saved + this.cutCleared(), exhausted: true } : cuts;
  }

  /** Cuts cleared results to nothing instead, where that note is the shorter one. Returns the tokens that it saves. */
  private cutCleared(): number {
    const { costs, references } = this.selector;
    return sum([...this.replacements], ([result, { reason }]) => {
      if (reason !== 'result-cleared' || references.concerns(result)) return 0;
      const { contents, saved } = costs.cutter.save([result], Number.POSITIVE_INFINITY);
      const content = contents.get(result);
      const gain = costs.clearer.cost(result) - (costs.part(result) - saved);
      if (!content || gain <= 0) return 0;
      this.replacements.set(result, { content, reason: 'result-too-long' });
      return gain;
    });
  }

  edits(): Edit[] {
    // A note may point at a note.
    for (let changed = true; changed; ) {
      changed = false;
      for (const [note, holder] of this.holders) {
        if (!isCuttable(holder) || this.staying.has(holder) || !this.staying.delete(note)) continue;
        this.clear(note);
        changed = true;
      }
    }
    return [...this.replacements].map(([target, replacement]) => ({ op: 'replace', target, ...replacement }));
  }

  private clear(result: Result): void {
    const { costs, references } = this.selector;
    const stored = references.setOf(result)?.source ?? result;
    this.replacements.set(result, { content: [costs.clearer.noteFor(stored)], reason: 'result-cleared' });
  }

  private inherit(note: Result, source: Result): void {
    const content = source.content.map((part) => (part.kind === 'text' ? part.text : part));
    this.replacements.set(note, { content, reason: 'copy-evicted' });
    this.refoldable.push(note);
  }

  /** Maps each result that is not a note, with any content that it inherits, to the result as it is logged. */
  private wholeResults(): Map<Result, Result> {
    const whole = [...this.staying].filter((result) => !this.holders.has(result));
    const contentOf = (result: Result): Content[] => (this.selector.references.setOf(result)?.source ?? result).content;
    return new Map(whole.map((result) => [{ ...result, content: contentOf(result) }, result]));
  }
}

/**
 * A result that is cut down to a bare note has nothing left to point at, so the notes that meant it are cleared.
 * This serves the cuts of `maxResult`, which come before any selection. Once they are made, the links can no longer be found.
 */
export function withStrandedCleared(
  cuts: Edit[],
  revision: Revision,
  policy: CompiledPolicy,
  offload: Offload | undefined,
): Edit[] {
  const isBare = (edit: Edit): boolean =>
    edit.op === 'replace' && typeof edit.content[0] === 'string' && isNote(edit.content[0]);
  const emptied = new Set<unknown>(cuts.filter(isBare).map(({ target }) => target));
  if (emptied.size === 0) return cuts;
  const edits = new Map<unknown, Edit>(cuts.map((edit) => [edit.target, edit]));
  for (const { from, to, reference } of linksIn(revision.pairing, sameCalls(policy))) {
    if (!emptied.has(to.result)) continue;
    const stored = reference.relation === 'repeated' ? offload?.pathOfResult(to.result) : undefined;
    const content = [clearedNote('result', stored)];
    edits.set(from.result, { op: 'replace', target: from.result, content, reason: 'result-cleared' });
  }
  return [...edits.values()];
}
