/** What is known of each model, found from its name however a host spells it. */

import type { Model, TokenCosts } from '../model/target.js';
import {
  CLAUDE,
  CLAUDE_4_7,
  claudeTools,
  DEEPSEEK,
  GEMINI_2,
  GEMINI_3,
  GEMMA,
  GPT_4,
  GPT_4O,
  GPT_5,
  LLAMA,
  LLAMA_2,
  MISTRAL,
  OPEN,
  patches,
  QWEN,
  tiles,
} from './costs.js';
import { MAX_NAME_LENGTH, normalised } from './model-name.js';

/** From this version on, these traits replace those of earlier versions. */
type Release = [version: number, traits: Partial<Omit<Model, 'costs'>>, costs?: Partial<TokenCosts>];

/** A series of models. The pattern's groups, if it has any, are the major and the minor version. */
type Series = [pattern: RegExp, family: Model['family'], costs: TokenCosts, ...releases: Release[]];

const EARLY_CLAUDE: Release = [0, { bindsThinking: false, refusesPrefill: false, takesSystemMessages: false }];
const CLAUDE_4_5: Release = [4.5, {}, { tools: claudeTools(496, 588) }];
const CLAUDE_4_6: Release = [4.6, { refusesPrefill: true }, { tools: claudeTools(497, 589) }];
const UP_TO_4_6 = [EARLY_CLAUDE, CLAUDE_4_5, CLAUDE_4_6];
const CLAUDE_5_5: Release = [5.5, { bindsThinking: true, takesSystemMessages: true }];
const FABLE_5: Release = [0, { bindsThinking: false, refusesPrefill: true, takesSystemMessages: true }];
const OPUS: Release[] = [
  [4.7, {}, { ...CLAUDE_4_7, tools: claudeTools(675, 804) }],
  [4.8, { takesSystemMessages: true }, { tools: claudeTools(290, 410) }],
  [5, {}, CLAUDE_4_7],
];
/** Sources disagree on whether Sonnet 5 takes system messages. */
const SONNET_5: Release = [5, { takesSystemMessages: undefined }, { ...CLAUDE_4_7, tools: claudeTools(354, 474) }];

const GPT: Release[] = [
  [5.2, {}, { image: patches(1.2) }],
  [5.4, {}, { image: patches(1.2, 2500, { original: 10_000 }) }],
  [5.6, {}, { image: patches(1.2, Infinity, { high: 2500, low: 2500 }) }],
];
const GEMINI: Release[] = [
  [0, { signsCalls: false }],
  [3, { signsCalls: true }, GEMINI_3],
  [3.2, { refusesPrefill: true }],
];

/**
 * The first series that matches wins. Names are in lower case, with a hyphen for each run of punctuation.
 * Open models come first, because their names may say which model they were distilled from.
 */
