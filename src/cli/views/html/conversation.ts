/** One conversation in a page: its heading, its chart, what `pack` would keep, its faults and its rows. */

import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import type { Context } from '../../../model/context.js';
import type { Transcript } from '../../../model/transcript.js';
import { costOf } from '../../../operations/stats/cost.js';
import { ConvopackError } from '../../../util/errors.js';
import { sessionTitle } from '../../sessions/summary.js';
import { counted, figure } from '../../terminal.js';
import { clip } from '../fit.js';
import { priceOf } from '../stats.js';
import type { Entry } from '../timeline/entries.js';
import { preview } from '../timeline/page.js';
import { factsOf, type Timeline } from '../timeline/section.js';
import { type Annotations, chartOf } from './chart.js';
import type { Forecast } from './forecast.js';
import { html, type Markup, type Piece } from './markup.js';
import { block, Rows } from './rows.js';

const TITLE_WIDTH = 80;
const FAULTS_LISTED = 200;

/** A session goes by its title or its first prompt, as in `sessions`, and anything else by its file's name. */
export function titleOf({ conversation, place }: Timeline): string {
  const transcript = conversation?.revision.transcript;
  if (transcript?.format.kind !== 'session') return basename(place);
  const title = sessionTitle(transcript, transcript.format.identify?.(transcript));
  return clip(preview(title, TITLE_WIDTH), TITLE_WIDTH) || basename(place);
}

/** An id follows from where the conversation lies, so that threads need not agree on numbers. */
function idOf({ conversation, place }: Timeline): string {
  const path = conversation?.revision.positionOf(undefined).path ?? '';
  return `c${createHash('sha256').update(`${place} ${path}`).digest('hex').slice(0, 10)}`;
}

export function* sectionOf(
  timeline: Timeline,
  outcome: Forecast | ConvopackError | undefined,
  options: Context & { full?: boolean },
): Generator<Markup> {
  const { conversation, place, entries } = timeline;
  const forecast = outcome instanceof ConvopackError ? undefined : outcome;
  const id = idOf(timeline);
  const rows = new Rows(timeline, id, forecast, options.full === true);
  const title = titleOf(timeline);
  const facts = [...factsOf(timeline, true), ...costIn(conversation?.revision.transcript, options)];
  yield html`
    <section id="${id}" tabindex="-1">
      <h2>${title}</h2>
      ${title !== place && html`<p class="path">${place}</p>`}
      <ul class="facts">${facts.map((fact) => html`<li>${fact}</li>`)}</ul>
      ${chartFor(timeline, rows, forecast)}
      ${forecast && describeForecast(forecast, entries, rows)}
      ${outcome instanceof ConvopackError && html`<p class="fault error"><b class="severity">pack would refuse it:</b> ${outcome.message}</p>`}
      ${listFaults(entries, rows)}
      <div class="row heads" aria-hidden="true"><span class="place">line</span><span class="role">role</span><span class="parts"></span><span class="tokens">tokens</span></div>`;
  yield* rows.groups();
  yield html`</section>`;
}

function costIn(transcript: Transcript | undefined, options: Context): string[] {
  const cost = costOf(transcript?.usage?.() ?? [], options);
  const unpriced = cost.unpriced.map((model) => `no price for ${model}`);
  return cost.cost === null ? unpriced : [priceOf(cost), ...unpriced];
}

function chartFor({ conversation, entries }: Timeline, rows: Rows, forecast: Forecast | undefined): Piece {
  if (!conversation?.revision.transcript.messages.length) return false;
  const { revision, counter } = conversation;
  const logged = revision.transcript.loggedContext?.()?.tokens;
  const levels: Annotations['levels'] = [];
  if (forecast) levels.push({ name: 'budget', tokens: forecast.budget });
  if (logged) levels.push({ name: 'as logged', tokens: logged });
  const messages = [];
  const faults: Annotations['faults'] = [];
  for (const entry of entries) {
    if (entry.message)
      messages.push({ id: rows.idOf(entry), place: rows.placeOf(entry), dropped: rows.isDropped(entry) });
    for (const { finding } of entry.marks)
      faults.push({ at: Math.max(0, messages.length - 1), severity: finding.severity });
  }
  return chartOf(revision, counter, messages, { levels, faults });
}

function describeForecast({ budget, tokens, notes, fates }: Forecast, entries: readonly Entry[], rows: Rows): Markup {
  const messages = entries.filter(({ message }) => message && message.index >= 0);
  const kept = messages.filter((entry) => !rows.isDropped(entry));
  const changed = kept.filter(({ message }) => message?.parts.some((part) => fates.has(part))).length;
  const resumes = entries[entries.findLastIndex((entry) => rows.isDropped(entry)) + 1];
  const link = kept.length < messages.length && resumes && rows.idOf(resumes);
  return html`
    <div class="forecast">
      <p>
        Within ${counted(budget, 'token')}, <code>pack</code> would keep <b>${figure(kept.length)} of ${counted(messages.length, 'message')}</b>
        ${changed > 0 && ` (${figure(changed)} of them changed)`}, in <b>${counted(tokens, 'token')}</b>.
        ${link && html` <a href="#${link}">Go to the last cut</a>`}
      </p>
      ${notes.length > 0 && html`<details><summary>It would add ${counted(notes.length, 'note')}</summary>${notes.map(block)}</details>`}
    </div>`;
}

function listFaults(entries: readonly Entry[], rows: Rows): Piece {
  const faults = entries.flatMap((entry) => entry.marks.map(({ finding }) => ({ entry, ...finding })));
  if (faults.length === 0) return false;
  const errors = faults.filter(({ severity }) => severity === 'error');
  const listed = [...errors, ...faults.filter(({ severity }) => severity !== 'error')].slice(0, FAULTS_LISTED);
  const items = listed.map(({ entry, severity, rule, message }) => {
    const [id, place] = [rows.idOf(entry), `line ${rows.placeOf(entry)}`];
    return html`<li>${id ? html`<a href="#${id}">${place}</a>` : place} <b class="severity ${severity}">${rule}</b> ${message}</li>`;
  });
  return html`
    <details class="faults"${errors.length > 0 && faults.length <= 8 && html` open`}>
      <summary><b class="severity ${listed[0]?.severity}">${counted(faults.length, 'fault')}</b></summary>
      <ul>${items}${faults.length > listed.length && html`<li>The others are marked below.</li>`}</ul>
    </details>`;
}
