import type { Command } from 'commander';
import { stringify } from '../../json/text.js';
import type { Context } from '../../model/context.js';
import { convert } from '../../operations/convert/convert.js';
import type { ConvertOptions } from '../../operations/convert/destination.js';
import { leftOutWarnings } from '../../operations/convert/left-out.js';
import { OUTPUT_FORMATS } from '../../registry.js';
import { ConvopackError } from '../../util/errors.js';
import { settingsOf } from '../config.js';
import { withExamples, withInputs } from '../flags.js';
import { type RewriteSettings, rewriteJob, runRewriter } from '../rewriting.js';

export function register(program: Command): void {
  const command = program
    .command('convert')
    .description('hand a history to another provider or framework, as one request body per line');
  withInputs(command).action(async (names: string[]) => {
    const settings = settingsOf<ConvertSettings>(command);
    if (!settings.to) throw new ConvopackError(`convert needs --to, with one of ${OUTPUT_FORMATS.join(', ')}`);
    if (settings.diff)
      throw new ConvopackError('convert writes every line anew, so it has no diff: --dry-run lists the edits');
    process.exitCode = await runRewriter(names, { job, verb: 'Converted', writesLines: true }, settings);
  });
  withExamples(
    command,
    'convopack convert --to gemini log.jsonl | convopack pack -b 32k',
    'convopack convert --to anthropic --to-model claude-sonnet-4-6 session.jsonl',
    'convopack convert --to openai-chat --target mistral --dry-run log.jsonl',
  );
}

type ConvertSettings = RewriteSettings & Context<ConvertOptions>;

export const job = rewriteJob<ConvertSettings>(
  'convert',
  (input, settings, { source, place }) => {
    const { revision, faults, body, edits, findings, warnings } = convert(input, settings);
    if ('record' in source) warnings.push(...leftOutWarnings(source.record.value, place));
    return { warnings, revision, faults, replacement: stringify(body), moreEdits: edits, moreFindings: findings };
  },
  { replaces: true },
);
