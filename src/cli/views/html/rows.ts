/** The rows of a timeline in a page: one for each entry, with its parts, its links and its faults. */

import { codec } from '../../../document/bytes.js';
import { resultsOf } from '../../../model/pairing.js';
import type { Call, Content, Message, Part, Result } from '../../../model/transcript.js';
import { counted, figure } from '../../terminal.js';
import { captionOf, fieldsOf, wordsFor } from '../timeline/captions.js';
import { placesIn } from '../timeline/draw.js';
import { type Entry, type Mark, roleOf, tokensOf } from '../timeline/entries.js';
import { preview } from '../timeline/page.js';
import type { Timeline } from '../timeline/section.js';
import { type Forecast, isDropped, labelOf } from './forecast.js';
import { html, type Markup, type Piece } from './markup.js';

/** A browser lays out only the groups of rows that are near the screen. */
const GROUP_SIZE = 40;
const PREVIEW_LENGTH = 160;
/** What is said beyond about this many characters or lines is folded. */
const SPEECH = { length: 1500, lines: 16 };
/** A message with this many tokens has its count stand out. */
const HEAVY = 2000;
/** SVG is not among them, since it is markup. */
const SHOWN_IMAGE = /^image\/(png|jpeg|gif|webp)$/;

/** A call's number and name, and the parts to which a half of its exchange links. */
interface Link {
  number: number;
  call: Call;
  others: readonly Part[];
}

export class Rows {
  private readonly ids = new Map<Entry | Part, string>();
  private readonly links = new Map<Part, Link>();
  readonly placeOf: (entry: Entry) => string;

  /** `prefix` starts every id. */
  constructor(
    private readonly timeline: Timeline,
    prefix: string,
    private readonly forecast: Forecast | undefined,
    private readonly unfolded: boolean,
  ) {
    const { entries, shown, conversation } = timeline;
    this.placeOf = placesIn(entries);
    entries.forEach((entry, index) => {
      if (shown?.has(entry) === false) return;
      this.ids.set(entry, `${prefix}-${index + 1}`);
      for (const [place, part] of (entry.message?.parts ?? []).entries())
        this.ids.set(part, `${prefix}-${index + 1}-${place + 1}`);
    });
    conversation?.revision.pairing.exchanges.forEach((exchange, index) => {
      const [number, { call }, results] = [index + 1, exchange, resultsOf(exchange)];
      this.links.set(call, { number, call, others: results });
      for (const result of results) this.links.set(result, { number, call, others: [call] });
    });
  }

  /** The id of an entry's element, or nothing if it is out of view. */
  idOf(entry: Entry): string {
    return this.ids.get(entry) ?? '';
  }

  isDropped({ message }: Entry): boolean {
    return Boolean(message && this.forecast && isDropped(message, this.forecast));
  }

  *groups(): Generator<Markup> {
    let rows: Piece[] = [!this.timeline.shown && this.tools()];
    let hidden = 0;
    const gap = (): Piece => hidden > 0 && html`<p class="gap">⋮ ${counted(hidden, 'message')}</p>`;
    for (const entry of this.timeline.entries) {
      if (!this.ids.has(entry)) {
        if (entry.message) hidden++;
        continue;
      }
      if (rows.length === GROUP_SIZE) {
        yield html`<div class="group whole">${rows}</div>`;
        rows = [];
      }
      rows.push([gap(), this.row(entry), '\n']);
      hidden = 0;
    }
    yield html`<div class="group">${rows}${gap()}</div>`;
  }

  private tools(): Piece {
    const { conversation } = this.timeline;
    if (!conversation?.revision.transcript.tools.length) return false;
    const { transcript } = conversation.revision;
    const names = transcript.tools.map(({ name }) => name).join(', ');
    const list = definitions(transcript.tools.map(({ name, description = '' }) => [name, description]));
    return html`
      <article class="row" tabindex="-1">
        <span class="place"></span><span class="role">tools</span>
        <div class="parts">${this.fold('', names, list)}</div>${count(conversation.counter.tools(transcript))}
      </article>`;
  }

  private row(entry: Entry): Markup {
    const { message, marks } = entry;
    const { conversation, pointed } = this.timeline;
    const id = this.idOf(entry);
    const role = message ? roleOf(message) : '';
    const classes = [
      role,
      marks.length > 0 && 'faulty',
      this.isDropped(entry) && 'dropped',
      entry === pointed && 'pointed',
    ];
    return html`
      <article class="row ${classes.filter(Boolean).join(' ')}" id="${id}" tabindex="-1">
        <a class="place" href="#${id}" tabindex="-1">${this.placeOf(entry)}</a><span class="role">${role}</span>
        <div class="parts">${message ? this.parts(message, marks) : loose(entry)}</div>
        ${message && conversation && count(tokensOf(entry, conversation.counter))}
      </article>`;
  }

