import { basename, resolve } from 'node:path';
import type { Command } from 'commander';
import { type Chunk, withLayout } from '../../document/chunks.js';
import { byLine, fileFindingsOf, isTorn, isUnread } from '../../document/findings.js';
import { COSTS, fitsHeap, heapFilled } from '../../document/heap.js';
import { isDocument } from '../../document/layout.js';
import { type Line, linesOf, valuesOf } from '../../document/lines.js';
import { parseChunk } from '../../document/sections.js';
import { textOf } from '../../json/text.js';
import { asObject, type JsonObject } from '../../json/value.js';
import type { EditRecord } from '../../model/report.js';
import type { Revision } from '../../model/revision.js';
import type { Finding } from '../../model/rule.js';
import { isHeapFullerThan } from '../../node/heap.js';
import { findInputs, type Input } from '../../node/inputs.js';
import { decode, maxHeldBytes } from '../../node/read/decode.js';
import { WriteGuard } from '../../node/write/guard.js';
import { REPORT_VERSION } from '../../node/write/output-set.js';
import { type AuditSettings, audit, type Evidence, executionsIn } from '../../operations/audit/audit.js';
import { AUDIT_RULES } from '../../operations/audit/findings.js';
import { findingAt, isTrailEvent, type Located, nothingSelected } from '../../operations/trail/calls.js';
import { TRAIL_RULES, TrailVerifier } from '../../operations/trail/verify.js';
import { trailKeyOf } from '../../policy/hash.js';
import { ConvopackError, InputError, NoConversation, UnclearInput } from '../../util/errors.js';
import { configFileOf, isConfigNamed, settingsOf } from '../config.js';
import { withExamples, withInputs } from '../flags.js';
import { openReporting, type ReportSettings } from '../reporting.js';
import { type CommonSettings, describeTotals, inputsNamed, type Job, type Outcome, scan } from '../scan.js';
import { counted, figure, safe, say } from '../terminal.js';
import { eachLine, errorIn } from '../trails.js';

interface Settings extends CommonSettings, ReportSettings, AuditSettings {
  against?: string;
  verify?: boolean;
  report?: string[];
}

/** These options could hide a finding, so a config file that merely lies in the working folder does not set them. */
const NARROWING = ['covers', 'rules', 'policy', 'path', 'quiet'];

const EVIDENCE = { trail: 'a trail', spans: 'spans', copy: 'an earlier copy' };

export function register(program: Command): void {
  const command = program.command('audit').description('compare a log with what really ran, or verify a trail');
  withInputs(command).action(async (names: string[]) => {
    const settings = settingsOf<Settings>(command, NARROWING);
    sayFoundConfig(command, settings);
    process.exitCode = await (settings.verify ? verify(names, settings) : run(names, settings));
  });
  withExamples(
    command,
    'convopack audit log.jsonl --against trail.ndjson',
    'convopack audit packed.jsonl --against log.jsonl --report edits.ndjson',
    'convopack audit --verify trail.ndjson',
  );
}

function sayFoundConfig(command: Command, used: object): void {
  const file = configFileOf(command);
  if (file === undefined || isConfigNamed(command)) return;
  const offered = settingsOf<JsonObject>(command);
  const ignored = NARROWING.filter((name) => textOf(offered[name]) !== textOf(asObject(used)[name]));
  const but = ignored.length > 0 ? `, but not its ${ignored.join(', ')}: name it with --config for that` : '';
  say(safe(`Using the config file ${file}${but}.`));
}

