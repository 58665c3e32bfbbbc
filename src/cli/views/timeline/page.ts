/** The columns of a timeline: place, role, tokens, and content that wraps in what is left. */
import type { Role } from '../../../model/transcript.js';
import { getOrCreate } from '../../../util/collections.js';
import { figure, type Paint, safe } from '../../terminal.js';
import { clip, wrap } from '../fit.js';
import type { Caption } from './captions.js';

export interface Look {
  width: number;
  paint: Paint;
  /** Set to print contents whole, with their own line breaks. */
  full?: boolean;
  /** What the user is searching for. It is brought into view, and stands out. */
  sought?: RegExp;
}

export interface Margin {
  place?: string;
  role?: Role | 'context' | 'tools';
  tokens?: number;
  /** Set on the row that the user asked about. */
  pointed?: boolean;
}

const ROLE_COLOURS = { user: 'green', assistant: 'blue' } as const;
const ROLE_WIDTH = 'assistant'.length;
const TOKENS_WIDTH = 'tokens'.length;
/** With less room than this beside the margin, content goes under it. */
const LEAST_CONTENT = 32;
const STACKED_INDENT = 2;
/** A preview is made from at most this many characters, which is enough however much of them is white space. */
const PREVIEW_LENGTH = 4000;
/** How many characters are shown before a match that lies deep in a text. */
const BEFORE_MATCH = 24;

export class Page {
  readonly rows: string[] = [];
  private readonly blank: string;
  private readonly roles = new Map<Margin['role'], string>();
  private readonly stacked: boolean;
  private readonly indent: number;

  constructor(
    private readonly look: Look,
    private readonly placeWidth: number,
  ) {
    const marginWidth = 1 + placeWidth + 2 + ROLE_WIDTH + 1 + TOKENS_WIDTH + 2;
    this.stacked = look.width - marginWidth < LEAST_CONTENT;
    this.indent = this.stacked ? STACKED_INDENT : marginWidth;
    this.blank = ' '.repeat(this.indent);
  }

  header(place: string): void {
    if (this.stacked) return;
    this.rows.push(this.look.paint.dim(` ${place.padStart(this.placeWidth)}  ${'role'.padEnd(ROLE_WIDTH)} tokens`));
  }

  /** `first` and `rest` are the rail beside the first row and the others, already painted. */
  add(margin: Margin, caption: Caption, first = '', rest = first): void {
    const { paint, width } = this.look;
    const lead = safe(caption.lead);
    if (this.stacked && margin.place) this.rows.push(this.heading(margin));
    let left = this.stacked ? this.blank : this.margin(margin);
    let rail = first;
    let leadLeft = lead.length;
    for (const text of this.textsOf(lead, caption, Math.max(4, width - this.indent - (first ? 2 : 0)))) {
      const own = text.slice(0, leadLeft);
      const logged = this.marked(text.slice(leadLeft).trimEnd());
      const words = (own && paint[caption.colour](this.marked(own))) + (caption.faint ? paint.dim(logged) : logged);
      const row = `${left}${rail && `${rail} `}${words}`;
      this.rows.push(logged ? row : row.trimEnd());
      leadLeft -= own.length;
      left = this.blank;
      rail = rest;
    }
  }

  private textsOf(lead: string, { body, rows }: Caption, columns: number): string[] {
    const { full, sought } = this.look;
    const opening = lead && `${lead} `;
    if (full) {
      const lines = body.trimEnd().replaceAll('\t', '    ').split(/\r?\n/);
      return lines.flatMap((line, index) => wrap((index === 0 ? opening : '') + safe(line), columns));
    }
    const match = sought ? body.search(sought) : -1;
    const height = match === -1 ? rows : Math.max(rows, 3);
    return wrap(
      opening + safe(preview(match > BEFORE_MATCH ? from(body, match) : body, height * columns)),
      columns,
      height,
    );
  }

  private marked(text: string): string {
    const { sought, paint } = this.look;
    return sought ? text.replace(sought, (match) => paint.inverse(match)) : text;
  }

  private margin({ place = '', role, tokens, pointed }: Margin): string {
    const { paint } = this.look;
    const count = tokens === undefined ? '' : tokens < 100_000 ? figure(tokens) : `${Math.round(tokens / 1000)}k`;
    const number = (pointed ? paint.bold : paint.dim)(`${pointed ? '>' : ' '}${place.padStart(this.placeWidth)}`);
    const name = getOrCreate(this.roles, role, () => this.paintFor(role)((role ?? '').padEnd(ROLE_WIDTH)));
    return `${number}  ${name} ${paint.dim(count.padStart(TOKENS_WIDTH))}  `;
  }

  private heading({ place, role, tokens, pointed }: Margin): string {
    const words = [pointed && '>', place, role, tokens !== undefined && `· ${figure(tokens)} tokens`];
    return this.paintFor(role)(clip(words.filter(Boolean).join(' '), this.look.width));
  }

  private paintFor(role: Margin['role']): Paint {
    const { paint } = this.look;
    return role === 'user' || role === 'assistant' ? paint.bold[ROLE_COLOURS[role]] : paint.dim;
  }
}

/** The start of a text as one line that overflows so many columns, if the text can. It reads no more than it needs. */
export function preview(text: string, columns: number): string {
  const start = text.trimStart();
  for (let length = columns + (columns >> 1); ; length *= 4) {
    const line = start
      .slice(0, length)
      .replace(/\s{2,}|[^\S ]/g, ' ')
      .trimEnd();
    if (length >= start.length) return line;
    if (line.length > columns + 1 || length >= PREVIEW_LENGTH)
      return `${line.isWellFormed() ? line : line.slice(0, -1)}…`;
  }
}

/** The text from the first word that starts shortly before a match. */
function from(text: string, match: number): string {
  const before = text.slice(match - BEFORE_MATCH, match);
  return `…${before.slice(before.search(/\s|$/)).trimStart()}${text.slice(match)}`;
}
