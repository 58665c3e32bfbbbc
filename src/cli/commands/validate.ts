import type { Command } from 'commander';
import { byLine, fileFindingsOf, findingsOn } from '../../document/findings.js';
import { marksOn } from '../../document/marks.js';
import { parseChunk, type Section } from '../../document/sections.js';
import type { Context } from '../../model/context.js';
import type { Finding } from '../../model/rule.js';
import { addUnreadNames } from '../../model/unread.js';
import { WriteGuard } from '../../node/write/guard.js';
import { Duplicates, type Mark } from '../../rules/lint/duplicates.js';
import { findingsOf, runRules } from '../../rules/validate.js';
import { ConvopackError } from '../../util/errors.js';
import { Baseline, byLineText, byMessage, type Fingerprinted } from '../baseline.js';
import { settingsOf } from '../config.js';
import { withExamples, withInputs } from '../flags.js';
import { openReporting, type ReportSettings } from '../reporting.js';
import {
  type CommonSettings,
  describeTotals,
  inputsNamed,
  type Job,
  type Outcome,
  sayUnreadFields,
  scan,
  type Totals,
} from '../scan.js';
import { counted, safe, say } from '../terminal.js';

interface Settings extends ValidateSettings, ReportSettings {
  updateBaseline?: boolean;
}

export function register(program: Command): void {
  const command = program.command('validate').description('report what a provider would refuse');
  withInputs(command).action(async (names: string[]) => {
    process.exitCode = await run(names, settingsOf(command));
  });
  withExamples(
    command,
    'convopack validate logs/',
    'convopack validate --target portable --strict request.json',
    'convopack validate --format sarif --output convopack.sarif logs/',
    'convopack validate --baseline convopack.baseline.json --update-baseline logs/',
  );
}

async function run(names: string[], settings: Settings): Promise<number> {
  const baseline = baselineFor(settings);
  const inputs = await inputsNamed(names);
  const guard = new WriteGuard(inputs, settings);
  if (settings.baseline !== undefined) guard.claim(settings.baseline, '--baseline');
  const reporting = await openReporting(settings, guard);
  const duplicates = new Duplicates();
  const totals = await scan(
    inputs,
    job,
    { ...settings, limit: settings.budget },
    (input) => ({
      take(outcome) {
        const findings = withDuplicates(outcome, duplicates, baseline !== undefined);
        reporting.take(baseline?.sift(input.name, findings) ?? findings);
      },
      end(whole) {
        if (!whole) return;
        baseline?.checked(input.name);
        reporting.checked(input);
      },
    }),
    (finding) => reporting.take(baseline?.siftWhole(finding) ?? [finding]),
  );
  const more = {
    ...(baseline && { baselined: baseline.accepted }),
    ...(totals.unreadFields.size > 0 && { unreadFields: [...totals.unreadFields].sort() }),
  };
  const code = reporting.end(
    totals,
    `Checked ${describeTotals(totals)}${baseline ? ', beyond the baseline' : ''}`,
    more,
  );
  if (!settings.quiet) sayUnreadFields(totals);
  if (baseline) await finishBaseline(baseline, guard, totals, settings);
  return code;
}

function baselineFor({ baseline, updateBaseline = false }: Settings): Baseline | undefined {
  if (baseline !== undefined) return new Baseline(baseline, updateBaseline);
  if (updateBaseline) throw new ConvopackError('--update-baseline needs a file to write: add --baseline FILE');
  return undefined;
}

async function finishBaseline(
  baseline: Baseline,
  guard: WriteGuard,
  { conversations, unreadable }: Totals,
  settings: Settings,
): Promise<void> {
  const name = safe(settings.baseline ?? '');
  const tell = settings.quiet ? () => {} : say;
  if (!settings.updateBaseline) {
    if (baseline.accepted > 0) tell(`Left out ${counted(baseline.accepted, 'known fault')}, listed in ${name}.`);
    if (baseline.gone > 0)
      tell(`${name} lists ${counted(baseline.gone, 'fault')} now gone: run with --update-baseline.`);
  } else if (conversations === 0 || unreadable > 0) {
    say(`convopack: ${name} was left as it was, because the check was not complete`);
  } else {
    await baseline.write(guard);
    tell(`Listed ${counted(baseline.accepted, 'fault')} in ${name}.`);
  }
}

interface ValidateSettings extends CommonSettings {
  /** With a baseline, each finding gets a fingerprint. */
  baseline?: string;
}

interface Validated extends Outcome {
  findings: Fingerprinted[];
  marks: Mark[];
}

/** Only the main thread sees every conversation, so it adds the findings about those that repeat an earlier one. */
export function withDuplicates(
  { findings, marks }: Validated,
  duplicates: Duplicates,
  fingerprints = false,
): Fingerprinted[] {
  const repeats = marks.flatMap((mark) => {
    const finding = duplicates.take(mark);
    return finding ? { ...finding, ...(fingerprints && { fingerprint: mark.key.slice(0, 16) }) } : [];
  });
  return repeats.length > 0 ? [...findings, ...repeats].sort(byLine) : findings;
}

function fingerprintedOn(section: Section, options: Context, isOneLine: boolean): Fingerprinted[] {
  const marked = (findings: Finding[], fingerprintOf: (finding: Finding) => string): Fingerprinted[] =>
    findings.map((finding) => ({ ...finding, fingerprint: fingerprintOf(finding) }));
  const inConversations = section.conversations.flatMap(({ revision }) => {
    const faults = runRules(revision, options);
    return marked(findingsOf(revision, options, faults), byMessage(revision, faults, isOneLine));
  });
  return [...marked(fileFindingsOf(section, options), byLineText(section)), ...inConversations].sort(byLine);
}

export const job: Job<ValidateSettings, Validated> = {
  name: 'validate',
  threaded: true,
  run(chunk, settings) {
    const unreadFields = new Set<string>();
    const outcome: Validated = { conversations: 0, findings: [], marks: [], unreadFields };
    for (const section of parseChunk(chunk, settings, false)) {
      outcome.conversations += section.conversations.length;
      for (const conversation of section.conversations) {
        addUnreadNames(unreadFields, conversation.revision.transcript);
        outcome.marks.push(...marksOn(conversation, settings));
      }
      const findings =
        settings.baseline !== undefined
          ? fingerprintedOn(section, settings, chunk.layout === 'conversations')
          : findingsOn(section, settings);
      for (const finding of findings) outcome.findings.push(finding);
    }
    return outcome;
  },
};
