/**
 * Repairs a chunk as its answers say, and stops to ask wherever one is missing. It touches no terminal, and a walk
 * with the same answers gives the same bytes: that is how a choice is taken back, and how earlier choices outlive an
 * edit to the text.
 */

import type { Chunk } from '../../document/chunks.js';
import { type Comparison, comparisonsOf } from '../../document/comparisons.js';
import { isTorn, mendingOf } from '../../document/findings.js';
import type { Line } from '../../document/lines.js';
import { printSection } from '../../document/print.js';
import { type Conversation, parseChunk, type Section } from '../../document/sections.js';
import type { Edit } from '../../model/edits.js';
import { type EditRecord, editsOf } from '../../model/report.js';
import type { Revision } from '../../model/revision.js';
import type { Finding } from '../../model/rule.js';
import { repair } from '../../operations/repair.js';
import { recordedError } from '../../rules/recorded-error.js';
import { applyFix, stripStaleReasoning, wantsRepair, warningsOf } from '../../rules/repair.js';
import { fails, findingOf, findingsOf, type RatedFault, runRules } from '../../rules/validate.js';
import { binarySearchMax, groupBy } from '../../util/collections.js';
import type { RewriteSettings } from '../rewriting.js';
import type { Mark } from '../views/timeline/entries.js';
import { damageOn } from '../views/timeline/section.js';
import { type Choice, choicesFor, FIX } from './choices.js';

export const SKIP = 'skip';

export interface Progress {
  /** The chunk, with the edits that were made in an editor. */
  chunk: Chunk;
  answers: Map<string, { id: string; text?: string }>;
  /** By its number in the chunk, each section as it was before an editor changed what it says. */
  unedited: Map<number, Section>;
  /** Faults with no answer are dealt with as an unattended run would. */
  acceptsRest: boolean;
}

export interface Question {
  key: string;
  marks: Mark[];
  choices: Choice[];
  /** Whether an unattended run would take the first choice. */
  recommends: boolean;
  revision: Revision | undefined;
  section: Section;
  sectionNumber: number;
  line: Line;
}

export interface Mended {
  output: Uint8Array[];
  rejects: Uint8Array[];
  edits: EditRecord[];
  comparisons: Comparison[];
  /** What is still wrong. */
  findings: Finding[];
  warnings: string[];
}

type Asking<T> = Generator<Question, T, void>;

export function* walk(progress: Progress, settings: RewriteSettings): Asking<Mended[]> {
  const mended: Mended[] = [];
  for (const section of parseChunk(progress.chunk, settings, true)) {
    mended.push(yield* new SectionWalk(section, mended.length, progress, settings).run());
  }
  return mended;
}

class SectionWalk {
  private readonly edits: EditRecord[][] = [];
  private readonly findings: Finding[][] = [];

  constructor(
    private readonly section: Section,
    private readonly sectionNumber: number,
    private readonly progress: Progress,
    private readonly settings: RewriteSettings,
  ) {}

  *run(): Asking<Mended> {
    const { section, settings } = this;
    const { rules, skipped } = yield* this.mendLines();
    const revisions = new Map<Conversation, Revision>();
    for (const conversation of section.conversations) {
      const revision = yield* this.mendConversation(conversation.revision, revisions.size);
      revisions.set(conversation, revision);
      this.edits.push(editsOf(revision));
      this.findings.push(findingsOf(revision, settings));
    }
    const { output, rejects } = printSection(section, revisions, (rule, line) => rules.has(rule) && !skipped.has(line));
    return {
      output,
      rejects,
      edits: this.edits.flat(),
      findings: this.findings.flat(),
      comparisons: comparisonsOf(section, revisions, output),
      warnings: [...revisions.values()].flatMap((revision) => warningsOf(revision, settings)),
    };
  }

  /** A line is rewritten whole, so all its damage is one question. Returns the rules to mend, and the exceptions. */
  private *mendLines(): Asking<{ rules: Set<string>; skipped: Set<Line> }> {
    const { section, settings, progress } = this;
    const mended = { rules: new Set<string>(), skipped: new Set<Line>() };
    const failing = damageOn(section, settings).filter(({ finding }) => fails(finding, settings));
    for (const marks of groupBy(failing, ({ finding }) => finding.line).values()) {
      const findings = marks.map(({ finding }) => finding);
      const [first] = findings as [Finding];
      const { key, line } = this.identify(first, 'file');
      const recommends = findings.some(({ fixable }) => fixable);
      const label = !findings.some(isTorn)
        ? 'Mend the line'
        : line.records.length > 0
          ? 'Drop the torn part'
          : 'Drop the line';
      const choices = recommends
        ? [{ id: FIX, key: 'f', label, hint: 'the backup keeps its bytes', edits: () => [] }]
        : [];
      const revision = section.conversations[0]?.revision;
      while (!progress.answers.has(key) && !progress.acceptsRest) {
        yield { key, marks, choices, recommends, revision, section, sectionNumber: this.sectionNumber, line };
      }
      const fixed = findings.filter(({ fixable }) => fixable && progress.answers.get(key)?.id !== SKIP);
      for (const { rule } of fixed) mended.rules.add(rule);
      if (fixed.length === 0) mended.skipped.add(line);
      this.findings.push(findings.filter((finding) => !fixed.includes(finding)));
      this.edits.push(fixed.map(mendingOf));
    }
    return mended;
  }

