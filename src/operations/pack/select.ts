/** Decides which units stay in a given amount of room, which of their results are cleared, and what that costs. */

import { textOf } from '../../json/text.js';
import type { Context } from '../../model/context.js';
import type { TokenCounter } from '../../model/counter.js';
import { resultText } from '../../model/notes.js';
import { isBound } from '../../model/reasoning.js';
import type { Position, Revision } from '../../model/revision.js';
import type { Model } from '../../model/target.js';
import type { Call, Message, Part, Result, Transcript } from '../../model/transcript.js';
import { need, type Unit, type UnitKind, unitsOf } from '../../model/units.js';
import { getOrCreate, sum } from '../../util/collections.js';
import { Clearer, isClearable } from './clear.js';
import { Cutter, isCuttable } from './cut.js';
import type { Offload } from './offload.js';
import { type PackOptions, unclearedOf } from './options.js';
import { Pins } from './pins.js';
import { ResultReferences } from './references.js';
import { type Preference, preferenceOf, type UnitView } from './strategies.js';

export interface Choice {
  selection: Selection;
  /** The index of the first unit that is dropped or changed. */
  firstEdit: number;
  /** The index of the newest unit that the choice was made with. Later ones have only been added to it. */
  newest: number;
}

/** Gives the tokens that a selection may take, from the tokens of its pinned units. */
type Room = (pinnedTokens: number) => number;

/** Narrows a choice, which is by default made among all units. */
interface Scope {
  /** Only the units that this choice kept can stay. */
  earlier?: Choice;
  /** The history is taken to end with the unit that has this index. */
  newest?: number;
  /** The strategy is offered only this many units, from the oldest. Pins hold beyond them. */
  offered?: number;
}

export class UnitSelector {
  readonly units: Unit[];
  readonly references: ResultReferences;
  private readonly pins: Pins;
  readonly preference: Preference;
  private readonly uncleared: number;
  private readonly clearableCalls = new Map<Call, boolean>();
  readonly isBound: (part: Part) => boolean;

  constructor(
    readonly revision: Revision,
    readonly costs: UnitCosts,
    model: Model | undefined,
    readonly budget: number,
    options: Context<PackOptions>,
    /** Units that are added after a choice keep their signed reasoning, which was signed for what that choice left. */
    readonly isFollowed: boolean,
  ) {
    this.units = unitsOf(revision);
    this.references = new ResultReferences(revision.pairing, this.units, options.policyFor(revision.transcript.format));
    this.pins = new Pins(options.pin, this.units, revision);
    this.preference = preferenceOf(options.strategy, options.score);
    this.uncleared = unclearedOf(options);
    this.isBound = (part) => isBound(part, model, options.thinking);
    if (revision.transcript.requiresThinking) this.keepOpeningThought();
  }

  pinsNothing(): boolean {
    return this.pins.among(this.units).size === 0;
  }

  /** Returns a choice with nothing in it yet. */
  start(): Choice {
    const firstEdit = Number.POSITIVE_INFINITY;
    return { selection: this.open(firstEdit, new Set()), firstEdit, newest: -1 };
  }

  /** Returns the choice that changes nothing. */
  everything(): Choice {
    const choice = this.start();
    for (const unit of this.units) choice.selection.take(unit, 'fits');
    for (const [unit, reason] of this.pins.among(this.units)) choice.selection.reasons.set(unit, reason);
    return choice;
  }

  choose(room: Room, { earlier, newest = this.units.length - 1, offered }: Scope = {}): Choice {
    const units = earlier ? [...earlier.selection.reasons.keys()].sort((a, b) => a.index - b.index) : this.units;
    const candidates = newest < this.units.length - 1 ? units.filter(({ index }) => index <= newest) : units;
    const pinned = this.pins.among(candidates);
    const clearable = this.clearableIn(candidates, pinned);
    const preferred = this.preference.order(candidates.slice(0, offered), this.budget, (unit) => this.costs.view(unit));

    const select = (staleFrom: number): Selection => {
      const selection = this.open(staleFrom, new Set(clearable), newest);
      for (const [unit, reason] of pinned) selection.take(unit, reason);
      for (const [unit, reason] of pinned) selection.reasons.set(unit, reason);
      // No provider takes an empty history.
      const first = pinned.size === 0 ? (preferred[0] ?? candidates.at(-1)) : undefined;
      if (first) selection.take(first, 'the first choice');
      const limit = room(selection.tokens);
      for (const unit of preferred) {
        if (selection.tokens >= limit) break;
        if (!selection.take(unit, 'fits', limit) && this.preference.unbroken) break;
      }
      // Results are cleared oldest first and only as far as the room demands, and never come back.
      for (const part of clearable.toReversed()) {
        if (earlier?.selection.cleared.has(part) || !selection.unclear(part, limit)) break;
      }
      return selection;
    };

    const before = earlier?.firstEdit ?? Number.POSITIVE_INFINITY;
    const selection = select(before);
    const firstEdit = Math.min(before, candidates.find((unit) => isEdited(unit, selection))?.index ?? before);
    // Reasoning after the first edit will be invalid, and the room that it frees can hold more.
    const frees = candidates.some(
      ({ index, parts }) => index >= firstEdit && index < before && parts.some(this.isBound),
    );
    return { selection: frees ? select(firstEdit) : selection, firstEdit, newest };
  }

