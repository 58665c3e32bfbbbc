/** Tracks the results that are only a note pointing at another result, as no note may outlive what it points at. */

import type { Pairing } from '../../model/pairing.js';
import type { CompiledPolicy } from '../../model/policy.js';
import type { Part, Result } from '../../model/transcript.js';
import { need, type Unit } from '../../model/units.js';
import { linksIn, sameCalls } from '../../policy/references.js';

/** A result, and the later notes that repeat it. If it goes, the first note that stays inherits its content. */
export interface SharedResult {
  source: Result;
  notes: Result[];
}

export class ResultReferences {
  readonly sets: SharedResult[] = [];
  /** Notes that point ahead. What they point at may differ from what they said, so they need it, and never inherit. */
  readonly ahead = new Map<Result, Result>();
  private readonly concerned = new Set<Result>();
  private readonly members = new Map<Part, SharedResult>();

  constructor(pairing: Pairing, units: readonly Unit[], policy: CompiledPolicy) {
    const notes = linksIn(pairing, sameCalls(policy)).map(({ from, to }) => ({
      note: from.result,
      standsFor: to.result,
    }));
    if (notes.length === 0) return;
    const unitOf = new Map(units.flatMap((unit) => unit.parts.map((part) => [part, unit] as const)));
    for (const { note, standsFor } of notes) {
      this.concerned.add(note).add(standsFor);
      const [from, to] = [unitOf.get(note), unitOf.get(standsFor)];
      if (!from || !to) continue;
      if (to.index < from.index) this.join(note, standsFor);
      else {
        this.ahead.set(note, standsFor);
        if (from !== to) need(from, to);
      }
    }
  }

  /** Whether a result is a note, or one that a note points at. */
  concerns(result: Result): boolean {
    return this.concerned.has(result);
  }

  setOf(part: Part): SharedResult | undefined {
    return this.members.get(part);
  }

  private join(note: Result, source: Result): void {
    let set = this.members.get(source);
    if (!set) {
      set = { source, notes: [] };
      this.sets.push(set);
      this.members.set(source, set);
    }
    set.notes.push(note);
    this.members.set(note, set);
  }
}
