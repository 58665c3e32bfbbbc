/** Repairs or packs the body of one request. It takes and gives plain data, so that it can run in any thread. */
import { LF } from '../../document/bytes.js';
import { type ConversationEditor, type RewriteResult, rewriteBytes } from '../../document/rewrite.js';
import type { Context } from '../../model/context.js';
import { isBound } from '../../model/reasoning.js';
import type { EditRecord } from '../../model/report.js';
import type { Revision } from '../../model/revision.js';
import type { ActiveRules } from '../../model/rule.js';
import { fixedReserveOf, isStable, type PackOptions } from '../../operations/pack/options.js';
import { repair } from '../../operations/repair.js';
import { fails, runRules } from '../../rules/validate.js';
import { limitsOf } from '../../targets/limits.js';
import { getOrCreate } from '../../util/collections.js';
import { BudgetError, ConvopackError } from '../../util/errors.js';
import { budgetAfter, type Overflow } from './overflow.js';
import type { Route } from './routes.js';

export interface EditTask extends Route {
  bytes: Uint8Array;
  /** The budgets that refusals have taught, by model. */
  learned: ReadonlyMap<string, number>;
  /** Set for a second try: the refusal, and our count of what was refused if that was not the body as it came. */
  refused?: Overflow & { sent?: number };
}

export interface Edited {
  /** Absent if the request goes on as it came. */
  body?: Uint8Array;
  /** Why it goes on as it came, though it may need more. This never quotes the request. */
  skipped?: string;
  /** Whether a history was read from it. */
  isUnderstood: boolean;
  model?: string;
  /** Set if `body` is. */
  tokens?: { before: number; after: number };
  /** The budget that `refused` teaches. */
  learned?: number;
  edits: EditRecord[];
  /** The rules that the request still fails. */
  unmended: string[];
  /** Warnings, and what `explain` says. */
  remarks: string[];
}

type Options = Context<PackOptions>;

export const skipped = (reason: string, isUnderstood = false): Edited => ({
  skipped: reason,
  isUnderstood,
  edits: [],
  unmended: [],
  remarks: [],
});

const NOT_UNDERSTOOD = 'it is not a request that convopack understands';

/** It never rejects: a request on which convopack fails may well be one that the upstream takes. */
export async function editRequest<O extends Options>(
  task: EditTask,
  pack: ConversationEditor<O>,
  given: O,
): Promise<Edited> {
  const { bytes, format } = task;
  const options = { ...forHost(given, task), from: format, as: 'request', model: given.model ?? task.model } as const;
  const seen: Pick<Edited, 'model' | 'tokens' | 'learned'> = {};
  let wasRead = false;

  const edit: ConversationEditor<O> = async (revision, options, conversation) => {
    const { transcript } = revision;
    if (wasRead || transcript.list.length === 0) throw new ConvopackError(NOT_UNDERSTOOD);
    wasRead = true;
    const tokensOf = ({ transcript: counted }: Revision): number => options.counterFor(transcript).total(counted);
    const model = options.model ?? transcript.model ?? '';
    seen.model = model;
    if (task.refused) {
      const { window, maxInput = window } = limitsOf(model, options.models);
      seen.learned = budgetAfter(task.refused, task.refused.sent ?? tokensOf(revision), maxInput);
    }
    const learned = seen.learned ?? task.learned.get(model);
    const result = await fitted(revision, withoutTrustInThinking(revision, options), learned, (options) =>
      pack(revision, options, conversation),
    );
    if (result.revision.steps.length > 0)
      seen.tokens = { before: tokensOf(revision), after: tokensOf(result.revision) };
    return result;
  };

  try {
    // A body on one line needs no search for its layout, which would parse it once more.
    const input = bytes.includes(LF) ? bytes : ({ file: '', firstLine: 1, bytes, layout: 'conversations' } as const);
    const result = await rewriteBytes(input, edit, { ...options, listEdits: true });
    return { ...seen, ...outcomeOf(result, options) };
  } catch (error) {
    if (!(error instanceof ConvopackError))
      return skipped(`convopack failed on it (${(error as Error)?.name})`, wasRead);
    return { ...seen, ...skipped(wasRead ? error.message : NOT_UNDERSTOOD, wasRead) };
  }
}

/**
 * A stable cut keeps later thinking on trust that the earlier requests were cut alike. The gateway may have been
 * started in mid-session, or have just learned a smaller budget, so it removes that thinking like any other edit does.
 */
function withoutTrustInThinking<O extends Options>({ transcript }: Revision, options: O): O {
  if (options.thinking !== undefined || !isStable(options)) return options;
  const model = options.modelFor(transcript);
  const hasBound = transcript.messages.some(({ parts }) => parts.some((part) => isBound(part, model, undefined)));
  return hasBound ? { ...options, thinking: 'strip' } : options;
}

/** Packs to the smaller of the user's budget and the learned one. With neither, it only repairs. */
async function fitted<O extends Options, Result>(
  revision: Revision,
  options: O,
  learned: number | undefined,
  pack: (options: O) => Result | Promise<Result>,
): Promise<Result | ReturnType<typeof repair>> {
  const { budget } = options;
  if (budget !== undefined && (learned === undefined || budget - fixedReserveOf(options) <= learned)) {
    try {
      return await pack(options);
    } catch (error) {
      if (learned === undefined || !(error instanceof BudgetError)) throw error;
    }
  }
  if (learned !== undefined) return pack({ ...options, budget: learned, reserve: 0 });
  return options.repair === false ? { revision, faults: runRules(revision, options) } : repair(revision, options);
}

function outcomeOf(result: RewriteResult, options: Options): Edited {
  const [refusal] = result.refusals;
  if (refusal) return skipped(refusal.message, true);
  if (result.conversations === 0 || result.torn.length > 0) return skipped(NOT_UNDERSTOOD);
  const unmended = result.findings.filter((finding) => fails(finding, options)).map(({ rule }) => rule);
  return {
    body: result.edits.length > 0 ? result.output : undefined,
    isUnderstood: true,
    edits: result.edits,
    unmended: [...new Set(unmended)],
    remarks: [...result.warnings, ...result.remarks],
  };
}

const untargeted = new WeakMap<ActiveRules, ActiveRules>();

/**
 * Takes the upstream for the target, unless the user named one. Naming a target also asks for its warnings to be
 * repaired, but a request that has only warnings may well work, so here they are left.
 */
function forHost<O extends Options>(options: O, { host }: Route): O {
  if (options.target !== undefined || host === undefined) return options;
  const rulesFor: Context['rulesFor'] = function (...about) {
    return getOrCreate(untargeted, options.rulesFor.apply(this, about), (rules) => ({
      ...rules,
      checks: rules.checks.map((check) => ({ ...check, targeted: false })),
    }));
  };
  return { ...options, target: host, rulesFor };
}
