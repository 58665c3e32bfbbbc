import type { Context } from '../../model/context.js';
import type { TokenCounter } from '../../model/counter.js';
import { drop, type Edit } from '../../model/edits.js';
import { refuseReadOnly } from '../../model/format.js';
import type { Revision } from '../../model/revision.js';
import type { Call, Part, Result, Text, Transcript } from '../../model/transcript.js';
import { type Repaired, wantsRepair } from '../../rules/repair.js';
import { type RatedFault, refuseUnreadCalls, runRules } from '../../rules/validate.js';
import { overheadOf } from '../../tokens/overhead.js';
import { BudgetError } from '../../util/errors.js';
import { foldRepeats } from '../collapse/collapse.js';
import { repair } from '../repair.js';
import { markCache } from './cache-marks.js';
import { Cutter, fieldOf } from './cut.js';
import { digestWriter } from './digest/index.js';
import { lostSources } from './lost-sources.js';
import { withoutNewPairs } from './new-pairs.js';
import { Offload, removedBy } from './offload.js';
import { budgetOf, isStable, type PackOptions, repeatsEarlierRequests } from './options.js';
import { type Plan, Planner } from './planner.js';
import { pointerIn, pointerTo, type RecapWriter, recapsIn, withPointer } from './recap.js';
import { withStrandedCleared } from './rewrites.js';
import { type Decision, decisionsOf, UnitCosts, UnitSelector } from './select.js';

export interface Packed extends Repaired {
  tokens: number;
  budget: number;
  /** What the client of a session sends beyond `tokens`, as far as its log tells. */
  overhead: number;
  warnings: string[];
  /** In a training row, how many values in the kept calls have lost their only source. */
  lostSources: number;
  /** With `offload`, the files that the output names and all that was removed, by path. The caller stores them. */
  offloaded: ReadonlyMap<string, string>;
  /** Signed reasoning stays after a stable cut, on trust that the earlier requests were cut alike. */
  keepsReasoning: boolean;
  /** Says why each unit was kept or dropped. It is lazy because it counts every unit, which packing alone does not. */
  explain(): Decision[];
}

/** A plan, what it gives once it is carried out and repaired, and what that counts. */
interface Attempt {
  plan: Plan;
  outcome: Repaired;
  tokens: number;
}

export function pack(input: Revision, options: Context<PackOptions>): Packed {
  const packer = new Packer(input, options);
  return packer.pack(options.digest ? packer.digestWriter() : undefined);
}

/** A message of the user's that is cut keeps at least half of this many tokens. */
const SHORTEST_PASTE = 400;
/** The tokens of a pointer beyond those of its folder: its words, a file's name, and the framing of a message. */
const POINTER_TOKENS = 70;

/** A repaired conversation, which can be packed with one kind of recap and then with another. */
export class Packer {
  readonly budget: number;
  private readonly overhead: number;
  private readonly start: Repaired;
  private readonly counter: TokenCounter;
  private readonly offload: Offload | undefined;
  /** The conversation after the steps that come before any eviction. */
  private shrunk?: Revision;

  constructor(
    private readonly input: Revision,
    private readonly options: Context<PackOptions>,
  ) {
    refuseReadOnly(input.transcript);
    const given = budgetOf(options, input.transcript);
    this.start =
      options.repair === false ? { revision: input, faults: runRules(input, options) } : repair(input, options);
    this.counter = options.counterFor(this.start.revision.transcript);
    this.overhead = overheadOf(this.start.revision.transcript, this.counter);
    this.budget = Math.max(0, given - (options.reserve === 'auto' ? this.overhead : 0));
    this.offload = options.offload === undefined ? undefined : new Offload(options.offload);
  }

  digestWriter(): RecapWriter {
    return digestWriter(this.budget, this.options.policyFor(this.input.transcript.format), this.options.memo);
  }

