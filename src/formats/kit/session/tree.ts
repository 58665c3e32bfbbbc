/** Sessions in which each record names its parent. The conversation is the path from a leaf back to the root. */
import { stringify } from '../../../json/text.js';
import { asString, type JsonObject } from '../../../json/value.js';
import { deleteField, setField } from '../../../model/edits.js';
import type { SessionFault } from '../../../model/transcript.js';

/** The fields by which a client links its records, and the shape of its ids. */
export interface LinkKeys {
  id: string;
  parent: string;
  idFrom(seed: string): string;
}

export interface WalkRules {
  /** Whether a record could be the parent that another has lost. */
  isCandidate(record: JsonObject): boolean;
  isMessage(record: JsonObject): boolean;
  /** Whether the client itself steps over a missing parent, from this record to that earlier one. */
  bridges?(record: JsonObject, earlier: JsonObject): boolean;
  /** What the client does on a cycle, where it does not simply stop there. */
  onCycle?: string;
}

export class Tree {
  readonly faults: SessionFault[] = [];
  /** The slot of each id. If two records share an id, the clients read the later one. */
  readonly slots = new Map<unknown, number>();
  /** Parents that the client substitutes for the ones in the file. */
  readonly substitutes = new Map<number, unknown>();

  constructor(
    readonly records: readonly JsonObject[],
    readonly keys: LinkKeys,
    /** A header's id names the session, and is no part of the tree. */
    isHeader?: (record: JsonObject) => boolean,
  ) {
    records.forEach((record, slot) => {
      const id = asString(record[keys.id]);
      if (id === undefined || isHeader?.(record)) return;
      const earlier = this.slots.get(id);
      if (earlier !== undefined) this.faults.push(this.duplicate(earlier, slot));
      this.slots.set(id, slot);
    });
  }

  at(slot: number): JsonObject {
    return this.records[slot] ?? {};
  }

  parentIdOf(slot: number): unknown {
    return this.substitutes.has(slot) ? this.substitutes.get(slot) : this.at(slot)[this.keys.parent];
  }

  /** Returns the slots that the client reaches, oldest first. The walk goes on past a break, to count what it loses. */
  walk(leaf: number, rules: WalkRules): number[] {
    const path = new Set<number>();
    const breaks: Break[] = [];
    let reached: number | undefined;
    let messages = 0;
    for (let slot: number | undefined = leaf; slot !== undefined; ) {
      path.add(slot);
      if (rules.isMessage(this.at(slot))) messages++;
      const parentId = this.parentIdOf(slot);
      const parent = this.slots.get(parentId);
      if (parentId === null) break;
      if (parent !== undefined && !path.has(parent)) {
        slot = parent;
        continue;
      }
      const earlier = this.nearestBefore(slot, path, rules);
      if (parentId === undefined && earlier === undefined) break;
      const cycle = parent !== undefined;
      const bridged =
        !cycle &&
        parentId !== undefined &&
        earlier !== undefined &&
        Boolean(rules.bridges?.(this.at(slot), this.at(earlier)));
      if (!bridged) reached ??= path.size;
      breaks.push({ slot, earlier, cycle, bridged, messagesAfter: messages });
      slot = earlier;
    }
    for (const each of breaks) this.faults.push(this.describe(each, messages - each.messagesAfter, rules));
    return [...path].slice(0, reached).reverse();
  }

  /** A client appends, so a lost parent was most likely the record written just before. */
  private nearestBefore(slot: number, path: ReadonlySet<number>, rules: WalkRules): number | undefined {
    for (let earlier = slot - 1; earlier >= 0; earlier--) {
      const winner = this.slots.get(this.at(earlier)[this.keys.id]);
      if (winner !== undefined && !path.has(winner) && rules.isCandidate(this.at(winner))) return winner;
    }
    return undefined;
  }

  private describe({ slot, earlier, cycle, bridged }: Break, lost: number, { onCycle }: WalkRules): SessionFault {
    const loss =
      lost === 0
        ? 'no earlier message is in the file'
        : `the client would lose the ${lost} message${lost === 1 ? '' : 's'} before it`;
    const outcome = bridged ? 'the client bridges the gap' : (cycle && onCycle) || loss;
    const parent = earlier === undefined ? null : this.at(earlier)[this.keys.id];
    const gap =
      this.parentIdOf(slot) === undefined ? 'the record names no parent' : "the record's parent is not in the file";
    return {
      rule: cycle ? 'parent-cycle' : 'broken-parent',
      slot,
      message: `${cycle ? 'the parent links run in a circle' : gap}: ${outcome}`,
      healed: !cycle && (bridged || lost === 0),
      fix: () => [setField(undefined, [slot, this.keys.parent], parent)],
    };
  }

  private duplicate(earlier: number, slot: number): SessionFault {
    const isCopy = (): boolean => stringify(this.at(earlier)) === stringify(this.at(slot));
    return {
      rule: 'duplicate-record',
      slot,
      message: 'the record has the id of an earlier one, and the client reads only this one',
      // The fix deletes the later of two equal records. If they differ, it deletes the earlier, which is never read.
      fix: () => [deleteField(undefined, [isCopy() ? slot : earlier])],
    };
  }
}

interface Break {
  slot: number;
  earlier: number | undefined;
  cycle: boolean;
  bridged: boolean;
  messagesAfter: number;
}
