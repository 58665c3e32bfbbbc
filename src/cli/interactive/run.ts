/** `repair -i`. Nothing is opened for writing until the user has seen the diff and agreed to it. */
import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { cancel, intro, log, outro } from '@clack/prompts';
import { ConvopackError } from '../../errors.js';
import { writeFailure } from '../../io/descriptor.js';
import type { Input } from '../../io/inputs.js';
import type { Piece } from '../../io/pieces.js';
import { changedMeanwhile } from '../../io/safe-file.js';
import { sheetsOf } from '../../io/sheet.js';
import { isUnchanged, realPathOf } from '../../io/stamp.js';
import { sum } from '../../lists.js';
import type { Finding } from '../../rules/rule.js';
import { fails } from '../../rules/validate.js';
import { type Destination, type Spelling, withoutAliases } from '../destinations.js';
import type { RewriteSettings } from '../jobs/rewrite.js';
import { findingsOn } from '../jobs/validate.js';
import { type Consignee, Outlet } from '../outlet.js';
import { describeTotals, exitCodeOf, inputsNamed, type Job, type Outcome, scan } from '../scan.js';
import { counted, paintFor } from '../terminal.js';
import { renderDiff } from '../views/diff.js';
import { Interview } from './interview.js';
import { Cancelled, choose, innerWidth, rowsOf } from './prompts.js';
import type { Mended } from './walk.js';

const INTERRUPTED = 130;
const SHOWN = 10;

interface Surveyed extends Outcome {
  piece: Piece;
  /** The faults that will be asked about. */
  faults: Finding[];
}

const survey: Job<RewriteSettings, Surveyed> = {
  name: 'repair',
  run(piece, settings) {
    const sheets = [...sheetsOf(piece, settings, false)];
    const faults = sheets.flatMap((sheet) => findingsOn(sheet, settings));
    return {
      piece,
      conversations: sum(sheets, ({ conversations }) => conversations.length),
      faults: faults.filter((finding) => finding.fixable || fails(finding, settings)),
    };
  },
};

export async function repairByHand(names: string[], given: RewriteSettings): Promise<number> {
  const inputs = withoutAliases(await inputsNamed(names));
  if (given.output !== undefined && inputs.length > 1) {
    throw new ConvopackError('with -i, -o takes one input: use --out-dir, or leave it out to repair each in place');
  }
  const write = given.output === undefined && given.outDir === undefined;
  const outlet = await Outlet.open(inputs, { ...given, write, diff: false }, survey.name);
  const run = new Run(outlet, { ...given, inPlace: outlet.destinations.inPlace });
  // A prompt whose terminal has gone never answers, and the process simply ends.
  process.exitCode = INTERRUPTED;
  process.on('exit', () => process.stdout.write('\x1b[?25h'));
  intro('convopack repair');
  try {
    const totals = await scan(inputs, survey, run.settings, (input) => run.receiverFor(input));
    outlet.close();
    const { faulty, declined, left } = run.counts;
    const unwritten = outlet.counts.failed + outlet.counts.withheld + declined;
    const state = unwritten > 0 ? `${counted(unwritten, 'file')} not written.` : `${counted(left, 'fault')} left.`;
    outro(rowsOf(faulty === 0 && unwritten === 0 ? `Nothing to repair in ${describeTotals(totals)}.` : state));
    return outlet.counts.failed > 0 ? 2 : exitCodeOf(totals, left > 0 || outlet.counts.withheld > 0);
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    outlet.close();
    cancel(rowsOf(`Stopped. ${run.current} was left as it was.`));
    return INTERRUPTED;
  }
}

class Run {
  readonly counts = { faulty: 0, declined: 0, left: 0 };
  current = '';

  constructor(
    private readonly outlet: Outlet,
    readonly settings: RewriteSettings,
  ) {}

  receiverFor(input: Input) {
    const consignee = this.outlet.for(input);
    const parts: Surveyed[] = [];
    let spelling: Spelling | undefined;
    return {
      take(part: Surveyed, _: unknown, spelled: Spelling): void {
        parts.push(part);
        spelling = spelled;
      },
      end: (whole: boolean) => (whole && spelling ? this.repair(input, parts, consignee, spelling) : undefined),
    };
  }

  private async repair({ name }: Input, parts: Surveyed[], consignee: Consignee, spelling: Spelling): Promise<void> {
    const { settings, outlet, counts } = this;
    const { destination } = consignee;
    const faults = parts.flatMap((part) => part.faults);
    if (faults.length === 0 && destination.replaces) return;
    this.current = name;
    counts.faulty += Number(faults.length > 0);
    if (outlet.writes) checkWritable(destination);
    const interview = new Interview(faults.length, settings);
    const pieces: Mended[][] = [];
    for (const { piece } of parts) pieces.push(await interview.mend(piece));
    const mended = pieces.flat();
    const edits = mended.flatMap((sheet) => sheet.edits);
    const left = mended.flatMap(({ findings }) => findings).filter((finding) => fails(finding, settings));
    if (faults.length > 0) describe(mended, left);
    if (edits.length > 0 && outlet.writes && !(await agrees(destination, edits.length))) {
      counts.declined++;
      counts.left += faults.filter((finding) => fails(finding, settings)).length;
      return;
    }
    counts.left += left.length;
    const output = Buffer.concat(mended.flatMap((sheet) => sheet.output));
    const rejects = Buffer.concat(mended.flatMap((sheet) => sheet.rejects));
    // Whatever goes missing, the user has seen it in the diff, and the backup has it.
    await consignee.take({ output, rejects, edits, changed: edits.length > 0, losesConversation: false }, spelling);
    consignee.end(true);
  }
}

/** So that no one answers twenty questions in vain. */
function checkWritable({ path = '', replaces }: Destination): void {
  let folder = dirname(realPathOf(path));
  while (!replaces && !existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
  try {
    accessSync(folder, constants.W_OK);
  } catch (error) {
    throw writeFailure(path, error, ': name another place with -o');
  }
}

function describe(mended: readonly Mended[], left: readonly Finding[]): void {
  const paint = paintFor(1);
  const diff = mended
    .flatMap(({ comparisons }) => comparisons)
    .map((comparison) => renderDiff(comparison, paint, innerWidth()))
    .join('');
  if (mended.every(({ edits }) => edits.length === 0)) log.info('Nothing was changed.');
  else log.step(`${paint.bold('The changes')}\n${diff.trimEnd() || 'Only the bytes differ, not the text.'}`);
  for (const warning of new Set(mended.flatMap(({ warnings }) => warnings))) log.warn(rowsOf(warning));
  if (left.length === 0) return;
  const rows = left.slice(0, SHOWN).map(({ line, rule, message }) => rowsOf(`line ${line}  ${rule}: ${message}`));
  log.warn([`${counted(left.length, 'fault')} will be left:`, ...rows].join('\n'));
}

async function agrees({ path = '', replaces }: Destination, edits: number): Promise<boolean> {
  if (replaces && !isUnchanged(path, replaces)) throw changedMeanwhile(path);
  const options = [
    { id: 'yes', label: 'Yes, write it', hint: replaces && 'the original is kept as a backup' },
    { id: 'no', label: 'No, leave it as it is' },
  ];
  return (await choose(`Write ${counted(edits, 'edit')} to ${path}?`, options)) === 'yes';
}
