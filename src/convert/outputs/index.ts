import type { Output } from '../draft.js';
import { aiSdk } from './ai-sdk.js';
import { anthropic, blocks } from './anthropic.js';
import { bedrock } from './bedrock.js';
import { gemini } from './gemini.js';
import { langchain } from './langchain.js';
import { openaiChat } from './openai-chat.js';
import { openaiResponses } from './openai-responses.js';
import { sharegpt } from './sharegpt.js';

/** Each has the name of the format that reads it. */
export const OUTPUTS = {
  'openai-chat': openaiChat,
  'openai-responses': openaiResponses,
  anthropic,
  gemini,
  bedrock,
  'ai-sdk': aiSdk,
  langchain,
  sharegpt,
  blocks,
} satisfies Record<string, Output>;

export type OutputFormat = keyof typeof OUTPUTS;

export const OUTPUT_FORMATS = Object.keys(OUTPUTS) as readonly OutputFormat[];
