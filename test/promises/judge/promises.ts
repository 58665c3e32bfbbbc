/** The promises that compare two histories. Each function returns what breaks its promise. */
import { COUNTING, pairsOf } from './pairs.js';
import { read } from './read.js';

/** As in `Q12`: the kind of content, and its number. */
const markersIn = (text) => [...text.matchAll(/SECRET([A-Z]\d+)X/g)].map(([, marker]) => marker);
/** A note, such as a digest or a result that had no call, belongs to no turn. */
const markersOf = (format, list) =>
  read(format, list).flatMap(({ items }) =>
    items.flatMap(({ kind, text }) => (kind === 'text' && text.startsWith('[convopack') ? [] : markersIn(text))),
  );
const ofKinds = (kinds) => (marker) => kinds.includes(marker[0]);

/** Thinking and half of what a server ran may go; nothing else may. */
export function lost(input, output, kinds = 'YQACRM') {
  const kept = new Set(markersIn(JSON.stringify(output)));
  return markersIn(JSON.stringify(input))
    .filter(ofKinds(kinds))
    .filter((marker) => !kept.has(marker));
}

const wrongPairs = (format, list) =>
  pairsOf(format, read(format, list)).pairs.flatMap(({ call, result, turn }) =>
    markersIn(result.text)
      .filter(ofKinds('R'))
      .filter((marker) => !markersIn(call.text).includes(`C${marker.slice(1)}`))
      .map((marker) => ({ marker, call, result, turn })),
  );

/** Results that stand as the answer to another call than their own. */
export const misattributed = (format, list) => wrongPairs(format, list).map(({ marker }) => marker);

/**
 * Leaves out the results that a provider gives to another call in the input already, with nothing to show it. Two
 * calls of a turn have the result's id, or the provider counts results and the result's own call is lost.
 */
export function newlyMisattributed(input, format, list) {
  const isCounted = (marker) =>
    COUNTING.includes(input.format) && !markersOf(input.format, input.list).includes(`C${marker.slice(1)}`);
  const sharesId = ({ marker, call, result, turn }) =>
    Boolean(call.id) &&
    call.id === result.id &&
    turn.some(({ id, text }) => id === call.id && markersIn(text).includes(`C${marker.slice(1)}`));
  const given = wrongPairs(input.format, input.list).filter((pair) => sharesId(pair) || isCounted(pair.marker));
  return misattributed(format, list).filter((each) => !given.some(({ marker }) => marker === each));
}

/** Tool output that is outside a result, and not fenced and labelled in a user message. */
export function unfenced(format, list) {
  return read(format, list).flatMap(({ role, items }) =>
    items.flatMap(({ kind, text }) => {
      if (kind === 'result') return [];
      const isLabelled = role === 'user' && /^\[convopack: .*tool output/m.test(text);
      return markersIn(isLabelled ? text.replace(/^(`{3,})\n.*?\n\1$/gms, '') : text).filter(ofKinds('R'));
    }),
  );
}

/** What was kept of a turn whose question was not. */
export function unasked(format, before, after) {
  const all = markersOf(format, before).filter(ofKinds('QACRS'));
  const kept = new Set(markersOf(format, after));
  // Questions that were joined are one text, of which a cut may take the middle.
  for (const { kind, text } of read(format, before).flatMap(({ items }) => items)) {
    const [first, ...joined] = kind === 'text' ? markersIn(text).filter(ofKinds('Q')) : [];
    if (kept.has(first)) for (const marker of joined) kept.add(marker);
  }
  const isUnique = (marker) => all.indexOf(marker) === all.lastIndexOf(marker);
  return all.filter((marker, index) => {
    const question = all.slice(0, index + 1).findLast(ofKinds('Q'));
    return kept.has(marker) && isUnique(marker) && question && !kept.has(question);
  });
}

/** What stands in another order than it did. */
export function reordered(format, before, after, kinds = 'QACRS') {
  const all = markersOf(format, before);
  let next = 0;
  return markersOf(format, after)
    .filter(ofKinds(kinds))
    .filter((marker) => {
      const found = all.indexOf(marker, next);
      if (found !== -1) next = found + 1;
      return found === -1;
    });
}

/** Signed thinking that was kept, though something before it has changed. */
export function staleThinking(format, before, after) {
  const prefixes = (list) => {
    const items = read(format, list).flatMap(({ role, items }) => items.map((item) => ({ role, ...item })));
    const spelled = items.map(({ role, kind, id, text }) =>
      kind === 'thinking' ? '' : `${role} ${kind} ${id} ${text}`,
    );
    return items.flatMap(({ kind, seal }, index) =>
      kind === 'thinking' && seal ? `${seal} ${spelled.slice(0, index).join('')}` : [],
    );
  };
  const valid = new Set(prefixes(before));
  return prefixes(after).filter((prefix) => !valid.has(prefix));
}
