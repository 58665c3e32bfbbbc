/** What a model can take, and what it costs. */

/** Dollars for a million tokens. */
export interface Rates {
  input: number;
  output: number;
  /** By default, the price of input. */
  cacheRead?: number;
  /** By default, the price of input. */
  cacheWrite?: number;
}

export interface Prices extends Rates {
  /** What all of a request costs once its input is over `above` tokens. */
  long?: Rates & { above: number };
}

/** A model's limits and prices. A field that is absent is unknown. */
export interface ModelLimits {
  /** The context window, in tokens. */
  window?: number;
  /** The most input that a request may hold, where that is less than the window. */
  maxInput?: number;
  /** The longest reply. */
  maxOutput?: number;
  prices?: Prices;
}

/** A model that the user adds, or what they correct of a known one. */
export interface CustomModel extends ModelLimits {
  /** A known model that this one is a deployment or a fine-tuning of. It gives the tokenizer, the rules and the defaults. */
  like?: string;
}
