/** Decides what stays in a given amount of room. */
import { lazy, sum } from '../lists.js';
import type { Model } from '../targets/model.js';
import { drop, type Edit } from '../transcript/edits.js';
import type { Part, Result } from '../transcript/model.js';
import { isBound } from '../transcript/reasoning.js';
import type { Revision } from '../transcript/revision.js';
import { dropUnits, need, type Unit, unitsOf } from '../transcript/units.js';
import { cutResults } from './cut.js';
import type { PackOptions } from './options.js';
import { parsePins, pinnedUnits } from './pins.js';
import type { Prices } from './prices.js';
import { Selection } from './selection.js';
import { type Preference, preferenceOf } from './strategies.js';

export interface Plan {
  selection: Selection;
  edits: Edit[];
  /** What the output should count. */
  tokens: number;
  /** No plan is smaller. */
  minimal: boolean;
}

export class Planner {
  readonly units: Unit[];
  private readonly pinned: Map<Unit, string>;
  private readonly preference: Preference;
  private readonly isBound: (part: Part) => boolean;
  private readonly preferred: () => Unit[];

  constructor(
    revision: Revision,
    private readonly prices: Prices,
    model: Model | undefined,
    budget: number,
    options: PackOptions,
  ) {
    this.units = unitsOf(revision.transcript, revision.pairing);
    this.pinned = pinnedUnits(this.units, parsePins(options.pin), revision);
    this.preference = preferenceOf(options.strategy, options.score);
    this.isBound = (part) => isBound(part, model, options.thinking);
    this.preferred = lazy(() => {
      const views = this.units.map((unit) => prices.view(unit));
      return [...this.preference.order(views, budget)].flatMap(({ index }) => this.units[index] ?? []);
    });
    if (revision.transcript.requiresThinking) this.keepOpeningThought();
  }

  /** The plan that changes nothing, if that fits. Counting starts with the newest, and stops once it does not. */
  whole(room: number): Plan | undefined {
    const selection = new Selection(this.prices);
    const fits =
      selection.tokens <= room && this.units.toReversed().every((unit) => selection.take(unit, 'fits', room));
    if (!fits) return undefined;
    for (const unit of this.units) selection.reasons.set(unit, this.pinned.get(unit) ?? 'fits');
    return { selection, edits: [], tokens: selection.tokens, minimal: false };
  }

  plan(room: number): Plan {
    let selection = this.select(room);
    // Reasoning after the first dropped unit will be invalid, and the room that it frees can hold more.
    const firstDropped = this.units.findIndex((unit) => !selection.has(unit));
    const stale = (unit: Unit): Part[] =>
      firstDropped !== -1 && unit.index >= firstDropped ? unit.parts.filter(this.isBound) : [];
    if (this.units.some((unit) => stale(unit).length > 0)) {
      selection = this.select(room, (unit) => sum(stale(unit), (part) => this.prices.meter.part(part)));
    }
    const kept = this.units.filter((unit) => selection.has(unit));
    const edits = [
      ...dropUnits(this.units.filter((unit) => !selection.has(unit))),
      ...kept.flatMap(stale).map((part) => ({ ...drop(part), reason: 'stale-reasoning' })),
    ];
    if (selection.tokens <= room) return { selection, edits, tokens: selection.tokens, minimal: false };
    const cuts = cutResults(
      kept.flatMap(({ parts }) => parts.filter(isCuttable)),
      selection.tokens - room,
      this.prices.meter,
    );
    return {
      selection,
      edits: [...edits, ...cuts.edits],
      tokens: selection.tokens - cuts.saved,
      minimal: cuts.exhausted,
    };
  }

  private select(room: number, saving?: (unit: Unit) => number): Selection {
    const selection = new Selection(this.prices, saving);
    for (const [unit, reason] of this.pinned) selection.take(unit, reason);
    for (const [unit, reason] of this.pinned) selection.reasons.set(unit, reason);
    // No provider takes an empty history.
    const first = this.pinned.size === 0 ? (this.preferred()[0] ?? this.units.at(-1)) : undefined;
    if (first) selection.take(first, 'the first choice');
    for (const unit of this.preferred()) {
      if (selection.tokens >= room) break;
      if (!selection.take(unit, 'fits', room) && this.preference.unbroken) break;
    }
    return selection;
  }

  /** Older Claude models want the open tool loop to begin with the thinking that began it. */
  private keepOpeningThought(): void {
    const loop = this.units
      .slice(this.units.findLastIndex(({ kind }) => kind === 'user') + 1)
      .filter(({ turn }) => turn);
    const [opening, ...rest] = loop;
    if (!opening?.parts.some((part) => part.kind === 'reasoning' && !this.isBound(part))) return;
    for (const unit of rest) need(unit, opening);
  }
}

/** Only the provider can read its own tools' results, so they stay whole. */
const isCuttable = (part: Part): part is Result => part.kind === 'result' && !part.server;
