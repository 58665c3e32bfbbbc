/** The chart of how a conversation's context grew, as a stack of the kinds that `stats` counts. */

import type { TokenCounter } from '../../../model/counter.js';
import type { Revision } from '../../../model/revision.js';
import { countConversation } from '../../../operations/stats/conversation.js';
import { emptyTally, type TokenKind } from '../../../operations/stats/tally.js';
import { sum } from '../../../util/collections.js';
import { figure } from '../../terminal.js';
import { rounded } from '../stats.js';
import { html, type Markup } from './markup.js';

/** From the bottom of the stack up. What grows least lies lowest, so that it does not ride on the rest. */
const KINDS: [TokenKind, string][] = [
  ['toolDefinitions', 'tool definitions'],
  ['framing', 'framing'],
  ['other', 'other'],
  ['text', 'text'],
  ['reasoning', 'reasoning'],
  ['arguments', 'arguments'],
  ['results', 'results'],
  ['media', 'media'],
];
/** A column is then about two pixels wide. In a longer conversation, one stands for several messages. */
const MOST_COLUMNS = 500;
/** A level is drawn if it is at most this many times the size, since a higher one would flatten the stack. */
const HIGHEST_LEVEL = 3;

/** What the chart needs to know of each message, the preamble included. */
export interface Charted {
  /** The id of its element. */
  id: string;
  place: string;
  dropped: boolean;
}

export interface Annotations {
  /** Sizes to draw a line at, such as the budget. */
  levels: { name: string; tokens: number }[];
  /** `at` counts messages, as `Charted` does. */
  faults: { at: number; severity: string }[];
}

export function chartOf(
  revision: Revision,
  counter: TokenCounter,
  messages: readonly Charted[],
  notes: Annotations,
): Markup {
  const { length } = messages;
  const count = Math.min(length, MOST_COLUMNS);
  const lasts = new Set(Array.from({ length: count }, (_, column) => Math.ceil(((column + 1) * length) / count) - 1));
  const tally = emptyTally();
  const columns: (Charted & { sizes: number[] })[] = [];
  countConversation(tally, revision, counter, (index) => {
    const sizes = lasts.has(index) && KINDS.map(([kind]) => tally.byKind[kind]);
    if (sizes) columns.push({ ...(messages[index] as Charted), sizes });
  });

  const size = sum(columns.at(-1)?.sizes ?? [], Number);
  const levels = notes.levels.filter(({ tokens }) => tokens <= HIGHEST_LEVEL * size);
  const ticks = ticksUpTo(Math.max(1, size, ...levels.map(({ tokens }) => tokens)));
  const top = ticks.at(-1) ?? 1;
  const x = (messagesBefore: number): string => percent(messagesBefore / length);
  const y = (tokens: number): string => percent(1 - tokens / top);
  const layers = KINDS.flatMap(([kind, name], layer) => (tally.byKind[kind] > 0 ? { kind, name, layer } : []));
  const outline = (layer: number): string => {
    const steps = columns.map(({ sizes }) => `V${top - sum(sizes.slice(0, layer + 1), Number)}h1`);
    return `M0 ${top}${steps.join('')}V${top}z`;
  };
  const data = columns.map(({ id, place, sizes }) => [id, place, ...layers.map(({ layer }) => sizes[layer])]);
  const faults = new Map(notes.faults.map(({ at, severity }) => [`${x(at + 0.5)} ${severity}`, { at, severity }]));
  const labelled = new Set([0, 0.25, 0.5, 0.75, 1].map((share) => Math.round(share * (length - 1))));

  return html`
    <figure class="chart">
      <figcaption>How the context grew <span class="reading">in tokens, line by line</span></figcaption>
      <svg class="plot" tabindex="0" role="slider" aria-label="Place in the conversation" aria-valuemin="1" aria-valuemax="${count}" aria-valuenow="${count}" data-columns="${JSON.stringify(data)}">
        ${ticks.map((tick) => html`<line class="grid" x2="100%" y1="${y(tick)}" y2="${y(tick)}"/>`)}
        ${ticks.map((tick) => html`<text class="tick" x="-8" y="${y(tick)}">${rounded(tick)}</text>`)}
        <svg viewBox="0 0 ${count} ${top}" preserveAspectRatio="none">
          ${layers.toReversed().map(({ kind, layer }) => html`<path class="${kind}" d="${outline(layer)}"/>`)}
        </svg>
        ${runsOf(messages).map(([start, end]) => html`<rect class="evicted" x="${x(start)}" width="${x(end - start)}" height="100%"/>`)}
        ${levels.map(
          ({ name, tokens }, index) => html`
            <line class="level" x2="100%" y1="${y(tokens)}" y2="${y(tokens)}"/>
            <text class="level" x="${index * 30 + 1}%" y="${y(tokens)}" dy="-5">${name} ${figure(tokens)}</text>`,
        )}
        ${[...faults.values()].map(({ at, severity }) => html`<text class="flag ${severity}" x="${x(at + 0.5)}" y="100%" dy="11">▲</text>`)}
        ${[...labelled].map((at) => html`<text class="place" x="${x(at + 0.5)}" y="100%" dy="25">${messages[at]?.place}</text>`)}
        <line class="cursor" y2="100%"/>
      </svg>
      <ul class="legend">
        ${layers.toReversed().map(({ kind, name }) => html`<li class="${kind}">${name} <b>${figure(tally.byKind[kind])}</b></li>`)}
      </ul>
    </figure>`;
}

const percent = (share: number): string => `${Number((100 * share).toFixed(2))}%`;

/** Round amounts at even steps, from 0 to the first that is not below `highest`. */
function ticksUpTo(highest: number): number[] {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(highest / 5)));
  const step = unit * ([1, 2, 5].find((factor) => highest <= 5 * factor * unit) ?? 10);
  return Array.from({ length: Math.ceil(highest / step) + 1 }, (_, index) => index * step);
}

/** Where each run of dropped messages starts and ends. */
function runsOf(messages: readonly Charted[]): [start: number, end: number][] {
  const runs: [number, number][] = [];
  messages.forEach(({ dropped }, index) => {
    const last = runs.at(-1);
    if (dropped && last?.[1] === index) last[1]++;
    else if (dropped) runs.push([index, index + 1]);
  });
  return runs;
}