  pack(writer: RecapWriter | undefined): Packed {
    const { start, budget, counter } = this;
    const { transcript } = start.revision;
    const whole = counter.render(transcript) ? counter.total(transcript) : countUpTo(budget, transcript, counter);
    if (whole <= budget) return this.finish(start, whole, () => decisionsOf(this.selectorFor(start.revision, false)));
    refuseUnreadCalls(start.faults);
    this.shrunk ??= this.limited(this.folded(start.revision));
    return this.evict(this.shrunk, writer, isStable(this.options));
  }

  private evict(revision: Revision, given: RecapWriter | undefined, stable: boolean): Packed {
    const { budget } = this;
    const writer = this.writerFor(revision, given);
    const recaps = writer ? recapsIn(revision.transcript, writer) : [];
    const selector = this.selectorFor(revision.apply(recaps.map(drop), writer?.reason ?? ''), stable);
    if (stable && !this.hasRoomForWindow(selector)) return this.evict(revision, given, false);
    const planner = new Planner(selector, stable, writer, recaps);

    // A plan is judged by counting what it gives, since a repair may add to it. Each miss takes its excess off the room.
    for (let room = budget + (stable ? 0 : overestimateOf(revision.transcript, this.counter)); ; ) {
      const plan = planner.plan(room);
      const attempt = this.attempt(plan, selector);
      const excess = attempt.tokens + plan.unused - budget;
      if (excess <= 0) return this.accept(attempt, selector);
      // A stable window depends on the budget, so only a plain plan can name the smallest that would do.
      if (plan.minimal && stable) return this.evict(revision, given, false);
      if (plan.minimal) {
        const best = this.smallest(attempt, selector);
        if (best.tokens <= budget) return this.accept(best, selector);
        return this.evict(this.withPasteCut(revision, best, selector), given, false);
      }
      room = Math.min(room, plan.tokens) - excess;
    }
  }

  /** Whether what must stay fits whole. If it does not, a window has nothing to hold still, and a plain plan is made. */
  private hasRoomForWindow(selector: UnitSelector): boolean {
    const { tokens } = selector.choose(() => 0).selection;
    if (tokens > this.budget) return false;
    if (!selector.pinsNothing()) return true;
    // With nothing pinned, the strategy's first choice must stay, which a window may already have passed over.
    const plan = new Planner(selector, false, undefined, []).plan(tokens);
    return this.attempt(plan, selector).tokens <= this.budget;
  }

  /** Returns the writer of the recap, if one is needed. It also says where removed texts are, now or since before. */
  private writerFor(revision: Revision, writer: RecapWriter | undefined): RecapWriter | undefined {
    const { offload, budget, counter } = this;
    const folded = offload ? this.editsSinceStart(revision).filter(losesContent).flatMap(removedBy) : [];
    const isEnough = revision !== this.start.revision && countUpTo(budget, revision.transcript, counter) <= budget;
    if (isEnough && folded.length === 0) return undefined;
    if (offload) {
      const longest = POINTER_TOKENS + counter.text(this.options.offload ?? '');
      return withPointer(writer, (evicted) => pointerTo(offload.index(evicted, folded)), longest);
    }
    const earlier = writer && recapsIn(revision.transcript, writer).map(pointerIn).findLast(Boolean);
    return earlier ? withPointer(writer, () => earlier, 0) : writer;
  }

  /**
   * The plan that keeps least need not count least: it may take a filler message that costs more than the unit which
   * would spare it. So every plan whose estimate is below the best count so far is tried before the history is refused.
   */
  private smallest(minimal: Attempt, selector: UnitSelector): Attempt {
    const planner = new Planner(selector, false, undefined, []);
    let best = minimal;
    for (let room = best.tokens - 1; room > minimal.plan.tokens; ) {
      const attempt = this.attempt(planner.plan(room), selector);
      if (attempt.tokens < best.tokens) best = attempt;
      room = Math.min(room, attempt.plan.tokens) - 1;
    }
    return best;
  }

