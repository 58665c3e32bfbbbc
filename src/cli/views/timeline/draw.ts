/** Draws a conversation: a few rows for each message, with pairs joined and each fault under what it concerns. */

import { codec } from '../../../document/bytes.js';
import type { TokenCounter } from '../../../model/counter.js';
import type { Revision } from '../../../model/revision.js';
import type { Message, Part } from '../../../model/transcript.js';
import { counted } from '../../terminal.js';
import { aside, captionOf } from './captions.js';
import { type Entry, type Mark, roleOf, tokensOf } from './entries.js';
import { type Look, type Margin, Page } from './page.js';
import { ALONE, type Joint, Rail } from './rail.js';

export interface Scene {
  /** Absent where a line holds nothing but damage. */
  conversation?: { revision: Revision; counter: TokenCounter };
  entries: readonly Entry[];
  /** The entries in view. All are, if this is absent. */
  shown?: ReadonlySet<Entry>;
  pointed?: Entry;
}

const FAULT_ROWS = 8;
const NO_MARGIN: Margin = { place: '', role: undefined, tokens: undefined, pointed: false };
const BATCH_ROWS = 400;

export function drawTimeline(scene: Scene, look: Look): string[] {
  return [...drawInBatches(scene, look)].flat();
}

/** Gives the rows some hundreds at a time, and counts and draws each batch only when it is asked for. */
export function drawInBatches(scene: Scene, look: Look): Generator<string[]> {
  return new Drawing(scene, look).draw();
}

/** Whether the messages are all on one line, so that a line number does not tell them apart. */
export function sharesLine(entries: readonly Entry[]): boolean {
  const first = entries.find(({ message }) => message);
  return (
    entries.every(({ line, message }) => !message || line === first?.line) &&
    entries.some((entry) => entry.message && entry !== first)
  );
}

/** Returns a function that gives an entry's line, and also its index where the messages share one line. */
export function placesIn(entries: readonly Entry[]): (entry: Entry) => string {
  const indexed = sharesLine(entries);
  return ({ line, message }) => (indexed && message && message.index >= 0 ? `${line}:${message.index}` : String(line));
}

class Drawing {
  private readonly page: Page;
  private readonly placeOf: (entry: Entry) => string;
  private rail?: Rail;

  constructor(
    private readonly scene: Scene,
    private readonly look: Look,
  ) {
    this.placeOf = placesIn(scene.entries);
    const widest = scene.entries.reduce((width, entry) => Math.max(width, this.placeOf(entry).length), 'line'.length);
    this.page = new Page(look, widest);
  }

  *draw(): Generator<string[]> {
    const { entries, shown, conversation } = this.scene;
    if (conversation) this.page.header('line');
    if (!shown) this.drawTools();
    let hidden = 0;
    for (const entry of entries) {
      if (shown?.has(entry) === false) {
        if (entry.message) hidden++;
        continue;
      }
      if (this.page.rows.length >= BATCH_ROWS) yield this.page.rows.splice(0);
      this.drawGap(hidden);
      hidden = 0;
      if (entry.message) this.drawMessage(entry, entry.message);
      else this.drawLoose(entry);
    }
    this.drawGap(hidden);
    yield this.page.rows;
  }

  private drawTools(): void {
    const { conversation } = this.scene;
    const tools = conversation?.revision.transcript.tools ?? [];
    if (!conversation || tools.length === 0) return;
    const { revision, counter } = conversation;
    const place = String(revision.positionOf(undefined, tools[0]?.path).line ?? '');
    const body = this.look.full
      ? tools.map(({ name, description }) => (description ? `${name}: ${description}` : name)).join('\n')
      : tools.map(({ name }) => name).join(', ');
    this.page.add({ place, role: 'tools', tokens: counter.tools(revision.transcript) }, aside('', body));
  }

  private drawGap(hidden: number): void {
    if (hidden > 0) this.page.add({}, aside('', `⋮ ${counted(hidden, 'message')}`));
  }

  private drawMessage(entry: Entry, message: Message): void {
    const { conversation, pointed } = this.scene;
    if (!conversation) return;
    const { revision, counter } = conversation;
    const { paint, full = false } = this.look;
    const { parts } = message;
    let margin: Margin = {
      place: this.placeOf(entry),
      role: roleOf(message),
      tokens: tokensOf(entry, counter),
      pointed: entry === pointed,
    };
    if (parts.length === 0) this.page.add(margin, aside('', '(no content)'));
    const isSound = entry.marks.length === 0;
    let { line } = entry;
    this.rail ??= new Rail(revision);
    const joints = this.rail.jointsOf(message);
    parts.forEach((part, index) => {
      const own = margin.place ? line : (revision.positionOf(part).line ?? line);
      if (own !== line) [margin, line] = [{ place: String(own) }, own];
      const joint = joints[index] as Joint;
      const marks = isSound ? entry.marks : entry.marks.filter(({ at }) => at === part);
      const first = joint.first && (joint.first === ALONE && marks.length > 0 ? paint.red : paint.cyan)(joint.first);
      const rest = this.paintRail(joint.rest);
      this.page.add(margin, captionOf(part, joint.tie, full), first, rest);
      if (!isSound) this.drawMarks(marks, rest);
      margin = NO_MARGIN;
    });
    if (isSound) return;
    const ofMessage = entry.marks.filter(({ at }) => !parts.includes(at as Part));
    this.drawMarks(ofMessage, this.paintRail(joints.at(-1)?.rest ?? ''));
  }

  private paintRail(rest: string): string {
    return rest.trim() ? this.look.paint.cyan(rest) : rest;
  }

  /** What cannot be read is shown as it lies in the file. */
  private drawLoose(entry: Entry): void {
    const margin = { place: this.placeOf(entry), pointed: entry === this.scene.pointed };
    if (entry.outside) {
      this.page.add(margin, { ...aside('not in the conversation:', codec.decode(entry.outside.bytes)), rows: 3 });
      return;
    }
    const torn = entry.marks.find(({ damaged }) => damaged?.records.length === 0)?.damaged;
    const quote = entry.marks.find((mark) => mark.quote)?.quote;
    if (torn) this.page.add(margin, { ...aside('', codec.decode(torn.bytes)), rows: 3 });
    else if (quote) this.page.add(margin, { ...aside('', quote), faint: false, rows: FAULT_ROWS });
    this.drawMarks(entry.marks, '', torn || quote ? {} : margin);
  }

  private drawMarks(marks: readonly Mark[], rail: string, margin: Margin = {}): void {
    marks.forEach(({ finding: { severity, rule, message } }, index) => {
      const caption = aside(`▲ ${severity} ${rule}:`, message, severity === 'error' ? 'red' : 'yellow');
      this.page.add(index === 0 ? margin : {}, { ...caption, faint: false, rows: FAULT_ROWS }, rail);
    });
  }
}
