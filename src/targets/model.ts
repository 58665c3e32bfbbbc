/** What is known of a model, from its name. A trait that is absent is unknown. */
export interface Model {
  family: 'openai' | 'claude' | 'gemini' | 'mistral' | 'deepseek' | 'other';
  /** The context window, in tokens. */
  window?: number;
  /** A thinking signature covers everything before it, so an earlier edit invalidates it. */
  bindsThinking?: boolean;
  /** A request may not end on the assistant. */
  refusesPrefill?: boolean;
  /** It takes `system` messages in mid-history, through Anthropic's own API. */
  takesSystemMessages?: boolean;
  /** It has neither a `system` nor a `developer` role. */
  lacksSystemRole?: boolean;
  /** Calls of the current turn need a thought signature. */
  signsCalls?: boolean;
}
