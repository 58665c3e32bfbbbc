/** What a conversation costs a model. Costs are whole numbers that add up, and a part's depends on that part alone. */

import { stringify, textOf } from '../json/text.js';
import type { ModelTokenizer, TokenCounter, Tokenizer } from '../model/counter.js';
import type { Model } from '../model/target.js';
import type { Message, Part, Transcript } from '../model/transcript.js';
import { unreadTextOf } from '../model/unread.js';
import { GPT_4O } from '../targets/costs.js';
import { sum } from '../util/collections.js';
import { ConvopackError } from '../util/errors.js';
import { type CountText, ENCODINGS, resolveTokenizer } from './encodings.js';
import { estimatorOf } from './make-up.js';
import { mediaTokens, opaqueTokens, signatureTokens } from './media.js';
import { areDefinitionsFlat, definitionTokens, jsonOf, toolTokens } from './tools.js';

interface CounterOptions {
  model?: Model;
  /** Overrides the model's encoding. A function's counts are not scaled for the model. */
  tokenizer?: Tokenizer;
  /** Where the counts of long strings are remembered. */
  memo?: Map<string, number>;
}

/** Only strings of this length or more are remembered, since a shorter one is counted as fast as it is looked up. */
const REMEMBERED_LENGTH = 64;
/** Which tokenizer filled each memo that a caller shares between counters. */
const memoOwners = new WeakMap<Map<string, number>, Tokenizer>();

function claim(memo: Map<string, number>, tokenizer: Tokenizer): Map<string, number> {
  if ((memoOwners.get(memo) ?? tokenizer) !== tokenizer) memo.clear();
  memoOwners.set(memo, tokenizer);
  return memo;
}

function remembering(count: CountText, memo: Map<string, number>): CountText {
  return (text) => {
    if (text.length < REMEMBERED_LENGTH) return count(text);
    let tokens = memo.get(text);
    if (tokens === undefined) {
      tokens = count(text);
      memo.set(text, tokens);
    }
    return tokens;
  };
}

/** Remembers counts by a string's length and three of its characters. Hashing all of it costs a fifth of counting it. */
function rememberingCheaply(count: CountText): CountText {
  const recent = new Map<number, { text: string; tokens: number }>();
  return (text) => {
    const { length } = text;
    if (length < REMEMBERED_LENGTH) return count(text);
    const key =
      (length << 14) ^ (text.charCodeAt(9) << 10) ^ (text.charCodeAt(length >> 1) << 5) ^ text.charCodeAt(length - 3);
    const known = recent.get(key);
    if (known?.text === text) return known.tokens;
    const tokens = count(text);
    recent.set(key, { text, tokens });
    return tokens;
  };
}

function rememberingFor(tokenizer: Tokenizer, memo: Map<string, number> | undefined): CountText {
  const count = countWith(tokenizer);
  if (tokenizer === 'approx') return count;
  if (memo) return remembering(count, claim(memo, tokenizer));
  // A caller's function may be slow, so it is never asked twice.
  return typeof tokenizer === 'function' ? remembering(count, new Map()) : rememberingCheaply(count);
}

function countWith(tokenizer: Tokenizer): CountText {
  if (typeof tokenizer !== 'function') return ENCODINGS[tokenizer];
  return (text) => {
    const tokens = tokenizer(text);
    if (Number.isFinite(tokens) && tokens >= 0) return Math.ceil(tokens);
    throw new ConvopackError('the tokenizer function must return a number of tokens, 0 or more');
  };
}

function isPlainText(message: Message): boolean {
  const { role, parts } = message;
  if (message.unread && unreadTextOf(message).length > 0) return false;
  return role !== 'tool' && role !== 'other' && parts.length <= 1 && parts.every((part) => part.kind === 'text');
}

function mediaPartsOf({ messages }: Transcript): Part[] {
  const parts = messages
    .flatMap((message) => message.parts)
    .flatMap((part): Part[] => (part.kind === 'result' ? part.content : [part]));
  return parts.filter(({ kind }) => kind === 'media');
}

export function createCounter(options: CounterOptions): TokenCounter {
  const usual = options.model?.costs ?? GPT_4O;
  const tokenizer = resolveTokenizer(
    options.tokenizer ?? (usual.estimated ? estimatorOf(usual.estimated) : usual.encoding),
  );
  const chat = typeof tokenizer === 'function' ? (tokenizer as ModelTokenizer).chat : undefined;
  const costs = chat ? { ...usual, ...chat.costs() } : usual;
  const count = rememberingFor(tokenizer, options.memo);
  const factor = typeof tokenizer === 'function' ? 1 : costs.factor;
  const text: CountText = factor === 1 ? count : (text) => Math.round(count(text) * factor);

  const part = (item: Part): number => contentOf(item) + (item.sentApart ? costs.message : 0);

  function contentOf(item: Part): number {
    switch (item.kind) {
      case 'text':
        return text(item.text);
      case 'call':
        // The name is sent again with the result. It is charged here, because not every format's result has it.
        return (
          costs.call +
          2 * text(item.name) +
          text(typeof item.input === 'object' && costs.json ? jsonOf(item.input, 'spaced') : textOf(item.input))
        );
      case 'result':
        return costs.result + parts(item.content) + loaded(item);
      case 'reasoning':
        // A signature holds the reasoning itself, of which the text is a copy or a summary.
        return Math.max(1, text(item.text), signatureTokens(item.signature ?? ''));
      case 'media':
        return mediaTokens(item, costs, text);
      case 'other':
        return opaqueTokens(stringify(item.visible ?? item.raw), costs, text) + loaded(item);
    }
  }

  const loaded = ({ loads }: Part) => loads?.reduce((sum, tool) => sum + toolTokens(tool, costs, text), 0) ?? 0;
  const parts = (items: Part[]) => items.reduce((sum, item) => sum + part(item), 0);
  const unread = (message: Message) =>
    message.unread ? sum(unreadTextOf(message), (field) => opaqueTokens(field.text, costs, text)) : 0;
  const framing = (message: Message) =>
    costs.message + (message.name && message.role !== 'tool' ? text(message.name) + 1 : 0) + unread(message);
  const whole = (message: Message) => framing(message) + parts(message.parts);
  const tools = (transcript: Transcript) => chat?.tools(transcript) ?? definitionTokens(transcript, costs, text);
  const render = (transcript: Transcript) => (transcript.messages.length > 0 ? chat?.render(transcript) : undefined);

  function total(transcript: Transcript): number {
    const { preamble, messages } = transcript;
    const rendered = render(transcript)?.tokens;
    // A template holds only a mark for an image, whose tokens are added after it.
    if (rendered !== undefined) return rendered + parts(mediaPartsOf(transcript));
    const fixed = costs.perRequest + tools(transcript) + (preamble ? whole(preamble) : 0);
    return messages.reduce((sum, message) => sum + whole(message), fixed);
  }

  function isExact(transcript: Transcript): boolean {
    const { preamble, messages, continues } = transcript;
    if (chat) return render(transcript)?.tokens !== undefined && !continues && mediaPartsOf(transcript).length === 0;
    if (!options.model?.costs.published || tokenizer !== costs.encoding || continues) return false;
    return (!preamble || isPlainText(preamble)) && messages.every(isPlainText) && areDefinitionsFlat(transcript);
  }

  return { text, part, framing, message: whole, unread, tools, perRequest: costs.perRequest, total, render, isExact };
}
