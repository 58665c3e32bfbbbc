/** Reads an upstream's refusal of a request as too long, and works out the budget that it teaches. */
import { parse } from '../../json/text.js';
import { isContainer } from '../../json/value.js';

/** A 429 may also speak of a request that is too large, but for a rate limit, which packing should not answer. */
export const OVERFLOW_STATUSES = new Set([400, 413, 422]);

export interface Overflow {
  /** The input's tokens, as the upstream counted them. */
  counted?: number;
  /** How many it would have taken. */
  room?: number;
}

const TOO_LONG =
  /context[ _](?:length|window|size|limit)|(?:prompt|input|request)(?: entity)?(?: is)?[ _]too[ _](?:long|large)|input token count|maximum (?:prompt|model|input) length|model token limit|tokens exceed the configured|reduce the length of the messages|range of input length|prompt exceeds max/i;

/** Where the reply shares the window, these patterns find the input's tokens, the reply's and the window. */
const WITH_REPLY = [
  /(?<counted>\d+) \+ (?<reply>\d+) > (?<window>\d+)/,
  /length is (?<window>\d+) tokens.*?\((?<counted>\d+) (?:in|of) [^)]*?(?<reply>\d+) (?:in|for) the (?:completion|output)/s,
  /length is (?<window>\d+) tokens.*?requested (?<reply>\d+) output tokens.*?(?<counted>\d+) input tokens/s,
  /too large: (?<reply>\d+)\..*?length is (?<window>\d+) tokens.*?(?<counted>\d+) input tokens/s,
];

/** A number that is no part of a name or an id, as the 4 of `gpt-4` is. */
const FIGURE = /(?<![\w.-])\d+(?![\w-]|\.\d)/g;
const SMALLEST_WINDOW = 50;

function textsIn(value: unknown, depth = 4): string[] {
  if (typeof value === 'string') return [value];
  return isContainer(value) && depth > 0 ? Object.values(value).flatMap((child) => textsIn(child, depth - 1)) : [];
}

/** Returns `undefined` if the refusal has another cause. */
export function overflowIn(status: number, body: string): Overflow | undefined {
  const texts = textsIn(parse(body) ?? body).filter((text) => TOO_LONG.test(text));
  if (texts.length === 0) return status === 413 ? {} : undefined;
  const text = texts.join('\n').replace(/(?<=\d),(?=\d{3}\b)/g, '');
  for (const pattern of WITH_REPLY) {
    const { counted, reply, window } = pattern.exec(text)?.groups ?? {};
    if (window) return { counted: Number(counted), room: Number(window) - Number(reply) };
  }
  const figures = [...new Set(text.match(FIGURE))].map(Number).filter((figure) => figure >= SMALLEST_WINDOW);
  const [room, counted, ...more] = figures.sort((a, b) => a - b);
  return more.length > 0 || !/token|length/i.test(text) ? {} : { counted, room };
}

/** The next request has other text, for which our count is off by a little more or less. */
const MARGIN = 0.93;
/** What is kept when the refusal does not say by how much the request was over. */
const BLIND_SHARE = 0.7;

/** The budget, in our own tokens, that the upstream should take. `sent` is our count of what it refused. */
export function budgetAfter({ counted, room }: Overflow, sent: number, window = Number.POSITIVE_INFINITY): number {
  if (counted !== undefined && room !== undefined && counted > room)
    return Math.floor(sent * (room / counted) * MARGIN);
  const limit = room ?? window;
  return Math.floor(Math.min(sent, limit) * BLIND_SHARE);
}