async function run(names: string[], settings: Settings): Promise<number> {
  if (settings.against === undefined) {
    throw new ConvopackError('audit needs --against FILE to compare a log with, or --verify to check a trail');
  }
  const inputs = await inputsNamed(names);
  const against = await oneFile(settings.against, '--against');
  const reports = await Promise.all((settings.report ?? []).map((name) => oneFile(name, '--report')));
  const all = [...inputs, against, ...reports];
  if (all.filter(({ path }) => path === undefined).length > 1) {
    throw new ConvopackError('only one of the log, --against and --report can come from standard input');
  }
  const { evidence, unreadLines } = await readEvidence(against, settings);
  const edits = (await Promise.all(reports.map((report) => readReport(report, all)))).flat();
  const reporting = await openReporting(settings, new WriteGuard(all, settings), { ...TRAIL_RULES, ...AUDIT_RULES });

  const log: Revision[][] = [];
  const setAside = new Set(edits.filter(({ subject }) => subject === 'line').map(({ line }) => line));
  const lineFindings: Finding[][] = [unreadLines.filter(({ line }) => evidence.kind !== 'copy' || !setAside.has(line))];
  const whole = new Set<Input>();
  const totals = await scan(inputs, readJob, settings, (input) => ({
    take({ revisions, unreadLines }) {
      log.push(revisions);
      lineFindings.push(unreadLines);
    },
    end(isWhole) {
      if (isWhole) whole.add(input);
    },
  }));

  // With a log unread, every call that it holds would be reported missing.
  const isComplete = totals.conversations > 0 && totals.unreadable === 0;
  if (!isComplete) return reporting.end(totals, `Could not audit ${describeTotals(totals)}`);
  // Comparing the two takes about as much memory again as holding them.
  if (isHeapFullerThan(0.5)) throw errorIn(inputs[0] ?? against, heapFilled());
  const { findings, ...summary } = audit(log.flat(), evidence, edits, settings);
  reporting.take([...lineFindings.flat(), ...findings].sort(byPlace));
  for (const input of whole) reporting.checked(input);

  const gaps = [
    summary.uncovered > 0 && `${figure(summary.uncovered)} more not covered`,
    summary.unverified > 0 && `${counted(summary.unverified, 'result')} could not be compared`,
  ].filter(Boolean);
  const calls = `${counted(summary.calls, 'call')}${gaps.length > 0 ? ` (${gaps.join('; ')})` : ''}`;
  return reporting.end(
    totals,
    `Audited ${calls} of ${describeTotals(totals)} against ${EVIDENCE[evidence.kind]}`,
    summary,
  );
}

/** Checks trails by themselves. Several files are read as one, in order, since a trail may have been rotated. */
async function verify(names: string[], settings: Settings): Promise<number> {
  const { run, quiet } = settings;
  const inputs = await inputsNamed(names);
  const verifier = new TrailVerifier(trailKeyOf());
  for (const input of inputs) {
    await eachLine(input, (line) => {
      if (run === undefined || !isTrailEvent(line.value) || line.value.run === run) verifier.add(line);
    });
  }
  const { findings, ...summary } = verifier.finish();
  if (summary.events === 0) {
    if (run !== undefined) throw nothingSelected({ run });
    throw new ConvopackError('there is no trail to verify: name a file that createCollapser or proxy --trail wrote');
  }
  const reporting = await openReporting(settings, new WriteGuard(inputs, settings), TRAIL_RULES);
  reporting.take(findings.filter(({ rule }) => run === undefined || rule !== 'missing-run').sort(byPlace));
  for (const input of inputs) reporting.checked(input);
  // Reporting fails a check of no conversation, and here runs are what is checked.
  const totals = {
    files: inputs.length,
    conversations: summary.runs,
    skipped: [],
    unreadable: 0,
    unread: 0,
    unreadFields: new Set<string>(),
  };
  const done = `Checked ${counted(summary.events, 'event')} of ${counted(summary.runs, 'run')}`;
  const code = reporting.end(totals, done, { conversations: 0, ...summary });
  if (!quiet) for (const limit of summary.limits) say(limit);
  return code;
}

function byPlace(a: Finding, b: Finding): number {
  if (a.file === b.file) return byLine(a, b);
  return (a.file ?? '') < (b.file ?? '') ? -1 : 1;
}

interface Read extends Outcome {
  revisions: Revision[];
  /** Lines that could not be read, and so could hide a call. */
  unreadLines: Finding[];
}

const mayHideCalls = (fault: { rule: string }): boolean => isTorn(fault) || isUnread(fault);

function read(chunk: Chunk, settings: Settings): Read {
  const sections = [...parseChunk(chunk, settings, true)];
  const revisions = sections.flatMap(({ conversations }) => conversations.map(({ revision }) => revision));
  const unreadLines = sections.flatMap((section) => fileFindingsOf(section, settings)).filter(mayHideCalls);
  return { conversations: revisions.length, revisions, unreadLines };
}

