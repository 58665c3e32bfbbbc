/**
 * Each provider's token accounting. The request, message and tool costs of GPT-3.5 to 4.5 and Claude's hidden prompts
 * are published by the providers. The other figures are fitted to counts that providers reported, or assumed.
 */
import type { ImageCosts, TokenCosts } from '../model/target.js';

export const tiles = (base: number, tile: number): ImageCosts => ({ kind: 'tiles', base, tile });

export function patches(multiplier: number, budget = 1536, byDetail: Record<string, number> = {}): ImageCosts {
  return { kind: 'patches', side: 32, budget, budgets: Object.entries(byDetail), multiplier };
}

/** Also what an unknown model is charged. */
export const GPT_4O: TokenCosts = {
  encoding: 'o200k',
  factor: 1,
  published: true,
  perRequest: 3,
  message: 4,
  call: 3,
  result: 2,
  tools: { kind: 'listed', each: 7 },
  replySchema: 5,
  image: tiles(85, 170),
  page: 1000,
};

export const GPT_4: TokenCosts = { ...GPT_4O, encoding: 'cl100k', tools: { kind: 'listed', each: 10 } };

export const GPT_5: TokenCosts = {
  ...GPT_4O,
  published: false,
  perRequest: 2,
  call: 7,
  result: 4,
  tools: { kind: 'listed', each: 7, chatPrompt: 83 },
  image: tiles(70, 140),
};

export function claudeTools(prompt: number, forcedPrompt: number): TokenCosts['tools'] {
  return { kind: 'json', each: 10, prompt, forcedPrompt };
}

export const CLAUDE: TokenCosts = {
  encoding: 'o200k',
  factor: 1.15,
  perRequest: 4,
  message: 3,
  call: 25,
  result: 20,
  tools: claudeTools(346, 313),
  replySchema: 140,
  image: { kind: 'patches', side: 28, edge: 1568, budget: 1568 },
  page: 2000,
};

/** Claude 4.7 brought a finer tokenizer and larger images. */
export const CLAUDE_4_7: TokenCosts = {
  ...CLAUDE,
  factor: 1.5,
  tools: claudeTools(286, 406),
  image: { kind: 'patches', side: 28, edge: 2576, budget: 4784 },
};

export const GEMINI_2: TokenCosts = {
  encoding: 'o200k',
  factor: 1.1,
  // Gemini and Gemma share a tokenizer.
  estimated: 'gemma-3',
  perRequest: 0,
  message: 1,
  call: 3,
  result: 2,
  tools: { kind: 'listed', each: 7 },
  image: { kind: 'crops' },
  page: 258,
};

export const GEMINI_3: TokenCosts = { ...GEMINI_2, image: { kind: 'levels' }, page: 560 };

/** Open models, whose chat template depends on the host. */
export const OPEN: TokenCosts = {
  ...GPT_4O,
  published: false,
  factor: 1.1,
  tools: { kind: 'json', each: 10, prompt: 50 },
};

export const QWEN: TokenCosts = {
  ...OPEN,
  estimated: 'qwen3',
  json: 'spaced',
  // The opening of the reply, and the empty thinking that Qwen3 puts before a final one.
  perRequest: 4,
  message: 5,
  call: 14,
  result: 4,
  tools: { kind: 'json', each: 14, prompt: 85 },
};

export const GEMMA: TokenCosts = { ...QWEN, estimated: 'gemma-3', tools: { kind: 'json', each: 12, prompt: 50 } };

/** Meta's template opens every conversation with a system turn that gives two dates. */
export const LLAMA: TokenCosts = {
  ...QWEN,
  estimated: 'llama-3.1',
  json: 'indented',
  perRequest: 30,
  call: 8,
  result: 2,
  tools: { kind: 'json', each: 20, prompt: 70 },
};

export const LLAMA_2: TokenCosts = { ...QWEN, estimated: 'llama-2', tools: OPEN.tools };

export const DEEPSEEK: TokenCosts = {
  ...QWEN,
  estimated: 'deepseek-v3',
  perRequest: 3,
  message: 2,
  call: 12,
  result: 3,
  tools: OPEN.tools,
};

export const MISTRAL: TokenCosts = {
  ...OPEN,
  estimated: 'mistral-nemo',
  json: 'spaced',
  perRequest: 1,
  message: 2,
  tools: { kind: 'json', each: 10, prompt: 0 },
};
