import { pairsOf } from '../promises/judge/pairs.js';
import { read } from '../promises/judge/read.js';

function wordFor({ kind, id, text, server }, calls) {
  const number = id === undefined ? '' : calls.findLastIndex((call) => call.id === id) + 1;
  if (server) return `server-${kind}`;
  if (kind === 'call') return `call${number}`;
  if (kind === 'result') return `${text.includes('no result was recorded') ? 'stub' : 'result'}${number}`;
  if (kind !== 'text' || !text.startsWith('[convopack: ')) return kind;
  return text.includes('tool output') ? 'demoted' : 'note';
}

/** A history in brief, as in `u:text a:call1 t:stub1`. A result has the number of the call whose id it bears. */
export function outline(format, list) {
  const calls = [];
  return read(format, list)
    .map(({ role, items }) => {
      const words = items.map((item) => {
        if (item.kind === 'call' && !item.server) calls.push(item);
        return wordFor(item, calls);
      });
      return `${role[0]}:${words.join('+')}`;
    })
    .join(' ');
}

export const historyIn = (value) =>
  Array.isArray(value) ? value : (value.messages ?? value.input ?? value.contents ?? value.conversations);

/** What each call was given and what came back, as text. */
export const exchangesOf = (format, list) =>
  pairsOf(format, read(format, list)).pairs.map(({ call, result }) => `${call.text} ${result.text}`);