/** Reads the log, which is held whole since any call may match any other. Revisions cannot cross to another thread. */
const readJob: Job<Settings, Read> = { name: 'audit', run: read };

async function oneFile(name: string, flag: string): Promise<Input> {
  const [input] = await findInputs([name]);
  if (!input?.named) throw new ConvopackError(`${flag} takes one file, and ${name} is not one`);
  return input;
}

function readEvidence(input: Input, settings: Settings): Promise<{ evidence: Evidence; unreadLines: Finding[] }> {
  const file = input.name;
  return withLines(input, (lines, bytes) => {
    const records = lines.flatMap(({ records, number }): Located[] =>
      records.map(({ value }) => ({ value, at: { file, line: number, path: '' } })),
    );
    const torn = lines.flatMap(({ faults, number }) =>
      faults.filter(isTorn).map(({ rule, message }) => ({ rule, message, line: number })),
    );
    const unclear = new UnclearInput('the file holds no trail, no execute_tool span and no conversation');
    if (records.length === 0 && torn.length > 0) throw unclear;
    const ran = executionsIn(records.flatMap(itemsOf), settings);
    if (ran) {
      const unreadLines = torn.map(({ line, ...fault }) =>
        findingAt({ file, line, path: '' }, { ...fault, severity: 'error' }),
      );
      return { evidence: ran, unreadLines };
    }
    try {
      const { revisions, unreadLines } = read(withLayout({ file, firstLine: 1, bytes }, settings.path), settings);
      if (revisions.length === 0) throw unclear;
      return { evidence: { kind: 'copy', revisions }, unreadLines };
    } catch (error) {
      throw error instanceof NoConversation ? unclear : error;
    }
  });
}

/** A trail may have been saved as one array. */
function itemsOf({ value, at }: Located): Located[] {
  if (!Array.isArray(value)) return [{ value, at }];
  return value.map((item, index) => ({ value: item, at: { ...at, path: `/${index}` } }));
}

/** Where a report covers several files, only the edits to those of this audit count. */
function readReport(input: Input, audited: readonly Input[]): Promise<EditRecord[]> {
  return withLines(input, (lines) => {
    const records = lines.flatMap(({ records }) => records.map(({ value }) => asObject(value)));
    const [header] = records;
    if (header?.convopack !== 'report') throw new UnclearInput('the file is not one that --report wrote');
    if (header.version !== REPORT_VERSION) {
      throw new UnclearInput(`this convopack reads report version ${REPORT_VERSION}: upgrade convopack`);
    }
    const edits: object[] = records.filter(({ op }) => op !== undefined);
    const unfit = edits.find((edit) => !isEdit(edit));
    const torn = lines.find(({ faults }) => faults.some(isTorn));
    if (unfit || torn) throw new InputError('the report is damaged: make it again', torn?.number);
    const all = edits.filter(isEdit);
    if (all.every(({ file }) => file === all[0]?.file)) return all;
    const editsNamedBy = (nameOf: (file: string) => string): EditRecord[] => {
      const names = new Set(audited.map(({ name }) => nameOf(name)));
      return all.filter(({ file = '' }) => names.has(nameOf(file)));
    };
    const own = editsNamedBy(resolve);
    return own.length > 0 ? own : editsNamedBy(basename);
  });
}

function isEdit(record: object): record is EditRecord {
  const { op, reason, path, callId = '', newId = '', tool = '', file = '', callIds = [] } = asObject(record);
  const texts = [op, reason, path, callId, newId, tool, file];
  return Array.isArray(callIds) && [...texts, ...callIds].every((text) => typeof text === 'string');
}

async function withLines<T>(input: Input, use: (lines: Line[], bytes: Buffer) => T): Promise<T> {
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of (await decode(input)).stream) {
      chunks.push(Buffer.from(chunk));
      size += chunk.length;
      if (size > maxHeldBytes(size)) throw heapFilled();
    }
    const bytes = Buffer.concat(chunks.splice(0));
    if (!fitsHeap(bytes, COSTS.holding)) throw heapFilled();
    return use(isDocument(bytes, true) ? valuesOf(bytes, true) : [...linesOf(bytes, 1, true)], bytes);
  } catch (error) {
    throw errorIn(input, error);
  }
}
