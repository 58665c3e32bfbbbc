/** Bytes in, bytes out: reads the conversations, has each one edited, and writes them back. It needs no Node. */

import type { Context } from '../model/context.js';
import { type EditRecord, editsOf } from '../model/report.js';
import type { Position, Revision } from '../model/revision.js';
import type { Finding } from '../model/rule.js';
import { addUnreadNames } from '../model/unread.js';
import { type Repaired, warningsOf } from '../rules/repair.js';
import { fails, findingsOf } from '../rules/validate.js';
import { increase } from '../util/collections.js';
import { ConversationRefusedError } from '../util/errors.js';
import type { ArrayEdges } from './arrays.js';
import { codec, LF } from './bytes.js';
import { type Chunk, withLayout } from './chunks.js';
import { type Comparison, comparisonsOf } from './comparisons.js';
import { byLine, fileFindingsOf, isTorn, isUnread, mendingOf } from './findings.js';
import { type Printed, printerFor } from './print.js';
import { type Conversation, type FileOptions, parseChunk, type Section } from './sections.js';

export interface RewriteOptions extends FileOptions, Context {
  /** If false, faults of the file itself are reported and left. */
  repair?: boolean;
  /** Asks for `edits`. Describing edits costs more than making them, so otherwise they are only counted. */
  listEdits?: boolean;
  /** Asks for `comparisons`. */
  diff?: boolean;
  /** The output is the conversations' replacements alone, and nothing else of the input. */
  replaces?: boolean;
}

/** Edits one conversation. It throws a `ConversationRefusedError` to have that one left out. */
export type ConversationEditor<Options> = (
  revision: Revision,
  options: Options,
  conversation: Conversation,
) => ConversationResult | Promise<ConversationResult>;

export interface ConversationResult extends Repaired {
  /** These figures are added up over all conversations, for the summary. */
  figures?: Record<string, number>;
  /** Each warning is said once, however many conversations give it. */
  warnings?: string[];
  /** Lines for standard error. */
  remarks?: string[];
  notices?: Notice[];
  /** A record that is written in place of the conversation, on a line of its own. */
  replacement?: string;
  /** What the report lists beyond the revision's own edits. */
  moreEdits?: EditRecord[];
  /** What is still wrong, beyond the revision's own faults. */
  moreFindings?: Finding[];
}

/** Something to tell the user about one place in the input. */
export interface Notice extends Pick<Position, 'file' | 'line'> {
  label: string;
  message: string;
}

export interface RewriteResult {
  /** How many conversations were read. */
  conversations: number;
  /** The names of the fields and blocks whose text no adapter read. */
  unreadFields: Set<string>;
  output: Uint8Array;
  /** The original bytes of what could not be written. */
  rejects: Uint8Array;
  /** Set for a chunk of a large array, whose output an `ArrayJoiner` must then take. */
  array?: ArrayEdges;
  /** How many conversations were changed. */
  changed: number;
  /** How many edits each reason had. */
  reasons: Map<string, number>;
  edits: EditRecord[];
  comparisons: Comparison[];
  /** What is still wrong. */
  findings: Finding[];
  /** Conversations that were not written, because they do not fit. */
  refusals: (Position & { message: string })[];
  /** Lines that could not be read and were left out. They may have held a conversation, or part of one. */
  torn: { file?: string; line?: number; message: string }[];
  warnings: Set<string>;
  remarks: string[];
  notices: Notice[];
  figures: Map<string, number>;
}

/**
 * Rewrites a whole input, such as a request's body, or one chunk of a larger one. What no edit touches keeps its bytes.
 * Throws an `InputError` or an `UnclearInput` if the input is no log.
 */
export async function rewriteBytes<Options extends RewriteOptions>(
  input: Uint8Array | Chunk,
  edit: ConversationEditor<Options>,
  options: Options,
): Promise<RewriteResult> {
  const chunk = 'bytes' in input ? input : withLayout({ file: '', firstLine: 1, bytes: input }, options.path);
  const collector = new Collector(options);
  for (const section of parseChunk(chunk, options, true)) {
    const print = collector.take(section, await editAll(section, edit, options));
    // Transcripts take most of the memory, and printing can have it once nothing holds them.
    section.conversations = [];
    collector.write(section, print());
  }
  const { array } = chunk;
  const edges = array && !options.replaces ? { opening: array.opening, closing: array.closing } : undefined;
  const result = collector.finish();
  result.figures.set('bytesRead', chunk.bytes.length).set('bytesWritten', result.output.length);
  return { ...result, array: edges };
}

type Results = Map<Conversation, ConversationResult | ConversationRefusedError>;