const SERIES: Series[] = [
  [/\bdeepseek.*\bqwen/, 'deepseek', QWEN],
  [/\bdeepseek.*\bllama/, 'deepseek', LLAMA],
  [/\bdeepseek/, 'deepseek', DEEPSEEK],
  // Mistral's first models have a small vocabulary much like Llama 2's.
  [/\bmixtral|\bmistral-7b/, 'mistral', MISTRAL, [0, { separatesResults: true }, { estimated: 'llama-2' }]],
  [/\b(?:mi[sx]|vox|minis|magis|codes|devs|pix)tral/, 'mistral', MISTRAL, [0, { separatesResults: true }]],
  [/\bllama-?2\b/, 'other', LLAMA_2, [0, { separatesResults: true }]],
  [/\bllama(?:\b|\d)/, 'other', LLAMA, [0, { separatesResults: true }]],
  [/\b(?:qwen|qwq)(?:\b|\d)/, 'other', QWEN],
  [/\bgemma(?:\b|\d)/, 'other', GEMMA],
  [/\b(?:glm|kimi|grok|minimax|amazon-nova)(?:\b|\d)/, 'other', OPEN],

  [/\b(?:fable|mythos)-(\d)(?:-(\d))?\b/, 'claude', CLAUDE_4_7, FABLE_5, [5.1, { bindsThinking: true }]],
  [/\bopus-(\d)(?:-(\d))?\b/, 'claude', CLAUDE, ...UP_TO_4_6, ...OPUS, CLAUDE_5_5],
  [/\b(?:sonnet|haiku)-(\d)(?:-(\d))?\b/, 'claude', CLAUDE, ...UP_TO_4_6, SONNET_5, CLAUDE_5_5],
  [/\bclaude-(?:instant|v?[123]\b)/, 'claude', CLAUDE, EARLY_CLAUDE],
  [/\bclaude\b|^(?:opus|sonnet|haiku|fable|mythos)\b/, 'claude', CLAUDE_4_7],

  [/\bgpt-oss/, 'openai', GPT_5, [0, {}, { perRequest: 65, tools: GPT_4O.tools }]],
  [/\bgpt-3-?5\b/, 'openai', GPT_4],
  [/\bgpt-4o-.*(?:search|audio|realtime)/, 'openai', GPT_4O, [0, {}, { published: false }]],
  [/\bgpt-4o-mini/, 'openai', GPT_4O, [0, {}, { image: tiles(2833, 5667) }]],
  [/\b(?:chat)?gpt-4o|\bgpt-4-5\b/, 'openai', GPT_4O],
  [/\bgpt-4-?1-mini/, 'openai', GPT_4O, [0, {}, { image: patches(1.62) }]],
  [/\bgpt-4-?1-nano/, 'openai', GPT_4O, [0, {}, { image: patches(2.46) }]],
  [/\bgpt-4-?1\b/, 'openai', GPT_4O],
  [/\bgpt-4\b/, 'openai', GPT_4],
  [/\bgpt-5(?:-\d)?-chat/, 'openai', GPT_5],
  [/\bgpt-5-nano/, 'openai', GPT_5, [0, {}, { image: patches(1.5) }]],
  [/\bgpt-[5-9](?:-\d)?(?:-codex)?-(?:mini|nano)/, 'openai', GPT_5, [0, {}, { image: patches(1.2) }]],
  [/\bgpt-([5-9])(?:-(\d))?\b/, 'openai', GPT_5, ...GPT],
  [/\bo1-(?:mini|preview)/, 'openai', GPT_5, [0, { lacksSystemRole: true }]],
  [/\bo4-mini/, 'openai', GPT_5, [0, {}, { image: patches(1.72) }]],
  [/\bo[134]\b/, 'openai', GPT_5, [0, {}, { image: tiles(75, 150) }]],

  [/\bgemini-(\d)(?:-(\d))?\b/, 'gemini', GEMINI_2, ...GEMINI],
  [/\bgemini\b/, 'gemini', GEMINI_3],
];

function lookUp(name: string): Model | undefined {
  const spelling = normalised(name);
  for (const [pattern, family, costs, ...releases] of SERIES) {
    const match = pattern.exec(spelling);
    if (!match) continue;
    const version = Number(`${match[1] ?? 0}.${match[2] ?? 0}`);
    let model: Model = family === 'claude' ? { family, costs } : { family, costs, bindsThinking: false };
    for (const [since, traits, changes] of releases) {
      if (since <= version) model = { ...model, ...traits, costs: { ...model.costs, ...changes } };
    }
    return model;
  }
  return undefined;
}

const MAX_REMEMBERED = 256;
const remembered = new Map<string, Model | undefined>();

export function modelNamed(name: string | undefined): Model | undefined {
  if (name === undefined || name.length > MAX_NAME_LENGTH) return undefined;
  if (!remembered.has(name)) {
    if (remembered.size === MAX_REMEMBERED) remembered.clear();
    remembered.set(name, lookUp(name));
  }
  return remembered.get(name);
}
