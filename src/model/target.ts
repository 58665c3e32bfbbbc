/** Who will read a conversation: an API, a host and a model. The facts about each are in targets/. */

/** What is known of a model, from its name. A trait that is absent is unknown. */
export interface Model {
  family: 'openai' | 'claude' | 'gemini' | 'mistral' | 'deepseek' | 'other';
  costs: TokenCosts;
  /** A thinking signature covers everything before it, so an earlier edit invalidates it. */
  bindsThinking?: boolean;
  /** A request may not end on the assistant. */
  refusesPrefill?: boolean;
  /** It takes `system` messages in mid-history, through Anthropic's own API. */
  takesSystemMessages?: boolean;
  /** It has neither a `system` nor a `developer` role. */
  lacksSystemRole?: boolean;
  /** On Bedrock, it takes no other content in a turn of results. */
  separatesResults?: boolean;
  /** Calls of the current turn need a thought signature. */
  signsCalls?: boolean;
}

/** How a model turns a request into input tokens. */
export interface TokenCosts {
  encoding: 'o200k' | 'cl100k';
  /** The model's tokens for each one of `encoding`, where its own tokenizer is another. */
  factor: number;
  /** The model's tokenizer, if its counts can be estimated from a text's make-up. That then replaces the two above. */
  estimated?: EstimatedTokenizer;
  /** How its chat template prints JSON: with Python's spaces after commas and colons, or indented too. */
  json?: 'spaced' | 'indented';
  /** The encoding is the model's own, and the provider gives a formula for messages and flat tool definitions. */
  published?: boolean;
  /** Once per request. */
  perRequest: number;
  /** For each message, its role included. */
  message: number;
  /** For each call and each result, beyond their text. */
  call: number;
  result: number;
  tools: ToolCosts;
  /** Added to the JSON of a schema for the reply. Absent where the model does not read the schema. */
  replySchema?: number;
  image: ImageCosts;
  /** For each page of a document. */
  page: number;
}

export type EstimatedTokenizer = 'qwen3' | 'llama-3.1' | 'llama-2' | 'deepseek-v3' | 'gemma-3' | 'mistral-nemo';

export type ToolCosts =
  /** The model reads a terse listing of the functions, after a hidden prompt where they come with `messages`. */
  | { kind: 'listed'; each: number; chatPrompt?: number }
  /** It reads their JSON after a hidden prompt, which may be longer when a call is forced. */
  | { kind: 'json'; each: number; prompt: number; forcedPrompt?: number };

export type ImageCosts =
  /** OpenAI's 512-pixel tiles. */
  | { kind: 'tiles'; base: number; tile: number }
  /** Squares of `side` pixels, after shrinking to `edge` pixels and to `budget` squares, or the detail's own budget. */
  | { kind: 'patches'; side: number; edge?: number; budget: number; budgets?: [string, number][]; multiplier?: number }
  /** Gemini 2's 768-pixel crops. */
  | { kind: 'crops' }
  /** Gemini 3's flat price for each media resolution. */
  | { kind: 'levels' };

export type ApiName = 'chat' | 'responses' | 'anthropic' | 'gemini' | 'bedrock';

export interface IdLimit {
  pattern: RegExp;
  /** Completes "ids must be …". */
  demand: string;
  /** What the host answers, where that is not what its API's maker would. */
  refusal?: string;
  /** Only some models or hosts refuse an id outside it. */
  warnOnly?: boolean;
  /** It holds for these models alone. */
  family?: Model['family'];
}

export type HostName =
  | 'openai'
  | 'anthropic'
  | 'gemini'
  | 'vertex'
  | 'bedrock'
  | 'mistral'
  | 'deepseek'
  | 'kimi'
  | 'qwen'
  | 'glm'
  | 'xai'
  | 'groq'
  | 'ollama'
  | 'self-hosted';

export type TargetName = HostName | 'portable';