  /**
   * Cuts the middle out of the longest message of the user's that must stay, to half of the room that the rest leaves.
   * That is done only for a caller who has asked for cuts. Otherwise, or if it is not enough, the history is refused.
   */
  private withPasteCut(revision: Revision, { plan, tokens }: Attempt, { costs }: UnitSelector): Revision {
    const { budget, options } = this;
    const texts = [...plan.selection.reasons.keys()].flatMap(({ kind, parts }) =>
      kind === 'user' ? parts.filter((part) => part.kind === 'text' && fieldOf(part)) : [],
    );
    const [paste] = texts.sort((a, b) => costs.part(b) - costs.part(a));
    const mayCut = revision === this.shrunk && (options.maxResult !== undefined || options.offload !== undefined);
    const spare = mayCut && paste ? Math.max(0, costs.part(paste) - SHORTEST_PASTE) : 0;
    // The plan was made without the earlier recaps, so its parts are not those of this revision.
    const isPaste = (part: Part): part is Text => part.kind === 'text' && part.raw === paste?.raw;
    const target = revision.transcript.messages.flatMap(({ parts }) => parts).findLast(isPaste);
    if (target && tokens - spare <= budget) {
      const room = budget - (tokens - costs.part(target));
      return revision.apply(costs.cutter.limitText(target, Math.floor(room / 2)), 'message-too-long');
    }
    const least = Math.min(tokens - spare, this.counter.total(this.start.revision.transcript));
    throw new BudgetError(budget, least, options.reserve === 'auto' ? this.overhead : options.reserve);
  }

  private attempt(plan: Plan, selector: UnitSelector): Attempt {
    const outcome = this.carryOut(plan, selector.revision);
    const { transcript } = outcome.revision;
    // A session's model is that of its last reply, which may have been dropped.
    const isSameModel = transcript.model === this.start.revision.transcript.model;
    const counter = isSameModel ? this.counter : this.options.counterFor(transcript);
    return { plan, outcome, tokens: counter.total(transcript) };
  }

  private accept({ plan, outcome, tokens }: Attempt, selector: UnitSelector): Packed {
    const packed = this.finish(outcome, tokens, () => decisionsOf(selector, plan.selection));
    const keepsReasoning = (plan.soundReasoning?.size ?? 0) > 0;
    if (!this.offload) return keepsReasoning ? { ...packed, keepsReasoning } : packed;
    const edits = this.editsSinceStart(outcome.revision);
    const { files, isListed } = this.offload.filesFor(edits);
    const isSilent = !isListed && edits.some(({ op, reason }) => op === 'drop' && reason === 'over-budget');
    return {
      ...packed,
      offloaded: files,
      keepsReasoning,
      warnings: isSilent
        ? [...packed.warnings, 'there was no room to say where the removed texts are']
        : packed.warnings,
    };
  }

  private editsSinceStart({ steps }: Revision): Edit[] {
    const own = steps.slice(this.start.revision.steps.length);
    return own.flatMap(({ edits, reason }) => edits.map((edit) => ({ reason, ...edit })));
  }

  private selectorFor(revision: Revision, stable: boolean): UnitSelector {
    const { options } = this;
    const costs = new UnitCosts(this.counter, revision.transcript, this.offload);
    const isFollowed = stable && repeatsEarlierRequests(options, revision.transcript);
    return new UnitSelector(revision, costs, options.modelFor(this.input.transcript), this.budget, options, isFollowed);
  }

  private limited(revision: Revision): Revision {
    const { maxResult } = this.options;
    if (maxResult === undefined) return revision;
    const edits = new Cutter(this.counter, this.offload).limit(revision.transcript, maxResult);
    const policy = this.options.policyFor(revision.transcript.format);
    return revision.apply(withStrandedCleared(edits, revision, policy, this.offload), 'result-too-long');
  }

