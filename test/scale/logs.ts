import { jsonl } from '../cli.js';

const WORDS = 'the night train from Zürich reaches 東京 after 41 hours and two changes'.split(' ');
const prose = (seed, length) =>
  Array.from({ length }, (_, index) => WORDS[(seed + index * index) % WORDS.length]).join(' ');

/** About 4 kB. Every seventh has a dangling call, and every eleventh repeats a call. */
export function conversation(index) {
  const exchange = (id, city) => [
    {
      role: 'assistant',
      content: null,
      tool_calls: [{ id, type: 'function', function: { name: 'route', arguments: `{"to":"${city}"}` } }],
    },
    { role: 'tool', tool_call_id: id, content: prose(index, 300) },
  ];
  const second = exchange(`b${index}`, index % 11 === 0 ? 'Wien' : 'Praha').slice(0, index % 7 === 0 ? 1 : 2);
  const asking = (content) => ({ role: 'user', content });
  return { messages: [asking(`Trip ${index}`), ...exchange(`a${index}`, 'Wien'), ...second, asking(prose(index, 20))] };
}

/** A conversation a line, with a torn line, a blank one and a CRLF in every thousand. */
export function log(conversations) {
  return Array.from({ length: conversations }, (_, index) => {
    const line = jsonl([conversation(index)]);
    if (index % 1000 === 500) return `${line.slice(0, 100)}\n\n${line}`;
    return index % 1000 === 700 ? line.replace(/\n$/, '\r\n') : line;
  }).join('');
}

/** With this in its environment, Node says on standard error when it starts a thread. */
export const TRACE_THREADS = { NODE_DEBUG: 'worker' };
export const threadsIn = (stderr) => stderr.match(/^WORKER \d+: \[0\] created Worker/gm)?.length ?? 0;
