import type { Context, ValidateOptions } from '../model/context.js';
import type { Finding } from '../model/rule.js';
import { Duplicates, marksOf } from '../rules/lint/duplicates.js';
import { fails, findingsOf, refuseUnreadCalls, runRules } from '../rules/validate.js';
import { unlessIndex, withContext } from './boundary.js';
import { type History, openAll } from './input.js';
import type { CheckedAmounts, CheckedNames } from './literals.js';

export interface ValidateResult {
  /** There are no errors; under `strict`, no warnings either. */
  valid: boolean;
  findings: Finding[];
}

/** Reports what a provider would refuse. With `budget`, a longer conversation is a fault too. */
export function validate<From extends string = string, Rule extends string = string, Amount extends string = string>(
  input: History,
  given: ValidateOptions & CheckedNames<From, Rule> & CheckedAmounts<Amount> = {},
): ValidateResult {
  return withContext(input, unlessIndex<ValidateOptions>(given), (context) => validateWith(input, context));
}

export function validateWith(input: unknown, context: Context): ValidateResult {
  const options = { ...context, limit: context.budget ?? context.limit };
  const opened = openAll(input, options);
  const duplicates = new Duplicates();
  const findings = opened.flatMap(({ revision, holder }) => [
    ...findingsOf(revision, options),
    ...(opened.length > 1 ? marksOf(revision, holder, options, String) : []).flatMap(
      (mark) => duplicates.take(mark) ?? [],
    ),
  ]);
  return { valid: !findings.some((finding) => fails(finding, options)), findings };
}

const UNPAIRED = /^(dangling|pending|orphan)-(server-)?(call|result)$/;

/**
 * The ids of the calls and results that lack a partner. Where a format has no ids, the tool's name stands in. It throws
 * if something that may be a call or a result could not be read, since an empty list would vouch for it.
 */
export function validatePairs<From extends string = string, Rule extends string = string>(
  input: History,
  given: ValidateOptions & CheckedNames<From, Rule> = {},
): string[] {
  return withContext(input, unlessIndex<ValidateOptions>(given), (options) =>
    openAll(input, options).flatMap(({ revision }) => {
      const faults = runRules(revision, options);
      refuseUnreadCalls(faults);
      return findingsOf(revision, options, faults)
        .filter(({ rule }) => UNPAIRED.test(rule))
        .map(({ callId, tool }) => callId ?? tool ?? '');
    }),
  );
}
