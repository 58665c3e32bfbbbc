/** Turns an amount of room into edits: what is dropped, cleared and cut, and the recap that is left of it. */

import { drop, type Edit, insertMessage } from '../../model/edits.js';
import type { Message, Part, Result, Text } from '../../model/transcript.js';
import { dropAllBut, type Unit } from '../../model/units.js';
import { gather, lazy, sum } from '../../util/collections.js';
import { type Evicted, placeOfRecap, type RecapWriter } from './recap.js';
import { ResultRewrites } from './rewrites.js';
import type { Choice, Selection, UnitSelector } from './select.js';
import { type Reserve, stableStart, stableWindow, stepBack, type Window } from './stable.js';

export interface Plan {
  selection: Selection;
  edits: Edit[];
  /** Notes that have been given their content, and are counted as if they were folded again. */
  refoldable: Result[];
  /** What the output should count, with `unused`. */
  tokens: number;
  /** Room that is held for the recap, and that it does not fill. */
  unused: number;
  /** The signatures of the reasoning that was signed after this plan's cut, and so outlives its edits. */
  soundReasoning: ReadonlySet<string> | undefined;
  /** No plan is smaller. */
  minimal: boolean;
}

/** In less room than this, a recap would be little more than its heading. */
const SMALLEST_RECAP = 40;
/** Until a recap has this much, it takes three quarters of the room of results that are cut, and beyond that half. */
const USEFUL_RECAP = 300;
/** A stable window sets this much aside for a digest, beyond what the evicted units are expected to need. */
const SMALLEST_RESERVE = 200;

/** A recap that fills this much of its allowance leaves too little to be worth planning again for. */
const WELL_USED = 0.8;

const signaturesIn = (units: readonly Unit[], selector: UnitSelector): Set<string> =>
  new Set(
    units.flatMap(({ parts }) =>
      parts.flatMap((part) => (selector.isBound(part) && part.kind === 'reasoning' && part.signature) || []),
    ),
  );

export class Planner {
  private readonly framing: number;
  private readonly window?: () => Window;
  private readonly offered?: number;

  /** `earlier` are the recaps that were taken out of the input. */
  constructor(
    private readonly selector: UnitSelector,
    stable: boolean,
    private readonly writer: RecapWriter | undefined,
    private readonly earlier: readonly Text[],
  ) {
    const { counter } = selector.costs;
    const message: Message = { index: 0, role: 'user', parts: [], path: [], raw: {} };
    this.framing = counter.framing(message);
    if (!stable) return;
    if (selector.preference.keepsStart) {
      this.offered = stableStart(selector, this.allowed());
      return;
    }
    const carried = earlier.length > 0 ? this.framing + counter.text(earlier.map(({ text }) => text).join('\n')) : 0;
    const reserve: Reserve = {
      carried: this.allowed(carried),
      expects: (unit) => sum(unit.parts, (part) => writer?.expects?.(part, selector.costs.part(part)) ?? 0),
      // The reserve is fixed until the next cut, so it is sized by what was evicted.
      sized: (expected) => this.allowed(writer?.expects ? SMALLEST_RESERVE + expected : undefined),
    };
    this.window = lazy(() => stableWindow(selector, reserve));
  }

  plan(room: number): Plan {
    const window = this.window?.();
    if (window) {
      const fits = window.selection.tokens + window.reserved <= room;
      const choice = fits ? window : stepBack(this.selector, window, room, this.allowed());
      return this.planOf(choice, room, choice.reserved);
    }
    const choice = this.selector.choose(() => room - this.allowed(), { offered: this.offered });
    const plan = this.planOf(choice, room, this.allowed(room - choice.selection.tokens));
    if (!this.writer?.returnsUnusedBudget || this.offered !== undefined) return plan;
    const recap = plan.tokens - choice.selection.tokens;
    if (recap < 0 || recap > this.allowed() * WELL_USED) return plan;
    const fuller = this.selector.choose(() => room - recap);
    const { tokens } = fuller.selection;
    return tokens > choice.selection.tokens ? this.planOf(fuller, room, this.allowed(room - tokens)) : plan;
  }

