/** What the engine is given in place of raw options. `src/context.ts` checks the options and builds it. */

import type { TokenCounter, Tokenizer } from './counter.js';
import type { Format } from './format.js';
import type { CustomModel } from './limits.js';
import type { Pin } from './pins.js';
import type { CompiledPolicy, Policy } from './policy.js';
import type { ActiveRules, Severity } from './rule.js';
import type { Model, TargetName } from './target.js';
import type { Purpose, Transcript } from './transcript.js';

export interface ReadOptions {
  /** The format, where detection cannot tell. */
  from?: string;
  /** Where the history is in a wrapper of your own, as in `request.messages`. */
  path?: string;
  /** What the input is for. */
  as?: Purpose;
  /** The model that will read it. By default, the one that the record names. */
  model?: string;
  /** Models of your own, and corrections of known ones, by name. */
  models?: Readonly<Record<string, CustomModel>>;
  /** How tokens are counted. By default, as the model counts them. */
  tokenizer?: Tokenizer;
}

export type RuleLevel = Severity | 'warn' | 'off';

export interface ValidateOptions extends ReadOptions {
  /** The host that will read it, whose rules are added to the format's. */
  target?: TargetName;
  /** Warnings fail validation, and are repaired. */
  strict?: boolean;
  /** The rules that no provider enforces apply too, as warnings. */
  lint?: boolean;
  /** Severities by rule name. */
  rules?: Readonly<Record<string, RuleLevel>>;
  /** What is known of the tools. */
  policy?: Policy;
}

export interface RepairOptions extends ValidateOptions {
  /** What becomes of a call that has no result. */
  dangling?: 'stub' | 'drop';
  /** What becomes of a result that has no call. */
  orphans?: 'demote' | 'drop';
  /** Whether signed reasoning is removed from the first edit onward, or all of it, edit or not. By default the model decides. */
  thinking?: 'strip' | 'strip-all' | 'keep';
}

/** The options that a caller may write in several ways, in the one form that checking gives them. */
export interface ParsedOptions {
  budget?: number;
  reserve?: number | 'auto';
  summaryTokens?: number;
  maxResult?: number;
  /** The path of the folder that removed texts go to, with its last separator. */
  offload?: string;
  /** The signatures of reasoning that is known to have been signed for the edited history. */
  soundReasoning?: ReadonlySet<string>;
  pin?: readonly Pin[];
  /** A conversation with more tokens than this is a fault. `validate` sets it from its `budget`. */
  limit?: number;
  /** Token counts of strings, for a caller that counts one growing history again and again. */
  memo?: Map<string, number>;
}

/**
 * What follows from the options for one conversation. These read `this`, so a copy of a context with another `target`,
 * `model` or `tokenizer` answers for those. `rules`, `policy` and `readOnly` are fixed when the context is created.
 */
export interface Resolvers {
  /** `model` is the one that the record names. It picks the host, unless the user has named a model or a target. */
  rulesFor(this: Context, format: Format | undefined, model?: string): ActiveRules;
  /** The name of the model that will read a transcript: the user's choice or else the record's, or what that is `like`. */
  modelNameFor(this: Context, transcript: Pick<Transcript, 'model'>): string | undefined;
  modelFor(this: Context, transcript: Transcript): Model | undefined;
  counterFor(this: Context, transcript: Transcript): TokenCounter;
  /** The user's policy over the format's preset. */
  policyFor(format: Format): CompiledPolicy;
}

export type Checked<Options> = Omit<Options, keyof ParsedOptions> & ParsedOptions;

export type Context<Options = RepairOptions> = Checked<Options> & Resolvers;
