import type { Command } from 'commander';
import type { Context } from '../../model/context.js';
import { collapse } from '../../operations/collapse/collapse.js';
import type { CollapseOptions } from '../../operations/collapse/repeats.js';
import { describeLoop } from '../../policy/loops.js';
import { settingsOf } from '../config.js';
import { withExamples, withInputs } from '../flags.js';
import { type RewriteSettings, rewriteJob, runRewriter } from '../rewriting.js';
import { counted, figure } from '../terminal.js';

export function register(program: Command): void {
  const command = program.command('collapse').description('fold repeated tool calls');
  withInputs(command).action(async (names: string[]) => {
    const rewriter = { job, verb: 'Collapsed', describe };
    process.exitCode = await runRewriter(names, rewriter, settingsOf(command));
  });
  withExamples(
    command,
    'convopack collapse log.jsonl > smaller.jsonl',
    "convopack collapse --superseded --read-only 'get_*,search' log.jsonl",
  );
}

function describe(figures: ReadonlyMap<string, number>): string[] {
  const [tokens = 0, saved = 0, loops = 0] = ['tokens', 'saved', 'loops'].map((name) => figures.get(name));
  const before = tokens + saved;
  const saving =
    saved > 0
      ? `${figure(saved)} of ${counted(before, 'token')} saved (${((100 * saved) / before).toFixed(1)}%)`
      : 'no tokens saved';
  return loops > 0 ? [`${counted(loops, 'loop')} folded`, saving] : [saving];
}

type CollapseSettings = RewriteSettings & Context<CollapseOptions>;

export const job = rewriteJob<CollapseSettings>('collapse', (revision, settings) => {
  const collapsed = collapse(revision, settings);
  const { tokens, saved, loops } = collapsed;
  const notices = (settings.quiet ? [] : loops).map((loop) => ({
    file: loop.file,
    line: loop.line,
    label: 'folded a loop',
    message: `${describeLoop(loop)}; ${counted(loop.saved, 'token')} saved`,
  }));
  return { ...collapsed, figures: { tokens, saved, loops: loops.length }, notices };
});
