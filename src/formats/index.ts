import { ConvopackError } from '../errors.js';
import { aiSdk } from './ai-sdk/index.js';
import { aiSdkUi } from './ai-sdk/ui.js';
import { anthropic, blocks } from './anthropic/index.js';
import { bedrock } from './bedrock/index.js';
import { claudeCode } from './claude-code/index.js';
import { codex } from './codex/index.js';
import type { Format } from './format.js';
import { gemini } from './gemini/index.js';
import { langchain } from './langchain/index.js';
import { openaiChat } from './openai-chat/index.js';
import { openaiResponses } from './openai-responses/index.js';
import { otel } from './otel/index.js';
import { pi } from './pi/index.js';
import { sharegpt } from './sharegpt/index.js';

/** In order of preference, where the evidence is even. */
export const FORMATS: readonly Format[] = [
  openaiChat,
  anthropic,
  blocks,
  openaiResponses,
  gemini,
  bedrock,
  aiSdk,
  aiSdkUi,
  langchain,
  sharegpt,
  otel,
  claudeCode,
  codex,
  pi,
];

export const FORMAT_NAMES: readonly string[] = FORMATS.map(({ name }) => name);

export function formatNamed(name: string): Format {
  const format = FORMATS.find((each) => each.name === name);
  if (!format) throw new ConvopackError(`unknown format "${name}": use one of ${FORMAT_NAMES.join(', ')}`);
  return format;
}
