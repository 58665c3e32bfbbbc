/** `repair -i`. No log is opened for writing until the user has seen the changes and agreed to them. */

import { accessSync, constants, existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { cancel, intro, log, outro } from '@clack/prompts';
import type { Chunk } from '../../document/chunks.js';
import { fileFindingsOf } from '../../document/findings.js';
import { parseChunk } from '../../document/sections.js';
import { refuseReadOnly } from '../../model/format.js';
import type { Finding } from '../../model/rule.js';
import { isUnchanged, realPathOf } from '../../node/file-state.js';
import { type Input, isRead } from '../../node/inputs.js';
import { writeFailure } from '../../node/output.js';
import type { FileEncoding } from '../../node/read/decode.js';
import { cannotReplaceParquet, type Destination, OutputSet } from '../../node/write/output-set.js';
import { changedMeanwhile } from '../../node/write/safe-file.js';
import { recordedError } from '../../rules/recorded-error.js';
import { stripStaleReasoning } from '../../rules/repair.js';
import { fails, findingsOf } from '../../rules/validate.js';
import { sum } from '../../util/collections.js';
import { ConvopackError } from '../../util/errors.js';
import type { RewriteSettings } from '../rewriting.js';
import {
  describeTotals,
  exitCodeOf,
  inputsNamed,
  type Job,
  type Outcome,
  type Receiver,
  scan,
  type Totals,
} from '../scan.js';
import { nameFor, quoted, sayHowToResume } from '../sessions/resume.js';
import { counted, paintFor, safe, sayCommand } from '../terminal.js';
import { renderDiff } from '../views/diff.js';
import { drawChanges } from './changes.js';
import { Interview, WentBack } from './interview.js';
import { BACK, Cancelled, choose, innerWidth, restoreTerminal, rowsOf, shortName } from './prompts.js';
import { chooseSession, stuckSessions } from './stuck.js';
import type { Mended } from './walk.js';

const INTERRUPTED = 130;
const SHOWN = 10;
const YES = 'yes';
const RAW = 'raw';

interface Surveyed extends Outcome {
  chunk: Chunk;
  /** The faults that will be asked about. */
  faults: Finding[];
  /** Whether `--thinking` has something to remove, which it may in a file with no fault. */
  stripsReasoning: boolean;
}

const survey: Job<RewriteSettings, Surveyed> = {
  name: 'repair',
  run(chunk, settings) {
    const sections = [...parseChunk(chunk, settings, false)];
    const damage = sections.flatMap((section) => fileFindingsOf(section, settings));
    const conversations = sections.flatMap((section) => section.conversations);
    for (const { revision } of conversations) refuseReadOnly(revision.transcript);
    const findings = conversations.flatMap(({ revision }) => findingsOf(revision, settings));
    return {
      chunk,
      conversations: conversations.length,
      faults: [
        ...damage.filter((finding) => fails(finding, settings)),
        ...findings.filter((finding) => finding.fixable || fails(finding, settings)),
      ],
      stripsReasoning: conversations.some(({ revision }) => stripStaleReasoning(revision, settings) !== revision),
    };
  },
};

export async function repairByHand(names: string[], given: RewriteSettings): Promise<number> {
  // A prompt whose terminal has gone never answers, and the process simply ends.
  process.exitCode = INTERRUPTED;
  process.on('exit', restoreTerminal);
  intro('convopack repair');
  try {
    return await (names.length > 0 ? repairFiles(names, given) : repairStuck(given));
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    cancel(rowsOf(`Stopped. ${error.message}`));
    return INTERRUPTED;
  }
}

async function repairStuck(given: RewriteSettings): Promise<number> {
  const menu = await stuckSessions(given);
  while (menu.length > 0) {
    try {
      return await repairFiles([await chooseSession(menu)], given);
    } catch (error) {
      if (!(error instanceof WentBack)) throw error;
    }
  }
  outro('Nothing to repair.');
  return 0;
}

async function repairFiles(names: string[], given: RewriteSettings): Promise<number> {
  const inputs = await inputsNamed(names);
  if (given.output !== undefined && inputs.filter(isRead).length > 1) {
    throw new ConvopackError('with -i, -o takes one input: use --out-dir, or leave it out to repair each in place');
  }
  const write = given.output === undefined && given.outDir === undefined;
  const error = (message: string): void => log.info(rowsOf(message));
  const notice = (message: string): unknown => given.quiet || error(message);
  const replacement = (_: string, backup: string): unknown =>
    notice(`Written. The original is beside it, as ${basename(backup)}`);
  const outputs = await OutputSet.open(
    survey.name,
    inputs,
    { ...given, write, diff: false },
    { notice, error, replacement },
  );
  const run = new Run(outputs, { ...given, inPlace: outputs.inPlace });
  const totals = await scan(inputs, survey, run.settings, (input) => run.receiverFor(input)).catch((cause) => {
    if (!(cause instanceof Cancelled)) throw cause;
    outputs.close();
    cause.message = `${shortName(run.current)} was left as it was.`;
    throw cause;
  });
  outputs.close();
  outro(rowsOf(run.verdict(totals)));
  // These lines are outside the guide, so that they can be copied.
  for (const file of outputs.replaced) {
    await sayHowToResume(file);
    sayCommand('Undo the repair with:', `convopack undo ${safe(quoted(await nameFor(file)))}`);
  }
  return outputs.counts.failed > 0 ? 2 : exitCodeOf(totals, run.counts.left > 0);
}

class Run {
  readonly counts = { faulty: 0, declined: 0, left: 0 };
  current = '';

  constructor(
    private readonly outputs: OutputSet,
    readonly settings: RewriteSettings,
  ) {}

  receiverFor(input: Input): Receiver<Surveyed> {
    const destination = this.outputs.destinationOf(input);
    const parts: Surveyed[] = [];
    let stored: FileEncoding | undefined;
    return {
      take(part, _, encoding) {
        parts.push(part);
        stored = encoding;
      },
      end: async (whole) => {
        try {
          if (whole && stored) await this.repair(input, parts, destination, stored);
        } catch (error) {
          if (!(error instanceof ConvopackError)) throw error;
          this.outputs.counts.failed++;
          log.error(rowsOf(error.message));
        }
      },
    };
  }

  verdict(totals: Totals): string {
    const { faulty, declined, left } = this.counts;
    const unwritten = this.outputs.counts.failed + declined;
    if (unwritten > 0) return `${counted(unwritten, 'file')} not written.`;
    if (faulty === 0) return `Nothing to repair in ${describeTotals(totals)}.`;
    if (!this.outputs.writes) return 'A dry run: nothing was written.';
    return left > 0 ? `${counted(left, 'fault')} left.` : 'Done, with no errors left.';
  }

  private async repair(input: Input, parts: Surveyed[], destination: Destination, stored: FileEncoding): Promise<void> {
    const { settings, outputs, counts } = this;
    const faults = parts.flatMap((part) => part.faults);
    const needsRepair = faults.length > 0 || parts.some((part) => part.stripsReasoning);
    if (!needsRepair && destination.replaces) return;
    this.current = input.name;
    counts.faulty += Number(needsRepair);
    if (outputs.writes && stored.isParquet && destination.replaces) throw cannotReplaceParquet(input);
    if (outputs.writes) checkWritable(destination);
    const chunks = parts.map(({ chunk }) => chunk);
    const asked = faults.filter(({ rule }) => rule !== recordedError.name);
    const interview = new Interview(chunks, asked.length, settings);
    let mended: Mended[];
    let answer: string;
    do {
      const byChunk = await interview.mend();
      mended = byChunk.flat();
      const count = sum(mended, ({ edits }) => edits.length);
      if (count > 0) log.step([paintFor(1).bold('The changes'), ...drawChanges(chunks, byChunk, settings)].join(`\n`));
      else if (faults.length > 0) log.info('Nothing was changed.');
      warnOf(mended, settings);
      if (count > 0 && !outputs.writes) showDiff(mended);
      answer = count > 0 && outputs.writes ? await confirm(destination, mended, count) : YES;
      if (answer === BACK) interview.goBack();
    } while (answer === BACK);
    const edits = mended.flatMap((section) => section.edits);
    if (answer !== YES) {
      counts.declined++;
      counts.left += faults.filter((finding) => fails(finding, settings)).length;
      return;
    }
    counts.left += leftIn(mended, settings).length;
    const output = Buffer.concat(mended.flatMap((section) => section.output));
    const rejects = Buffer.concat(mended.flatMap((section) => section.rejects));
    // Whatever goes missing, the user has seen it go, and the backup has it.
    await outputs.write(
      destination,
      input,
      { output, rejects, edits, changed: edits.length > 0, losesConversation: false },
      stored,
    );
    outputs.end(destination, true);
  }
}

/** Throws if the output cannot be written, so that no one answers twenty questions in vain. */
function checkWritable({ path = '', replaces }: Destination): void {
  let folder = dirname(realPathOf(path));
  while (!replaces && !existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
  try {
    accessSync(folder, constants.W_OK);
  } catch (error) {
    throw writeFailure(path, error, ': name another place with -o');
  }
}

const leftIn = (mended: readonly Mended[], settings: RewriteSettings): Finding[] =>
  mended.flatMap(({ findings }) => findings).filter((finding) => fails(finding, settings));

function warnOf(mended: readonly Mended[], settings: RewriteSettings): void {
  for (const warning of new Set(mended.flatMap(({ warnings }) => warnings))) log.warn(rowsOf(warning));
  const left = leftIn(mended, settings);
  if (left.length === 0) return;
  const rows = left.slice(0, SHOWN).map(({ line, rule, message }) => rowsOf(`line ${line}  ${rule}: ${message}`));
  log.warn([`${counted(left.length, 'fault')} will be left:`, ...rows].join('\n'));
}

function showDiff(mended: readonly Mended[]): void {
  const paint = paintFor(1);
  const diff = mended
    .flatMap(({ comparisons }) => comparisons)
    .map((comparison) => renderDiff({ ...comparison, label: shortName(comparison.label) }, paint, innerWidth()))
    .join('');
  log.step(`${paint.bold('The raw diff')}\n${diff.trimEnd() || 'Only the bytes differ, not the text.'}`);
}

async function confirm(
  { path = '', replaces }: Destination,
  mended: readonly Mended[],
  edits: number,
): Promise<string> {
  if (replaces && !isUnchanged(path, replaces)) throw changedMeanwhile(path);
  const options = [
    { id: YES, key: 'y', label: 'Yes, write it', hint: replaces && 'the original is kept as a backup' },
    { id: 'no', key: 'n', label: 'No, leave it as it is' },
    { id: RAW, key: 'r', label: 'Show the raw diff' },
  ];
  for (;;) {
    const answer = await choose(`Write ${counted(edits, 'edit')} to ${shortName(path)}?`, options, 'goes back');
    if (answer !== RAW) return answer;
    showDiff(mended);
  }
}