async function editAll<Options>(
  section: Section,
  edit: ConversationEditor<Options>,
  options: Options,
): Promise<Results> {
  const results: Results = new Map();
  for (const conversation of section.conversations) {
    try {
      results.set(conversation, await edit(conversation.revision, options, conversation));
    } catch (error) {
      if (!(error instanceof ConversationRefusedError)) throw error;
      results.set(conversation, error);
    }
  }
  return results;
}

/** A piece that is alone, and shares its memory with nothing, needs no copy. */
function joined(pieces: readonly Uint8Array[]): Uint8Array {
  const [only] = pieces;
  return only && pieces.length === 1 && only.length === only.buffer.byteLength ? only : codec.concat(pieces);
}

/** Gathers what became of the sections of a chunk: the bytes to write, the edits, and what is still wrong. */
class Collector {
  private readonly output: Uint8Array[] = [];
  private readonly rejects: Uint8Array[] = [];
  private readonly total: Omit<RewriteResult, 'output' | 'rejects'> = {
    conversations: 0,
    unreadFields: new Set(),
    changed: 0,
    reasons: new Map(),
    edits: [],
    comparisons: [],
    findings: [],
    refusals: [],
    torn: [],
    warnings: new Set(),
    remarks: [],
    notices: [],
    figures: new Map(),
  };

  constructor(private readonly options: RewriteOptions) {}

  /** Takes the results of a section, and returns what prints it. */
  take(section: Section, results: Results): () => Printed {
    const { total, options } = this;
    const mended = this.mendFile(section);
    const revisions = new Map<Conversation, Revision | undefined>();
    for (const [conversation, result] of results) {
      total.conversations++;
      addUnreadNames(total.unreadFields, conversation.revision.transcript);
      if (result instanceof ConversationRefusedError) {
        total.refusals.push({ file: section.file, line: conversation.line, path: '', message: result.message });
        revisions.set(conversation, undefined);
      } else {
        this.takeResult(result, mended.size > 0);
        if (!options.replaces) revisions.set(conversation, result.revision);
      }
    }
    const print = printerFor(section, revisions, (rule) => mended.has(rule));
    if (options.diff)
      for (const comparison of comparisonsOf(section, revisions, print().output)) total.comparisons.push(comparison);
    results.clear();
    return print;
  }

  write(section: Section, { output, rejects }: Printed): void {
    const { total, options } = this;
    if (!options.replaces) {
      if (section.separator && output.length > 0) this.output.push(section.separator);
      for (const bytes of output) this.output.push(bytes);
    }
    const rejected = this.rejects.length;
    for (const bytes of rejects) this.rejects.push(bytes);
    // Other jobs pass such a record through, which one that writes only replacements cannot do.
    const unread = options.replaces && rejects.length === 0 && section.faults.find(isUnread);
    if (unread) {
      for (const { bytes } of section.lines) this.rejects.push(bytes);
      total.torn.push({ file: section.file, ...unread });
    }
    if (section.separator && this.rejects.length > rejected) this.rejects.push(Uint8Array.of(LF));
  }

  finish(): RewriteResult {
    this.total.findings.sort(byLine);
    return { ...this.total, output: joined(this.output), rejects: codec.concat(this.rejects) };
  }

  /** Decides which faults of the file itself to mend, and returns their rules. */
  private mendFile(section: Section): Set<string> {
    const { total, options } = this;
    const mended = new Set<string>();
    for (const finding of fileFindingsOf(section, options)) {
      if (options.repair === false || !finding.fixable || !fails(finding, options)) {
        total.findings.push(finding);
        continue;
      }
      mended.add(finding.rule);
      if (isTorn(finding)) total.torn.push(finding);
      this.list([mendingOf(finding)]);
    }
    return mended;
  }

  private takeResult(result: ConversationResult, fileMended: boolean): void {
    const { revision, faults, replacement, moreEdits = [], moreFindings = [] } = result;
    const { figures = {}, warnings = [], remarks = [], notices = [] } = result;
    const { total, options } = this;
    if (revision.steps.length > 0 || moreEdits.length > 0 || fileMended) total.changed++;
    if (options.listEdits) this.list(editsOf(revision));
    else
      for (const { edits, reason } of revision.steps)
        for (const edit of edits) increase(total.reasons, edit.reason ?? reason);
    this.list(moreEdits);
    for (const finding of [...findingsOf(revision, options, faults), ...moreFindings]) total.findings.push(finding);
    for (const warning of [...warningsOf(revision, options), ...warnings]) total.warnings.add(warning);
    for (const remark of remarks) total.remarks.push(remark);
    for (const notice of notices) total.notices.push(notice);
    for (const [name, amount] of Object.entries(figures)) increase(total.figures, name, amount);
    if (replacement !== undefined) this.output.push(codec.encode(`${replacement}\n`));
  }

  private list(edits: readonly EditRecord[]): void {
    for (const edit of edits) {
      increase(this.total.reasons, edit.reason);
      this.total.edits.push(edit);
    }
  }
}
