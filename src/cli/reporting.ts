/** Runs a command that reports findings: its reporters, its counts and its exit code. */
import type { Finding } from '../model/rule.js';
import type { Input } from '../node/inputs.js';
import { type Output, PipeClosed, standardOutput } from '../node/output.js';
import type { WriteGuard } from '../node/write/guard.js';
import { fails } from '../rules/validate.js';
import { REPORTERS, type ReporterName, reporterFor } from './reporters/index.js';
import type { Reporter, ReporterOptions } from './reporters/reporter.js';
import { exitCodeOf, type Totals } from './scan.js';
import { columnsOf, counted, figure, paintFor, plain, say } from './terminal.js';

export interface ReportSettings {
  format?: ReporterName;
  output?: string;
  maxWarnings?: number;
  showAll?: boolean;
  strict?: boolean;
  quiet?: boolean;
}

/** One reporter, and where its text goes. */
interface Channel {
  reporter: Reporter;
  output: Output;
  errorsOnly: boolean;
}

/** `summaries` describe, by name, the rules that `explain` does not know. */
export async function openReporting(
  settings: ReportSettings,
  guard: WriteGuard,
  summaries: ReporterOptions['summaries'] = {},
): Promise<Reporting> {
  const { format, output: file, strict = false, showAll = false, quiet = false } = settings;
  const shown = file === undefined ? (format ?? 'text') : 'text';
  const channels: Channel[] = [
    {
      reporter: REPORTERS[shown]({ paint: paintFor(1), columns: columnsOf(1), strict, showAll, summaries }),
      output: standardOutput,
      errorsOnly: quiet && (shown === 'text' || shown === 'github'),
    },
  ];
  if (file !== undefined) {
    await guard.claimForReport(file, '--output');
    const reporter = REPORTERS[format ?? reporterFor(file)]({ paint: plain, strict, showAll: true, summaries });
    channels.push({ reporter, output: await guard.open(file), errorsOnly: false });
  }
  return new Reporting(channels, settings);
}

export class Reporting {
  private errors = 0;
  private warnings = 0;

  constructor(
    private channels: readonly Channel[],
    private readonly settings: ReportSettings,
  ) {
    this.write(({ reporter }) => reporter.start?.());
  }

  /** Whether the findings taken so far fail the run. */
  private get failed(): boolean {
    const { strict, maxWarnings = Number.POSITIVE_INFINITY } = this.settings;
    return this.errors > 0 || this.warnings > (strict ? 0 : maxWarnings);
  }

  take(findings: readonly Finding[]): void {
    for (const { severity } of findings) this[severity === 'error' ? 'errors' : 'warnings']++;
    this.write(({ reporter, errorsOnly }) =>
      findings
        .filter((finding) => !errorsOnly || fails(finding, this.settings))
        .map((finding) => reporter.finding(finding))
        .join(''),
    );
  }

  /** An input held conversations, and all its findings have been taken. */
  checked(input: Input): void {
    this.write(({ reporter }) => reporter.checked?.(input.name));
  }

  /**
   * Finishes the reports and returns the exit code.
   * `done` opens the closing line, as in "Checked 3 files". `more` joins the summary of the json reporter.
   */
  end(totals: Totals, done: string, more: object = {}): number {
    const { errors, warnings } = this;
    const { files, conversations, skipped, unreadable } = totals;
    const { maxWarnings = Number.POSITIVE_INFINITY, quiet } = this.settings;
    const excess =
      warnings > maxWarnings && `${counted(warnings, 'warning')}, and --max-warnings is ${figure(maxWarnings)}`;
    const failures = [
      unreadable > 0 && `${counted(unreadable, 'file')} could not be read`,
      unreadable === 0 && conversations === 0 && 'no conversation was read',
      totals.unread > 0 && `${counted(totals.unread, 'file')} that may hold conversations went unread`,
      excess,
    ].filter((failure) => failure !== false);

    const summary = {
      files,
      conversations,
      errors,
      warnings,
      skipped: skipped.length,
      ...(unreadable > 0 && { unreadable }),
      ...more,
    };
    this.write(({ reporter }) => reporter.end(summary, failures, skipped));
    for (const { output } of this.channels) output.commit();
    if (!quiet && conversations > 0 && this.channels.length > 0)
      say(`${done}: ${counted(errors, 'error')}, ${counted(warnings, 'warning')}.`);
    for (const omission of this.channels.flatMap(({ reporter }) => reporter.omission?.() ?? []))
      say(`convopack: ${omission}`);
    if (excess) say(`convopack: ${excess}`);
    return exitCodeOf(totals, this.failed);
  }

  private write(textFor: (channel: Channel) => string | undefined): void {
    for (const channel of this.channels) {
      try {
        const text = textFor(channel);
        if (text) channel.output.write(text);
      } catch (error) {
        if (!(error instanceof PipeClosed)) throw error;
        this.channels = this.channels.filter((other) => other !== channel);
      }
    }
    // With no reader left, as after `| head`, the check goes on until it has failed or is whole, so it never passes unfinished.
    if (this.channels.length === 0 && this.failed) throw new PipeClosed(1);
  }
}