  private open(staleFrom: number, clearable: SelectionRules['clearable'], newest = -1): Selection {
    const isStale = (part: Part, { index }: Unit): boolean =>
      index >= staleFrom && !(this.isFollowed && index > newest) && this.isBound(part);
    return new Selection(this.costs, this.references, { isStale, clearable });
  }

  /** Returns the results and the calls that may be cleared, oldest first. */
  private clearableIn(units: readonly Unit[], pinned: Map<Unit, string>): (Call | Result)[] {
    if (this.uncleared === Number.POSITIVE_INFINITY) return [];
    const results = units.flatMap((unit) => unit.parts.filter(isCuttable).map((result) => ({ result, unit })));
    return results
      .slice(0, Math.max(0, results.length - this.uncleared))
      .filter(({ result, unit }) => !result.essential && !this.pins.protects(result, unit, pinned.get(unit)))
      .flatMap(({ result, unit }) => {
        const call = unit.turn?.exchanges.find((exchange) => exchange.result === result)?.call;
        // A note is believed only between calls with the same arguments, so those of either end stay.
        return call && !this.references.concerns(result) && this.isClearable(call) ? [call, result] : [result];
      });
  }

  private isClearable(call: Call): boolean {
    return getOrCreate(this.clearableCalls, call, isClearable);
  }

  /** Ties the open tool loop to its first step, because older Claude models want the thinking that began the loop. */
  private keepOpeningThought(): void {
    const loop = this.units
      .slice(this.units.findLastIndex(({ kind }) => kind === 'user') + 1)
      .filter(({ turn }) => turn);
    const [opening, ...rest] = loop;
    if (!opening?.parts.some((part) => part.kind === 'reasoning' && !this.isBound(part))) return;
    for (const unit of rest) need(unit, opening);
  }
}

function isEdited(unit: Unit, selection: Selection): boolean {
  return !selection.has(unit) || unit.parts.some((part) => selection.cleared.has(part));
}

/** What the kept units lose on their way out. */
interface SelectionRules {
  /** Reasoning that an edit before it invalidates. */
  isStale(part: Part, unit: Unit): boolean;
  /** The results, and the calls with long arguments, that are cleared where that makes them shorter. */
  clearable: ReadonlySet<Part>;
}

/** The units kept so far, each with the reason, and what they cost together. */
export class Selection {
  readonly reasons = new Map<Unit, string>();
  readonly cleared = new Set<Part>();
  tokens: number;
  /** What units share is paid for once: the framing of a message, and the content of a result that notes point at. */
  private readonly paid = new Set<Message | Result>();

  constructor(
    private readonly costs: UnitCosts,
    private readonly references: ResultReferences,
    readonly rules: SelectionRules,
  ) {
    this.tokens = costs.fixed;
  }

  has(unit: Unit): boolean {
    return this.reasons.has(unit);
  }

  /** Keeps a unit together with all that it needs, unless that would pass the limit. */
  take(unit: Unit, reason: string, limit = Number.POSITIVE_INFINITY): boolean {
    if (this.has(unit)) return true;
    const group = new Set([unit]);
    const paying = new Set<Message | Result>();
    const clearing: Part[] = [];
    let { tokens } = this;
    for (const member of group) {
      for (const part of member.parts) {
        if (this.clears(part)) {
          clearing.push(part);
          tokens += this.clearedCost(part);
        } else if (!this.rules.isStale(part, member)) tokens += this.cost(part, paying);
      }
      for (const message of member.messages)
        if (this.owes(message, paying)) tokens += this.costs.counter.framing(message);
      if (tokens > limit) return false;
      for (const needed of member.needs) if (!this.has(needed)) group.add(needed);
    }
    this.settle(tokens, paying);
    for (const part of clearing) this.cleared.add(part);
    for (const member of group) {
      this.reasons.set(
        member,
        member === unit ? reason : member.kind === 'user' ? 'opens a kept turn' : 'a kept unit needs it',
      );
    }
    return true;
  }

