/**
 * Types that check the strings in a call's options. A literal must be a known name, so a misspelt one does not compile.
 * A value of the plain type `string`, such as one from an app's settings, compiles and is checked at run time.
 */

import type { RuleLevel } from '../model/context.js';
import type { FormatName, RuleName } from '../registry.js';

/** A number of tokens as text: `'8000'`, `'8,000'`, `'8k'` or `'1.5m'`. */
export type TokenAmount =
  `${'' | `${number}${',' | '_'}`}${'' | `${number}${',' | '_'}`}${number}${'' | 'k' | 'K' | 'm' | 'M'}`;

/** `Given` if it is one of `Valid` or the plain type `string`, and otherwise `Valid`, which the compiler then asks for. */
export type OneOf<Given extends string, Valid> = string extends Given ? Given : Given extends Valid ? Given : Valid;

export interface CheckedNames<From extends string, Rule extends string> {
  from?: OneOf<From, FormatName>;
  rules?: { readonly [Name in Rule]?: string extends Name ? RuleLevel : Name extends RuleName ? RuleLevel : never };
}

/** Checks the options that `Key` names, each of which is a number of tokens. */
export type CheckedAmounts<Amount extends string, Key extends string = 'budget'> = {
  [Name in Key]?: number | OneOf<Amount, TokenAmount | (Name extends 'reserve' ? 'auto' : never)>;
};
