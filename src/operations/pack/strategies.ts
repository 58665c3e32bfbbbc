/** A strategy only says which units it would rather keep. The packer takes them, with what they need, while they fit. */

import type { Unit, UnitKind } from '../../model/units.js';
import { ConvopackError } from '../../util/errors.js';

/** What a strategy sees of a unit. It never sees messages, so it cannot part a pair. */
export interface UnitView {
  /** Its place in the conversation, from 0. */
  readonly index: number;
  readonly kind: UnitKind;
  /** Counted when it is first read. */
  readonly tokens: number;
  /** The names of the tools that it calls. */
  readonly tools: readonly string[];
  /** Its text, arguments and results. */
  readonly text: string;
}

/** Returns units in order of preference. Those left out are dropped, and those that do not fit are passed over. */
export type Strategy = (units: readonly UnitView[], budget: number) => Iterable<UnitView>;
export type Score = (unit: UnitView) => number;

export interface Preference {
  order(units: readonly Unit[], budget: number, viewOf: (unit: Unit) => UnitView): readonly Unit[];
  /** Nothing is taken after the first unit that does not fit, so that what is kept has no holes. */
  unbroken: boolean;
  /** It keeps the start of the history, so new units never take the place of old ones. */
  keepsStart?: boolean;
}

const RANKS: Record<UnitKind, number> = { system: 3, exchange: 2, user: 1, assistant: 0, other: 0 };

const STRATEGIES = {
  recency: (): Preference => ({ order: (units) => units.toReversed(), unbroken: true }),
  'first-fit': (): Preference => ({ order: (units) => units, unbroken: true, keepsStart: true }),
  importance: (score: Score = ({ kind }) => RANKS[kind]): Preference => ({
    order(units, _, viewOf) {
      const scores = Float64Array.from(units, (unit) => score(viewOf(unit)));
      const places = [...units.keys()].sort((a, b) => (scores[b] as number) - (scores[a] as number) || b - a);
      return places.map((place) => units[place] as Unit);
    },
    unbroken: false,
  }),
};

export type StrategyName = keyof typeof STRATEGIES;

export function preferenceOf(strategy: StrategyName | Strategy | undefined, score: Score | undefined): Preference {
  if (typeof strategy === 'function') return { order: checked(strategy), unbroken: false };
  const name = strategy ?? (score ? 'importance' : 'recency');
  return STRATEGIES[name](score);
}

/** Makes a caller's strategy fail clearly if it returns anything but units, as an `async` function does. */
function checked(strategy: Strategy): Preference['order'] {
  return (units, budget, viewOf) => {
    const chosen = strategy(units.map(viewOf), budget);
    const list = typeof chosen?.[Symbol.iterator] === 'function' ? [...chosen] : undefined;
    const byIndex = new Map(units.map((unit) => [unit.index, unit]));
    if (list?.every((unit) => typeof unit?.index === 'number'))
      return list.flatMap(({ index }) => byIndex.get(index) ?? []);
    throw new ConvopackError('a strategy must return some of the units that it is given', { code: 'INVALID_OPTION' });
  };
}