  private parts(message: Message, marks: readonly Mark[]): Piece {
    const { parts } = message;
    const drawn = parts.map((part) => {
      const fate = this.forecast?.fates.get(part);
      const label = fate && labelOf(fate);
      return html`
        <div class="part ${part.kind}${fate?.dropped && ' dropped'}" id="${this.ids.get(part)}" tabindex="-1">
          ${this.contentOf(part)}${label && html`<span class="fate">${label}</span>`}${this.linksOf(part)}
        </div>
        ${marks.filter(({ at }) => at === part).map(fault)}`;
    });
    const ofMessage = marks.filter(({ at }) => !parts.includes(at as Part));
    return [parts.length === 0 && html`<p class="gap">no content</p>`, drawn, ofMessage.map(fault)];
  }

  private contentOf(part: Part): Markup {
    if (part.kind === 'call' || part.kind === 'result') return this.half(part);
    const { lead, body, faint } = captionOf(part, undefined, true);
    if (part.kind === 'media') return this.fold(lead, body, contents([part]));
    return faint ? this.fold(lead, body, block(body)) : this.speech(lead, body);
  }

  private half(part: Call | Result): Markup {
    const link = this.links.get(part);
    const { body, colour } = captionOf(part, undefined, false);
    const fields = part.kind === 'call' ? fieldsOf(part) : undefined;
    const inner = part.kind === 'result' ? contents(part.content) : fields ? definitions(fields) : block(body);
    const name = link?.call.name ?? part.name ?? 'result';
    const lead = html`<span class="name">${name}</span>${colour === 'yellow' && html` <span class="failed">failed</span>`}`;
    return this.fold(lead, body, [inner, part.id && html`<p class="id">${part.id}</p>`]);
  }

  private linksOf(part: Part): Piece {
    const link = this.links.get(part);
    if (!link) return false;
    const [arrow, other] = part.kind === 'call' ? ['↓', 'result'] : ['↑', 'call'];
    const ids = link.others.flatMap((each) => this.ids.get(each) ?? []);
    if (ids.length === 0) return html`<span class="pair">#${link.number}</span>`;
    return ids.map((id) => html`<a class="pair" href="#${id}" title="Go to its ${other}">#${link.number} ${arrow}</a>`);
  }

  private fold(lead: Piece, text: string, inner: Piece): Markup {
    return html`
      <details${this.unfolded && html` open`}>
        <summary>${lead && html`<span class="lead">${lead}</span>`}<span class="preview">${preview(text, PREVIEW_LENGTH)}</span></summary>
        <div class="inner">${inner}</div>
      </details>`;
  }

  private speech(speaker: string, whole: string): Markup {
    const text = whole.trim();
    const end = this.unfolded ? text.length : endOfOpening(text);
    const rest = text.slice(end);
    return html`
      <div class="speech">
        <div class="words">${speaker && html`<b>${speaker}</b> `}${text.slice(0, end)}</div>
        ${rest && html`<details><summary><span class="preview">${counted(rest.length, 'more character')}</span></summary><div class="words">${rest.replace(/^\n+/, '')}</div></details>`}
      </div>`;
  }
}

/** Where a long text is folded: at a line break if there is one, and never to hide only a little. */
function endOfOpening(text: string): number {
  const opening = text.slice(0, SPEECH.length).split('\n', SPEECH.lines).join('\n');
  if (text.length - opening.length < SPEECH.length / 4) return text.length;
  const end =
    text[opening.length] === '\n' ? opening.length : Math.max(opening.lastIndexOf('\n'), opening.lastIndexOf(' '));
  return end > 0 ? end : opening.replace(/[\ud800-\udbff]$/, '').length;
}

const count = (tokens: number): Markup =>
  html`<span class="tokens${tokens >= HEAVY && ' heavy'}">${figure(tokens)}</span>`;

export const block = (text: string): Markup => html`<div class="code">${text}</div>`;

const definitions = (fields: readonly (readonly [string, string])[]): Markup =>
  html`<dl>${fields.map(([name, value]) => html`<dt>${name}</dt><dd class="code">${value}</dd>`)}</dl>`;

/** An image is shown only if the log holds its bytes. An address stays text, so the page asks for nothing. */
function contents(all: readonly Content[]): Piece {
  return all.map((content) => {
    const { mimeType = '', data } = content.kind === 'media' ? content : {};
    if (!data || !SHOWN_IMAGE.test(mimeType) || /[^A-Za-z\d+/=\s]/.test(data)) return block(wordsFor(content, true));
    return html`<img loading="lazy" alt="${wordsFor(content, true)}" src="data:${mimeType};base64,${data}">`;
  });
}

function fault({ finding: { severity, rule, message } }: Mark): Markup {
  return html`<p class="fault ${severity}"><b class="severity">▲ ${severity} ${rule}:</b> ${message}</p>`;
}

/** What is no message is shown as it lies in the file. */
function loose({ outside, marks }: Entry): Piece {
  if (outside) return [html`<p class="gap">not in the conversation</p>`, block(codec.decode(outside.bytes))];
  const torn = marks.find(({ damaged }) => damaged?.records.length === 0)?.damaged;
  const text = torn ? codec.decode(torn.bytes) : marks.find(({ quote }) => quote)?.quote;
  return [text && block(text), marks.map(fault)];
}
