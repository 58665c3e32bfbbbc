import { ConvopackError } from '../errors.js';
import type { RepairOptions } from '../options.js';
import type { Model } from '../targets/model.js';
import type { Pin } from './pins.js';
import type { Score, Strategy, StrategyName } from './strategies.js';

export interface PackOptions extends RepairOptions {
  /** In tokens: `8000` or `'8k'`. By default, the model's context window. */
  budget?: number | string;
  /** Tokens to leave free for the reply. */
  reserve?: number | string;
  strategy?: StrategyName | Strategy;
  /** Ranks units for the `importance` strategy, which it implies. */
  score?: Score;
  /** What is kept whatever the strategy. By default `system`, `last-user` and `last`. */
  pin?: readonly Pin[] | string;
  /** `false` packs without repairing first. */
  repair?: boolean;
  /** Also say why each unit was kept or dropped. */
  explain?: boolean;
}

const SCALES = new Map([
  ['', 1],
  ['k', 1e3],
  ['m', 1e6],
]);

/** Reads `8000`, `8,000`, `8k` or `1.5m`. */
export function tokenAmount(amount: number | string): number {
  const [, digits, unit = ''] =
    /^(\d+(?:\.\d+)?)([km]?)$/.exec(
      String(amount)
        .toLowerCase()
        .replace(/[,_](?=\d{3})/g, ''),
    ) ?? [];
  if (digits === undefined) throw new ConvopackError(`"${amount}" is not a number of tokens: write it as 8000 or 8k`);
  return Math.floor(Number(digits) * (SCALES.get(unit) ?? 1) + 1e-6);
}

export function budgetOf({ budget, reserve = 0 }: PackOptions, model: Model | undefined): number {
  const whole = budget === undefined ? model?.window : tokenAmount(budget);
  if (whole === undefined) {
    throw new ConvopackError(
      'no budget: give one with --budget, or name a model whose context window is known with --model',
    );
  }
  const left = whole - tokenAmount(reserve);
  if (left < 1)
    throw new ConvopackError(
      whole < 1 ? 'the budget must be at least 1 token' : `the reserve leaves nothing of ${whole} tokens`,
    );
  return left;
}
