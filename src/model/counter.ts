/** The contract of a token counter. tokens/counter.ts implements it. */

import type { TokenCosts } from './target.js';
import type { Message, Part, Transcript } from './transcript.js';

export type Tokenizer = 'o200k' | 'cl100k' | 'approx' | ((text: string) => number);

/** An open model's own tokenizer, with its chat template if it has one. */
export interface ModelTokenizer {
  (text: string): number;
  chat?: ChatCounter;
}

export interface ChatCounter {
  render(transcript: Transcript): Rendering;
  /** What the template adds for the tool definitions. */
  tools(transcript: Transcript): number;
  /** What it usually adds around the parts. Only `render` is exact. */
  costs(): Pick<TokenCosts, 'perRequest' | 'message' | 'call' | 'result'>;
}

/** What a chat template made of a conversation. If both fields are set, the template refused the messages as given, and took them once they were adjusted as a server would. */
export interface Rendering {
  tokens?: number;
  refusal?: string;
}

export interface TokenCounter {
  /** The cost of a string, scaled by the model's factor. */
  text(text: string): number;
  /** The whole cost of a part. A result's includes its content. */
  part(part: Part): number;
  /** The cost of a message, or of the preamble, apart from its parts. It includes `unread`. */
  framing(message: Message): number;
  /** The whole cost of a message, or of the preamble: its framing and its parts. */
  message(message: Message): number;
  /** The cost of the text in a message's unread fields, which may be sent and so is never free. */
  unread(message: Message): number;
  /** Tool definitions, with any prompt that the provider adds for them, and a schema for the reply. */
  tools(transcript: Transcript): number;
  /** The fixed cost of a request. */
  perRequest: number;
  /** The sum of the costs above, or the count of what a chat template renders, which is seldom just that sum. */
  total(transcript: Transcript): number;
  /** `undefined` if there is no chat template. */
  render(transcript: Transcript): Rendering | undefined;
  /** Whether the model's own tokenizer and a published formula, or its chat template, gave the count. */
  isExact(transcript: Transcript): boolean;
}
