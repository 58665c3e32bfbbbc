import type { Command } from 'commander';
import type { ConversationResult } from '../../document/rewrite.js';
import type { Context } from '../../model/context.js';
import type { Revision } from '../../model/revision.js';
import { offloadPrefix, storeOffloaded } from '../../node/write/offload.js';
import { warnOfLoggedContext } from '../../operations/pack/logged-context.js';
import { describeLostSources } from '../../operations/pack/lost-sources.js';
import { UNCLEARED } from '../../operations/pack/options.js';
import type { Packed } from '../../operations/pack/pack.js';
import { packAndSummarize, type SummaryOptions } from '../../operations/pack/summary.js';
import { settingsOf } from '../config.js';
import { withExamples, withInputs } from '../flags.js';
import { amountOf } from '../progress.js';
import { type RewriteSettings, rewriteJob, runRewriter } from '../rewriting.js';
import { counted, figure, isTerminal } from '../terminal.js';

/** Our count before and after, and what the logs themselves record if they all do. */
function describe(figures: ReadonlyMap<string, number>): string[] {
  const [tokens = 0, before, logged = 0, unlogged = 0, reserved = 0] = [
    'tokens',
    'before',
    'logged',
    'unlogged',
    'reserved',
  ].map((name) => figures.get(name));
  if (figures.has('uncounted')) {
    const [read, written] = ['bytesRead', 'bytesWritten'].map((name) => amountOf(figures.get(name) ?? 0));
    return [`${read} before, ${written} after (${counted(tokens, 'token')})`];
  }
  if (before === undefined) return [];
  const recorded = logged > 0 && unlogged === 0 ? ` (${figure(logged)} as logged)` : '';
  return [
    `${counted(before, 'token')} before${recorded}, ${figure(tokens)} after`,
    ...(reserved > 0 ? [`${figure(reserved)} reserved for what the client adds`] : []),
  ];
}

function warn(figures: ReadonlyMap<string, number>): string[] {
  const rows = figures.get('rowsWithLosses');
  return rows ? [describeLostSources(figures.get('lostSources') ?? 0, rows)] : [];
}

export function register(program: Command): void {
  const command = program.command('pack').description('repair, then fit a token budget with every pair whole');
  withInputs(command).action(async (names: string[]) => {
    const settings = settingsOf<PackSettings>(command);
    if (settings.offload !== undefined) settings.offload = offloadPrefix(settings.offload);
    // The user's summarizing command may not expect to be run several times at once.
    const jobs = settings.summarize === undefined ? settings.jobs : 1;
    process.exitCode = await runRewriter(
      names,
      { job, verb: 'Packed', describe, warn },
      { ...settings, jobs, onTerminal: isTerminal(2) },
    );
  });
  withExamples(
    command,
    'cat log.jsonl | convopack pack -b 8k',
    'convopack pack --model gpt-4o --reserve 4k request.json',
    'convopack pack -b 140k --reserve auto --write latest',
    'convopack pack -b 2k --explain --dry-run log.jsonl',
    'convopack pack -b 32k --digest --stable --cache-marks request.json',
  );
}

/** Gives a bare `--clear-results` its default, since in `--clear-results log.jsonl` the file is an input and no count. */
export function withDefaultCount(args: readonly string[]): string[] {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  return args.map((arg, index) =>
    arg === '--clear-results' && index < end && !/^-?[\d.]+$/.test(args[index + 1] ?? '') ? `${arg}=${UNCLEARED}` : arg,
  );
}

const KEPT_REASONING =
  'signed thinking after the cut was kept, which holds only if the earlier requests were packed in the same way: if not, add --thinking strip';

export type PackSettings = RewriteSettings &
  Context<Omit<SummaryOptions, 'summarize'>> & { summarize?: string; onTerminal?: boolean };

export async function packConversation(
  revision: Revision,
  settings: PackSettings,
): Promise<Packed & ConversationResult> {
  const packed = await packAndSummarize(revision, await optionsOf(settings));
  // The files are stored first, so that no history is written whose notes lead nowhere.
  if (settings.writes !== false) storeOffloaded(packed.offloaded);
  const remarks = settings.explain
    ? (await import('../views/decisions.js')).describeDecisions(packed, settings.onTerminal)
    : [];
  // On every row of a dataset, a spread with more fields after it would cost several times as much.
  return Object.assign(packed, {
    warnings: packed.keepsReasoning ? [...packed.warnings, KEPT_REASONING] : packed.warnings,
    figures: { tokens: packed.tokens, lostSources: packed.lostSources, rowsWithLosses: Number(packed.lostSources > 0) },
    remarks,
  });
}

/** Counting all of an input makes packing a sixth slower, so the summary of a larger dataset compares bytes. */
const MAX_COUNTED_BYTES = 16 << 20;

export const job = rewriteJob<PackSettings>('pack', async (revision, settings) => {
  const packed = await packConversation(revision, settings);
  const { transcript } = revision;
  const { file } = revision.positionOf(undefined);
  const warnings = warnOfLoggedContext(packed, settings);
  // The sizes in a session's warning are its own, so that is said with the name of its file.
  if (transcript.format.kind === 'session')
    packed.notices = warnings.map((message) => ({ file, label: 'warning', message }));
  else packed.warnings = [...packed.warnings, ...warnings];
  if (settings.quiet) return packed;
  if (transcript.format.kind !== 'session' && (settings.inputBytes ?? 0) > MAX_COUNTED_BYTES) {
    Object.assign(packed.figures ?? {}, { uncounted: 1 });
    return packed;
  }

  const logged = transcript.loggedContext?.()?.tokens ?? 0;
  // Packing counts only as much as it must, and only the summary needs the whole.
  const before = packed.revision === revision ? packed.tokens : settings.counterFor(transcript).total(transcript);
  const reserved = settings.reserve === 'auto' ? packed.overhead : 0;
  Object.assign(packed.figures ?? {}, { before, logged, unlogged: Number(logged === 0), reserved });
  return packed;
});

async function optionsOf(settings: PackSettings): Promise<Context<SummaryOptions>> {
  if (settings.summarize === undefined) return settings as Context<SummaryOptions>;
  const { commandSummarizer } = await import('../summarizer.js');
  return { ...settings, summarize: commandSummarizer(settings.summarize) };
}
