import type { JsonObject } from '../json/value.js';
import { editsOf } from '../model/report.js';
import { convert as convertRevision } from '../operations/convert/convert.js';
import { type ConvertOptions, destinationOf } from '../operations/convert/destination.js';
import { leftOutWarnings } from '../operations/convert/left-out.js';
import type { OutputFormat } from '../registry.js';
import { warningsOf } from '../rules/repair.js';
import { findingsOf } from '../rules/validate.js';
import type { RequestBody } from './bodies.js';
import { withContext } from './boundary.js';
import { type History, open } from './input.js';
import type { CheckedNames } from './literals.js';
import type { RewriteResult } from './repair.js';

export interface ConvertResult<Body = JsonObject> extends RewriteResult<Body> {
  /** A request body. It may share arguments and schemas with the input. */
  output: Body;
}

/**
 * Rebuilds a history as a request in another format. The output has the type of that format's requests, unless you
 * name a type of your own as `Body`.
 */
export function convert<
  Body = never,
  To extends OutputFormat = OutputFormat,
  Model extends string | undefined = undefined,
  From extends string = string,
  Rule extends string = string,
>(
  input: History,
  given: Omit<ConvertOptions, 'toModel'> & {
    to: To;
    toModel?: Model | ([Body] extends [never] ? never : string);
  } & CheckedNames<From, Rule>,
): ConvertResult<[Body] extends [never] ? RequestBody<To, Model> : Body> {
  return withContext(input, given as ConvertOptions, (options) => {
    const { judging } = destinationOf(options);
    const opened = open(input, options);
    const { body, revision, faults, edits, findings, warnings } = convertRevision(opened.revision, options);
    return {
      output: body as never,
      edits: [...edits, ...editsOf(revision)],
      findings: [...findings, ...findingsOf(revision, judging, faults)],
      warnings: [...warningsOf(revision, options), ...warnings, ...leftOutWarnings(input, opened.place)],
    };
  });
}