  /** Returns as much of an amount of tokens as a recap may take. */
  private allowed(tokens = Number.POSITIVE_INFINITY): number {
    const allowed = Math.floor(Math.min(tokens, this.writer?.allowance ?? 0));
    return allowed < SMALLEST_RECAP ? 0 : allowed;
  }

  private planOf(choice: Choice, room: number, reserved: number): Plan {
    const { selector, writer } = this;
    const { selection } = choice;
    const kept = selector.units.filter((unit) => selection.has(unit));
    const rewrites = new ResultRewrites(selector, selection, kept);
    let { tokens } = selection;
    let allowance = this.allowed(reserved);
    let minimal = false;
    if (tokens > room) {
      // A recap never causes a cut, but where results must be cut anyway it has a share of their room.
      const theirs = room - (tokens - rewrites.cuttable);
      allowance = this.allowed(Math.max(theirs / 2, Math.min(theirs * 0.75, USEFUL_RECAP)));
      const { saved, exhausted } = rewrites.shorten(tokens + allowance - room);
      tokens -= saved;
      allowance = this.allowed(Math.min(allowance, room - tokens));
      minimal = exhausted && allowance === 0;
    }
    const stale = gather(kept, (unit) => unit.parts.filter((part) => selection.rules.isStale(part, unit)));
    const edits = dropAllBut(kept, selector.revision.transcript).concat([
      ...stale.map((part) => ({ ...drop(part), reason: 'stale-reasoning' })),
      ...rewrites.edits(),
      ...[...selection.cleared].flatMap((part) => (part.kind === 'call' ? selector.costs.clearer.editsFor(part) : [])),
    ]);
    // Reasoning holds if its request began as this one does: with the same cut, the same results and the same recap.
    const sameSince = Math.max(choice.newest, writer?.writtenAt ?? -1);
    const isSameStart = selector.isFollowed && choice.newest >= 0 && rewrites.cut.length === 0;
    const soundReasoning = isSameStart
      ? signaturesIn(
          kept.filter(({ index }) => index > sameSince),
          selector,
        )
      : undefined;
    const plan = { selection, edits, soundReasoning, refoldable: rewrites.refoldable, tokens, unused: 0, minimal };
    if (!writer || allowance === 0) return plan;

    const { counter } = selector.costs;
    const lost = this.evictedBy(choice, kept, [...rewrites.cut, ...stale], rewrites);
    const firstEdit = this.earlier.length > 0 ? 0 : (lost.units[0]?.index ?? 0);
    const place = placeOfRecap(kept, firstEdit, selector.revision.transcript);
    const nextQuestion = kept.find(
      ({ kind, messages, index }) => kind === 'user' && index <= choice.newest && (messages[0]?.index ?? 0) >= place,
    );
    const evicted = { ...lost, nextQuestion };
    const text = writer.write(evicted, allowance - this.framing, counter);
    const used = text === undefined ? 0 : this.framing + counter.text(text);
    if (text !== undefined) edits.push({ ...insertMessage(place, 'user', text), reason: writer.reason });
    const unused = writer.returnsUnusedBudget ? 0 : allowance - used;
    return { ...plan, tokens: tokens + used + unused, unused };
  }

  /** Lists what the choice removes. Units added since are left out, so that a stable window keeps its recap. */
  private evictedBy(
    { selection, newest }: Choice,
    kept: readonly Unit[],
    changed: readonly Part[],
    rewrites: ResultRewrites,
  ): Omit<Evicted, 'nextQuestion'> {
    const { units, revision } = this.selector;
    const shortened = new Set<Part>([...selection.cleared, ...changed]);
    const seen = kept.filter(({ index }) => index <= newest).flatMap(({ parts }) => parts);
    const whole = new Set([
      ...(revision.transcript.preamble?.parts ?? []),
      ...seen.filter((part) => !shortened.has(part)),
    ]);
    return {
      earlier: this.earlier,
      end: units.length - 1,
      units: units.filter((unit) => !selection.has(unit) || unit.parts.some((part) => shortened.has(part))),
      isEvicted: (part) => !whole.has(part),
      kept: [...whole],
      remnants: rewrites.cut.flatMap(
        (result) => rewrites.replacements.get(result)?.content.filter((item) => typeof item === 'string') ?? [],
      ),
    };
  }
}
