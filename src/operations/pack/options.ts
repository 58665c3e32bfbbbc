import { valueAt } from '../../json/value.js';
import type { Context } from '../../model/context.js';
import { DEFAULT_PINS, type Pin } from '../../model/pins.js';
import type { Transcript } from '../../model/transcript.js';
import { limitsOf } from '../../targets/limits.js';
import { ConvopackError } from '../../util/errors.js';
import type { CollapseOptions } from '../collapse/repeats.js';
import type { Score, Strategy, StrategyName } from './strategies.js';

export interface PackOptions extends CollapseOptions {
  /** In tokens: `8000` or `'8k'`. By default, the model's context window less the request's own reply limit. */
  budget?: number | string;
  /** Tokens to leave free for the reply. `'auto'` leaves what a session's client sends and its log does not show. */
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
  /** Repeated results are folded before anything is evicted. `superseded` and `dropCalls` imply it. */
  collapse?: boolean;
  /** Results older than the newest so many (3 for `true`) are cleared before anything is evicted, and so are their calls' long arguments. */
  clearResults?: boolean | number;
  /** Any result is cut to this many tokens before anything is evicted. Its start, end and error lines stay. */
  maxResult?: number | string;
  /** What is evicted leaves notes of what was said and done, in at most half of the budget. */
  digest?: boolean;
  /** A growing history is cut at the same place for many requests running, so that the prompt cache holds. */
  stable?: boolean;
  /** Places cache breakpoints, in the formats that have them. It implies `stable`. */
  cacheMarks?: boolean;
}

/** The most tokens that a request lets the reply take, or 0 if it sets no limit. */
function replyLimitOf({ format, root }: Transcript): number {
  const limits = (format.kind === 'messages' && format.body?.replyLimits?.map((path) => valueAt(root, path))) || [];
  return limits.find((limit): limit is number => typeof limit === 'number' && limit > 0) ?? 0;
}

/** The reserve that was given as a number. */
export const fixedReserveOf = ({ reserve }: Context<PackOptions>): number =>
  typeof reserve === 'number' ? reserve : 0;

/** The tokens that the history may take. With no budget, that is what the model's window leaves beside the reply. */
export function budgetOf(options: Context<PackOptions>, transcript: Transcript): number {
  const { budget, model = transcript.model } = options;
  const {
    window: whole = budget,
    maxInput,
    maxOutput = Infinity,
  } = budget === undefined ? limitsOf(model, options.models) : {};
  const reserve = Math.max(
    fixedReserveOf(options),
    budget === undefined ? Math.min(replyLimitOf(transcript), maxOutput) : 0,
  );
  if (whole === undefined) {
    throw new ConvopackError(
      'no budget: give one with --budget, or name a model whose context window is known with --model',
    );
  }
  const left = Math.min(whole - reserve, maxInput ?? Number.POSITIVE_INFINITY);
  if (left < 1)
    throw new ConvopackError(
      whole < 1
        ? 'the budget must be at least 1 token'
        : `${reserve === options.reserve ? 'the reserve' : "the request's reply limit"} leaves nothing of ${whole} tokens`,
    );
  return left;
}

export const UNCLEARED = 3;

/** How many of the newest results are never cleared. */
export function unclearedOf({ clearResults = false }: Context<PackOptions>): number {
  if (typeof clearResults === 'boolean') return clearResults ? UNCLEARED : Number.POSITIVE_INFINITY;
  return clearResults;
}

export const isStable = ({ stable, cacheMarks }: Context<PackOptions>): boolean => Boolean(stable ?? cacheMarks);

/**
 * Whether a stable cut gives again what it gave for each shorter history, so that reasoning which came after the cut was
 * signed for what is sent now. A client sends its session unpacked, and some options rewrite the past as a history grows.
 */
export function repeatsEarlierRequests(options: Context<PackOptions>, { format }: Transcript): boolean {
  const { thinking, superseded, dropCalls, strategy, pin = DEFAULT_PINS } = options;
  if (format.kind === 'session' || thinking !== undefined || superseded || dropCalls) return false;
  return strategy !== 'first-fit' && pin.includes('last') && !pin.some((each) => typeof each === 'number' && each < 0);
}
