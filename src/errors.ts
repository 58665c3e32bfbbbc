/** Something a user caused and can put right. The CLI prints the message, with no stack, and exits 2. */
export class ConvopackError extends Error {
  override name = 'ConvopackError';
}

/** What is pinned cannot fit the budget, even with its tool results cut. */
export class BudgetError extends ConvopackError {
  override name = 'BudgetError';

  constructor(
    readonly budget: number,
    /** The smallest budget with which the same call succeeds. */
    readonly minimum: number,
  ) {
    super(`what must be kept does not fit in ${budget} tokens: the smallest budget that would do is ${minimum}`);
  }
}
