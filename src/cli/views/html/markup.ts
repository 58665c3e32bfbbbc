/** Builds HTML in which a string is always text. Only what `html` itself made passes as markup. */

import { safe } from '../../../util/escape.js';

export class Markup {
  constructor(readonly source: string) {}
}

/** `false` and `undefined` leave nothing. */
export type Piece = Markup | string | number | false | undefined | readonly Piece[];

/** A line that opens with `::` would give an order to a CI runner, if the page went to its log. */
const SPECIAL = /[&<>"']|:(?=:)/g;

function sourceOf(piece: Piece): string {
  if (piece instanceof Markup) return piece.source;
  if (typeof piece === 'object') return piece.map(sourceOf).join('');
  if (typeof piece !== 'string') return typeof piece === 'number' ? String(piece) : '';
  // Control characters are spelled out as on a terminal, since some would reorder the text around them.
  const visible = piece.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, safe);
  return visible.replace(SPECIAL, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template's own line breaks, with the indentation after them, are left out. Attributes must be quoted. */
export function html(template: TemplateStringsArray, ...pieces: Piece[]): Markup {
  return new Markup(template.map((literal, index) => literal.replace(/\n */g, '') + sourceOf(pieces[index])).join(''));
}
