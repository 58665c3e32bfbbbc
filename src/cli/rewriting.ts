/** Runs a command that rewrites logs: its outputs, its report, and what it says about them. */
import { ConvopackError } from '../errors.js';
import type { Input } from '../io/inputs.js';
import { fileOutput, type Output, stampOf, standardOutput } from '../io/output.js';
import { type Destination, Destinations } from './destinations.js';
import type { RewriteSettings, Rewritten } from './jobs/rewrite.js';
import { openReport, reportLines } from './report-file.js';
import { exitCodeOf, inputsNamed, type Job, type Receiver, scan } from './scan.js';
import { paintFor, safe, say } from './terminal.js';
import { RewriteSummary, type Wording } from './views/rewrite-summary.js';

export interface Rewriter<S> extends Wording {
  job: Job<S, Rewritten>;
  /** Every conversation becomes one line of UTF-8, whatever the input's layout. */
  writesLines?: boolean;
}

/** What decides whether an input may be replaced. */
interface Harm {
  changed: boolean;
  losesConversation: boolean;
  unreadable: boolean;
}

export async function runRewriter<S extends RewriteSettings>(
  names: string[],
  rewriter: Rewriter<S>,
  given: S,
): Promise<number> {
  const inputs = await inputsNamed(names);
  const destinations = new Destinations(inputs, given);
  const { common } = destinations;
  const settings = { ...given, inPlace: destinations.inPlace };
  const writes = !settings.dryRun && !(settings.diff && common && common.path === undefined);
  const report = settings.report === undefined ? undefined : await openReport(settings.report, rewriter.job.name);
  const rejects = settings.rejects === undefined || !writes ? undefined : new Rejects(settings.rejects);
  const summary = new RewriteSummary(rewriter, settings, writes);
  const commonHarm: Harm = { changed: inputs.length > 1, losesConversation: false, unreadable: false };
  let withheld = false;

  const settle = (destination: Destination, harm: Harm): void => {
    const name = safe(destination.path ?? '');
    if (harm.unreadable || (destination.replaces && !harm.changed)) destination.abandon();
    else if (destination.replaces && harm.losesConversation && !rejects) {
      destination.abandon();
      withheld = true;
      say(
        `convopack: ${name} was left as it was, because a conversation would go missing from it: add --rejects FILE to keep that apart`,
      );
    } else {
      const backup = destination.commit();
      if (backup && !settings.quiet) say(`Wrote ${name}; the original is in ${safe(backup)}`);
    }
  };

  const receiverFor = (input: Input): Receiver<Rewritten> => {
    const destination = destinations.for(input);
    const harm = common ? commonHarm : { changed: false, losesConversation: false, unreadable: false };
    let begun = false;
    return {
      async take(outcome, layout, spelling) {
        begun = true;
        if (writes && common && inputs.length > 1 && layout !== 'conversations' && !rewriter.writesLines) {
          throw new ConvopackError(
            `${input.name} does not have a conversation per line, so it cannot share an output: use --out-dir or --write`,
          );
        }
        harm.changed ||= outcome.reasons.size > 0 || outcome.refusals.length > 0 || Boolean(rewriter.writesLines);
        harm.losesConversation ||= outcome.refusals.length > 0 || (layout === 'conversations' && outcome.tornLines > 0);
        if (writes)
          await destination.write(
            outcome.output,
            input,
            rewriter.writesLines ? { ...spelling, encoding: 'utf8' } : spelling,
          );
        await rejects?.write(outcome.rejects);
        report?.write(reportLines(outcome.edits));
        if (outcome.comparisons.length > 0) await showDiffs(outcome);
        summary.add(outcome);
      },
      end(whole) {
        harm.unreadable ||= !whole && (begun || input.named);
        if (!common) settle(destination, harm);
      },
    };
  };

  const totals = await scan(inputs, rewriter.job, settings, receiverFor);
  rejects?.commit();
  if (common) settle(common, commonHarm);
  report?.commit();
  summary.end(totals);
  return exitCodeOf(totals, summary.failed || withheld);
}

async function showDiffs({ comparisons }: Rewritten): Promise<void> {
  const { renderDiff } = await import('./views/diff.js');
  for (const comparison of comparisons) standardOutput.write(renderDiff(comparison, paintFor(1)));
}

/** Made only if something is rejected, and an older one is backed up: it may be the only copy of a conversation. */
class Rejects {
  private output?: Output;
  private midLine = false;

  constructor(private readonly path: string) {}

  async write(bytes: Uint8Array): Promise<void> {
    if (bytes.length === 0) return;
    this.output ??= await fileOutput(this.path, { replaces: stampOf(this.path) });
    if (this.midLine) this.output.write('\n');
    this.output.write(bytes);
    this.midLine = bytes.at(-1) !== 0x0a;
  }

  commit(): void {
    this.output?.commit();
  }
}
