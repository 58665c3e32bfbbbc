/** Programs tell errors apart by these codes, which stay the same when a message is reworded. */
export type ErrorCode =
  | 'INVALID_USAGE'
  | 'INVALID_OPTION'
  | 'INVALID_INPUT'
  | 'NO_CONVERSATION'
  | 'NO_VOCABULARY'
  | 'UNCLEAR_INPUT'
  | 'CONVERSATION_REFUSED'
  | 'OVER_BUDGET'
  | 'TOOL_LOOP';

/** An error that a user caused and can put right. The CLI prints the message, with no stack, and exits 2. */
export class ConvopackError extends Error {
  override name = 'ConvopackError';
  readonly code: ErrorCode;

  constructor(message?: string, options?: { code?: ErrorCode; cause?: unknown }) {
    super(message, options);
    this.code = options?.code ?? 'INVALID_USAGE';
  }
}

/** One conversation cannot be written. The others still are, and the CLI exits 1. */
export class ConversationRefusedError extends ConvopackError {
  // The name differs from the class's because programs written for the first release test for it.
  override name = 'Unwritable';
  override readonly code: ErrorCode = 'CONVERSATION_REFUSED';
}

/** What is pinned cannot fit the budget, even with its tool results cut. */
export class BudgetError extends ConversationRefusedError {
  override name = 'BudgetError';
  override readonly code: ErrorCode = 'OVER_BUDGET';
  /** The smallest budget with which the same call succeeds. It includes the reserve. */
  readonly minimum: number;

  constructor(
    readonly budget: number,
    needed: number,
    reserve = 0,
  ) {
    super(
      `what must be kept does not fit in ${budget} tokens${reserve > 0 ? `, with ${reserve} more in reserve` : ''}: the smallest budget that would do is ${needed + reserve}`,
    );
    this.minimum = needed + reserve;
  }
}

/** A record can be read in several ways, or in none. The message names the option that settles it. */
export class UnclearInput extends ConvopackError {
  override name = 'UnclearInput';
  override readonly code: ErrorCode = 'UNCLEAR_INPUT';
}

/** A file cannot be read any further. Other files still are. */
export class InputError extends ConvopackError {
  override name = 'InputError';
  override readonly code: ErrorCode = 'INVALID_INPUT';

  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

/** A file holds no conversation: an error if the user named it, and no concern if it was found in a folder. */
export class NoConversation extends InputError {
  override name = 'NoConversation';
  override readonly code: ErrorCode = 'NO_CONVERSATION';
}