  /** Gives a cleared part its content back, unless that would pass the limit. */
  unclear(part: Call | Result, limit: number): boolean {
    if (!this.cleared.has(part)) return true;
    const paying = new Set<Message | Result>();
    const tokens = this.tokens - this.clearedCost(part) + this.cost(part, paying);
    if (tokens > limit) return false;
    this.settle(tokens, paying);
    this.cleared.delete(part);
    return true;
  }

  private clears(part: Part): part is Call | Result {
    if ((part.kind !== 'call' && part.kind !== 'result') || !this.rules.clearable.has(part)) return false;
    return this.clearedCost(part) < this.costs.part(this.references.setOf(part)?.source ?? part);
  }

  private clearedCost(part: Call | Result): number {
    return this.costs.clearer.cost(this.references.setOf(part)?.source ?? part);
  }

  /** Of a result and the notes that point back at it, the first to be kept pays for the content. */
  private cost(part: Part, paying: Set<Message | Result>): number {
    const set = this.references.setOf(part);
    if (!set) return this.costs.part(part);
    const [note = part] = set.notes;
    return this.costs.part(this.owes(set.source, paying) ? set.source : note);
  }

  private owes(shared: Message | Result, paying: Set<Message | Result>): boolean {
    if (this.paid.has(shared) || paying.has(shared)) return false;
    paying.add(shared);
    return true;
  }

  private settle(tokens: number, paying: Set<Message | Result>): void {
    this.tokens = tokens;
    for (const shared of paying) this.paid.add(shared);
  }
}

/** What parts and units cost. Each is counted once, and only when it is asked about. */
export class UnitCosts {
  /** What is sent whatever is kept: tool definitions, a system prompt outside the messages, the request's fixed cost. */
  readonly fixed: number;
  readonly clearer: Clearer;
  readonly cutter: Cutter;
  private readonly counted = new Map<Part, number>();

  constructor(
    readonly counter: TokenCounter,
    transcript: Transcript,
    offload: Offload | undefined,
  ) {
    this.clearer = new Clearer(counter, offload);
    this.cutter = new Cutter(counter, offload);
    this.fixed = counter.total({ ...transcript, messages: [] });
  }

  part(part: Part): number {
    return getOrCreate(this.counted, part, this.counter.part);
  }

  of(unit: Unit): number {
    return sum(unit.parts, (part) => this.part(part)) + sum(unit.messages, (message) => this.counter.framing(message));
  }

  view(unit: Unit): UnitView {
    return new View(unit, this);
  }
}

class View implements UnitView {
  readonly index: number;
  readonly kind: UnitKind;
  readonly #unit: Unit;
  readonly #costs: UnitCosts;

  constructor(unit: Unit, costs: UnitCosts) {
    this.index = unit.index;
    this.kind = unit.kind;
    this.#unit = unit;
    this.#costs = costs;
  }

  get tokens(): number {
    return this.#costs.of(this.#unit);
  }

  get tools(): string[] {
    return this.#unit.turn?.exchanges.map(({ call }) => call.name) ?? [];
  }

  get text(): string {
    return this.#unit.parts.flatMap((part) => textIn(part) || []).join('\n');
  }
}

function textIn(part: Part): string | undefined {
  if (part.kind === 'call') return textOf(part.input);
  if (part.kind === 'result') return resultText(part);
  return part.kind === 'text' ? part.text : undefined;
}

export interface Decision extends Position {
  kind: UnitKind;
  tools: readonly string[];
  tokens: number;
  kept: boolean;
  reason: string;
}

/** What `--explain` shows: each unit, its tokens, and why it was kept or dropped. */
export function decisionsOf(selector: UnitSelector, selection = selector.everything().selection): Decision[] {
  return selector.units.map((unit) => {
    const { kind, tools, tokens } = selector.costs.view(unit);
    const reason = selection.reasons.get(unit);
    const cleared = unit.parts.some((part) => selection.cleared.has(part));
    return {
      ...selector.revision.positionOf(unit.messages[0]),
      kind,
      tools,
      tokens,
      kept: reason !== undefined,
      reason: cleared ? `${reason}, with results cleared` : (reason ?? 'over budget'),
    };
  });
}
