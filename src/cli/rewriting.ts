/** Runs a command that rewrites logs: its outputs, its report, and what it says about them. */

import { basename } from 'node:path';
import { ArrayJoiner } from '../document/arrays.js';
import type { Chunk } from '../document/chunks.js';
import { type ConversationEditor, type RewriteOptions, type RewriteResult, rewriteBytes } from '../document/rewrite.js';
import { type Input, isRead } from '../node/inputs.js';
import { PipeClosed } from '../node/output.js';
import { type OutputOptions, OutputSet } from '../node/write/output-set.js';
import { sum } from '../util/collections.js';
import { ConvopackError } from '../util/errors.js';
import { sizeOf } from './progress.js';
import { type CommonSettings, exitCodeOf, inputsNamed, type Job, type Receiver, scan } from './scan.js';
import { isTerminal, paintFor, print, safe, say, terminalWidth } from './terminal.js';
import type { PatchSoFar } from './views/diff.js';
import { RewriteSummary, type Wording } from './views/rewrite-summary.js';

export interface RewriteSettings extends CommonSettings, OutputOptions, RewriteOptions {
  /** `false` if the run only shows what it would do, as with `--dry-run`. */
  writes?: boolean;
  /** The size of all the inputs as they are stored, or `NaN` if one is a pipe. */
  inputBytes?: number;
}

export interface Rewriter<S> extends Wording {
  job: Job<S, RewriteResult>;
  /** Every conversation becomes one line of UTF-8, whatever the input's layout. */
  writesLines?: boolean;
}

export async function runRewriter<S extends RewriteSettings>(
  names: string[],
  rewriter: Rewriter<S>,
  given: S,
): Promise<number> {
  const { job, writesLines = false } = rewriter;
  const inputs = await inputsNamed(names);
  const outputs = await openOutputs(job.name, inputs, given);
  const { writes } = outputs;
  const settings = { ...given, writes, inPlace: outputs.inPlace, inputBytes: sum(inputs.filter(isRead), sizeOf) };
  const summary = new RewriteSummary(rewriter, settings, writes);

  const receiverFor = (input: Input): Receiver<RewriteResult> => {
    const destination = outputs.destinationOf(input);
    const joiner = new ArrayJoiner();
    const patch: PatchSoFar = { hasHeading: false, shift: 0 };
    let begun = false;
    return {
      async take(outcome, layout, stored) {
        begun = true;
        if (!writesLines) refuseSharing(outputs, inputs, input, layout);
        const { array, rejects, edits, reasons, refusals, torn } = outcome;
        const output = array ? joiner.add(outcome.output, array) : outcome.output;
        const changed = reasons.size > 0 || refusals.length > 0 || writesLines;
        const losesConversation = refusals.length > 0 || (layout === 'conversations' && torn.length > 0);
        await outputs.write(
          destination,
          input,
          { output, rejects, edits, changed, losesConversation },
          writesLines ? { ...stored, encoding: 'utf8' } : stored,
        );
        if (outcome.comparisons.length > 0) await showDiffs(outcome, writes, patch);
        summary.add(outcome);
      },
      end: (whole) => outputs.end(destination, whole || !(begun || input.named)),
    };
  };

  const totals = await scan(inputs, job, settings, receiverFor);
  outputs.close();
  const { withheld, failed } = outputs.counts;
  summary.end(totals, withheld + failed);
  const [replaced, ...more] = outputs.replaced;
  if (replaced && more.length === 0 && !settings.quiet)
    await (await import('./sessions/resume.js')).sayHowToResume(replaced);
  return failed > 0 ? 2 : exitCodeOf(totals, summary.failed || withheld > 0);
}

export function openOutputs(
  command: string,
  inputs: readonly Input[],
  given: CommonSettings & OutputOptions,
): Promise<OutputSet> {
  return OutputSet.open(command, inputs, given, {
    notice: (message) => given.quiet || say(safe(message)),
    error: (message) => say(`convopack: ${safe(message)}`),
    // A session's path takes more than a row, so a terminal is not shown it twice.
    ...(isTerminal(2) && {
      replacement: (path, backup) =>
        given.quiet || say(`Wrote ${safe(path)}\nThe original is beside it, as ${safe(basename(backup))}`),
    }),
  });
}

/** Only inputs that have a conversation on each line can be written one after another. */
export function refuseSharing(
  outputs: OutputSet,
  inputs: readonly Input[],
  input: Input,
  layout: Chunk['layout'],
): void {
  if (layout === 'conversations' || !outputs.writes || !outputs.common || inputs.filter(isRead).length < 2) return;
  throw new ConvopackError(
    `${input.name} does not have a conversation per line, so it cannot share an output: use --out-dir or --write`,
  );
}

async function showDiffs({ comparisons }: RewriteResult, writes: boolean, patch: PatchSoFar): Promise<void> {
  const { renderDiff } = await import('./views/diff.js');
  const width = isTerminal(1) ? terminalWidth() : undefined;
  try {
    for (const comparison of comparisons) print(renderDiff(comparison, paintFor(1), width, patch));
  } catch (error) {
    // `--write --diff | head` must not end in success with nothing written.
    if (!(error instanceof PipeClosed && writes)) throw error;
  }
}

/** The job of a command that rewrites. Only the work on one conversation differs from command to command. */
export function rewriteJob<S extends RewriteSettings>(
  name: string,
  edit: ConversationEditor<S>,
  { replaces = false } = {},
): Job<S, RewriteResult> {
  return {
    name,
    threaded: true,
    run: (chunk, settings) =>
      // With the spread first, V8 would give each chunk's options a shape of their own, and slow every use of them.
      rewriteBytes(chunk, edit, { replaces, listEdits: settings.report !== undefined || settings.dryRun, ...settings }),
  };
}
