import type { Context, RepairOptions } from '../model/context.js';
import { type EditRecord, editsOf } from '../model/report.js';
import type { Finding } from '../model/rule.js';
import { repair as repairRevision } from '../operations/repair.js';
import { type Repaired, warningsOf } from '../rules/repair.js';
import { findingsOf } from '../rules/validate.js';
import { unlessIndex, withContext } from './boundary.js';
import type { InlineJson } from './input.js';
import { type History, type Opened, open } from './input.js';
import type { CheckedNames } from './literals.js';

export interface RewriteResult<T> {
  /** The history, in the input's shape. If nothing was changed, it is the input. */
  output: T;
  edits: EditRecord[];
  /** What is still wrong. */
  findings: Finding[];
  /** What you should know beyond the edits. The CLI prints the same. */
  warnings: string[];
}

/** Mends what `validate` reports, and loses nothing that a provider would take. */
export function repair<
  T extends History | InlineJson | InlineJson[],
  From extends string = string,
  Rule extends string = string,
>(input: T, given: RepairOptions & CheckedNames<From, Rule> = {}): RewriteResult<T> {
  return withContext(input, unlessIndex<RepairOptions>(given), (options) => {
    const opened = open(input, options);
    return resultOf(opened, repairRevision(opened.revision, options), options);
  });
}

export function resultOf<T>(
  opened: Opened<T>,
  { revision, faults, warnings = [] }: Repaired & { warnings?: string[] },
  options: Context,
): RewriteResult<T> {
  return {
    output: opened.outputOf(revision),
    edits: editsOf(revision),
    findings: findingsOf(revision, options, faults),
    warnings: [...warnings, ...warningsOf(revision, options)],
  };
}
