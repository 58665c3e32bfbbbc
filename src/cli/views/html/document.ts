/** What lies around the conversations in a page. */

import { createHash } from 'node:crypto';
import script from './browser.js' with { type: 'text' };
import { html, Markup } from './markup.js';
import style from './style.css' with { type: 'text' };

const KEYS = [
  ['/', 'Search. Enter goes to the first match, and Esc shows all again'],
  ['j k', 'Next or previous message'],
  ['Enter', 'Unfold or fold the message'],
  ['p', 'From a call to its result, and back'],
  ['f F', 'Next or previous fault'],
  ['e', 'Unfold or fold all'],
  ['← →', 'On the chart, move along it. Enter goes to the message'],
  ['t', 'Light or dark'],
];

const hashOf = (source: string): string => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

/** `packs` is set if the page shows what `pack` would keep. */
export function openingOf(title: string, packs: boolean): Markup {
  // A checkout may have changed the line endings, and a browser hashes what it has read with `\n`.
  const [css, code] = [style, script].map((source) => source.replaceAll('\r\n', '\n')) as [string, string];
  // Should any text ever pass as markup, the browser would still neither run it nor fetch anything.
  const policy = `default-src 'none'; img-src data:; style-src ${hashOf(css)}; script-src ${hashOf(code)}; base-uri 'none'; form-action 'none'`;
  return html`
    <!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${new Markup(policy)}">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>${title} · convopack</title>
      <link rel="icon" href="data:,">
      <style>${new Markup(css)}</style>
      <script type="module">${new Markup(code)}</script>
    </head>
    <body>
      <header hidden>
        <h1>convopack</h1>
        <select id="conversations" aria-label="Conversation" hidden></select>
        <input id="search" type="search" placeholder="Search ( / )" aria-label="Search" autocomplete="off" spellcheck="false">
        <output id="found" for="search"></output>
        <nav aria-label="View">
          <button id="next-fault">Next fault</button>
          ${packs && html`<button id="only-kept" aria-pressed="false">Only kept</button>`}
          <button id="unfold" aria-pressed="false">Unfold all</button>
          <button id="theme" aria-label="Switch between light and dark">◐</button>
          <button id="help" popovertarget="keys" aria-label="Keys">?</button>
        </nav>
      </header>
      <dl id="keys" popover>
        ${KEYS.map(([keys = '', action]) => html`<dt>${keys.split(' ').map((key) => html`<kbd>${key}</kbd>`)}</dt><dd>${action}</dd>`)}
      </dl>
      <main>`;
}

export const CLOSING = html`</main></body></html>${'\n'}`;
