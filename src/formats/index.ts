import { ConvopackError } from '../errors.js';
import { anthropic, blocks } from './anthropic/index.js';
import type { Format } from './format.js';
import { openaiChat } from './openai-chat/index.js';

/** In order of preference, where the evidence is even. */
export const FORMATS: readonly Format[] = [openaiChat, anthropic, blocks];

export const FORMAT_NAMES: readonly string[] = FORMATS.map(({ name }) => name);

export function formatNamed(name: string): Format {
  const format = FORMATS.find((each) => each.name === name);
  if (!format) throw new ConvopackError(`unknown format "${name}": use one of ${FORMAT_NAMES.join(', ')}`);
  return format;
}
