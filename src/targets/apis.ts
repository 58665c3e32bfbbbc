import type { ApiName, IdLimit } from '../model/target.js';

export const ID_OF_64: IdLimit = { pattern: /^.{0,64}$/s, demand: 'at most 64 characters' };
const CLAUDE_IDS: IdLimit = { pattern: /^[\w-]*$/, demand: 'made of letters, digits, _ and -' };

/** What each API demands of a call's id, whoever serves it. */
export const API_ID_LIMITS: Readonly<Record<ApiName, readonly IdLimit[]>> = {
  // Many hosts serve this API, and each has limits of its own.
  chat: [],
  responses: [ID_OF_64],
  anthropic: [CLAUDE_IDS],
  gemini: [],
  bedrock: [
    { pattern: /^[\w.:-]{0,64}$/, demand: 'at most 64 letters, digits, _ . : and -' },
    { ...CLAUDE_IDS, family: 'claude' },
  ],
};