  private folded(revision: Revision): Revision {
    const { options } = this;
    if (!(options.collapse ?? (options.superseded || options.dropCalls))) return revision;
    const keep = isStable(options) || options.strategy === 'first-fit' ? 'earliest' : 'latest';
    return foldRepeats(revision, { ...options, keep }, this.counter);
  }

  private carryOut({ edits, refoldable, soundReasoning }: Plan, revision: Revision): Repaired {
    const { options, start } = this;
    // Fix everything that packing broke, warnings included, and leave what the first repair left.
    const kindOf = ({ check, severity }: RatedFault): string => `${check.rule.name} ${severity}`;
    const left = new Set(start.faults.map(kindOf));
    const wanted = (fault: RatedFault): boolean =>
      left.has(kindOf(fault)) ? options.repair !== false && wantsRepair(fault, options) : fault.fix !== undefined;
    return repair(
      refolded(withoutNewPairs(revision.apply(edits, 'over-budget'), revision, options), refoldable, options),
      soundReasoning === options.soundReasoning ? options : { ...options, soundReasoning },
      wanted,
    );
  }

  /** Warns if the system message was dropped. Naming one pin gives up the default ones, which is easily overlooked. */
  private unpinnedSystem({ revision }: Repaired): string[] {
    const pins = this.options.pin ?? [];
    const hasSystem = ({ messages }: Transcript): boolean => messages.some(({ role }) => role === 'system');
    if (pins.length === 0 || pins.includes('none') || pins.includes('system')) return [];
    if (hasSystem(revision.transcript) || !hasSystem(this.start.revision.transcript)) return [];
    return ['the system message was dropped, because --pin replaces the default pins: add system to keep it'];
  }

  private finish(outcome: Repaired, tokens: number, explain: () => Decision[]): Packed {
    const marked = this.options.cacheMarks ? markCache(outcome, this.options) : undefined;
    const { revision, faults } = marked ?? outcome;
    const shrunk = outcome !== this.start;
    const whole = this.start.revision.transcript;
    const { overhead } = this;
    // A second run must find the same overhead, which it could not work out from what is left.
    const size = { tokens, overhead, always: this.options.reserve === 'auto' };
    return {
      revision: shrunk ? revision.recounted(size) : revision,
      faults,
      warnings: [...(marked?.warnings ?? []), ...this.unpinnedSystem(outcome)],
      tokens,
      overhead,
      budget: this.budget,
      offloaded: new Map(),
      keepsReasoning: false,
      lostSources: shrunk && whole.purpose === 'training' ? lostSources(whole, outcome.revision.transcript) : 0,
      explain,
    };
  }
}

/** Returns the count, or some number over the limit. It counts the newest messages first, as packing needs those next. */
function countUpTo(limit: number, transcript: Transcript, counter: TokenCounter): number {
  let tokens = counter.total({ ...transcript, messages: [] });
  for (const message of transcript.messages.toReversed()) {
    if (tokens > limit) break;
    tokens += counter.message(message);
  }
  return tokens;
}

/** Plans add up parts, and a chat template may leave some out, as many do with the reasoning of earlier turns. */
function overestimateOf(transcript: Transcript, counter: TokenCounter): number {
  if (!counter.render(transcript)) return 0;
  return Math.max(0, countUpTo(Number.POSITIVE_INFINITY, transcript, counter) - counter.total(transcript));
}

/** A note for a repeated result loses nothing, and a cut says itself where the rest is. */
const losesContent = ({ op, reason }: Edit): boolean => op === 'drop' || reason === 'superseded-result';

/** Notes whose result was evicted have each been given its content. All but the first now point at the first. */
function refolded(revision: Revision, heirs: readonly Result[], options: Context<PackOptions>): Revision {
  if (heirs.length < 2) return revision;
  const ids = new Set(heirs.map(({ id }) => id));
  const among = (call: Call): boolean => ids.has(call.id);
  return foldRepeats(revision, { ...options, superseded: false, dropCalls: false, keep: 'earliest', among });
}