  private *mendConversation(start: Revision, number: number): Asking<Revision> {
    const { settings } = this;
    const met = new Set<string>();
    let revision = yield* this.askAll(start, number, met);
    const original = this.progress.unedited.get(this.sectionNumber)?.conversations[number]?.revision.transcript;
    if (original) revision = stripStaleReasoning(revision, settings, original);
    // Removing the reasoning that the edits have invalidated can bring new faults to light.
    const stripped = repair(revision, settings, () => false).revision;
    if (stripped !== revision || original)
      revision = repair(yield* this.askAll(stripped, number, met), settings, () => false).revision;
    // A recorded error leaves nothing to choose: it is marked as dealt with once the conversation has been edited.
    if (original) return revision.apply(revision.transcript.lastError?.dismiss() ?? [], recordedError.name);
    if (!revision.transcript.lastError) return revision;
    return repair(revision, settings, ({ check, fix }) => check.rule === recordedError && fix !== undefined).revision;
  }

  /** Asks about one rule at a time, in `repair`'s order, so that taking every recommendation gives what `repair` gives. */
  private *askAll(start: Revision, number: number, met: Set<string>): Asking<Revision> {
    const { settings } = this;
    for (let revision = start; ; ) {
      const open = runRules(revision, settings)
        .filter((rated) => rated.check.rule !== recordedError && (rated.fix || fails(rated, settings)))
        .map((rated) => {
          const finding = findingOf(rated, revision, settings);
          const urgent = wantsRepair(rated, settings) || fails(rated, settings);
          return { rated, finding, urgent, ...this.identify(finding, number) };
        })
        .filter(({ key }) => !met.has(key));
      const first = open.find(({ urgent }) => urgent) ?? open[0];
      if (!first) return revision;
      const edits: Edit[] = [];
      for (const fault of open) {
        if (fault.rated.check !== first.rated.check || fault.urgent !== first.urgent) continue;
        met.add(fault.key);
        for (const edit of yield* this.decide(fault, revision, edits)) edits.push(edit);
      }
      revision = applyFix(revision, edits, first.finding.rule);
    }
  }

  private *decide(
    { rated, finding, key, line }: { rated: RatedFault; finding: Finding; key: string; line: Line },
    revision: Revision,
    pending: readonly Edit[],
  ): Asking<Edit[]> {
    const { progress, section, sectionNumber } = this;
    const recommends = wantsRepair(rated, this.settings);
    // A fix that makes up an id makes up another each time it is called.
    const fix = rated.fix?.();
    for (;;) {
      const { id, text = '' } = progress.answers.get(key) ?? {};
      if (id === SKIP) return [];
      if (id === FIX || (!id && progress.acceptsRest)) return id || recommends ? (fix ?? []) : [];
      const choices = choicesFor(rated, fix, revision).filter(
        (choice) => choice.id === FIX || !clashes(choice, pending),
      );
      const chosen = choices.find((choice) => choice.id === id);
      if (chosen) return chosen.edits(text);
      if (id) progress.answers.delete(key);
      else
        yield {
          key,
          marks: [{ finding, at: rated.at }],
          choices,
          recommends,
          revision,
          section,
          sectionNumber,
          line,
        };
    }
  }

  /** The key counts lines from the section's start, so that it outlives an edit that makes a document longer. */
  private identify({ rule, line = 0, path, message }: Finding, scope: number | 'file'): { key: string; line: Line } {
    const { lines } = this.section;
    const index = binarySearchMax(lines.length - 1, (at) => (lines[at] as Line).number <= line);
    return { key: [this.sectionNumber, scope, index, rule, path, message].join('\n'), line: lines[index] as Line };
  }
}

/** Whether a choice clashes with earlier ones: one result cannot be given to two calls. */
function clashes(choice: Choice, pending: readonly Edit[]): boolean {
  return choice
    .edits('')
    .some(({ op, target }) => op !== 'insert' && pending.some((edit) => edit.op === op && edit.target === target));
}
