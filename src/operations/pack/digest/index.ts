/** A digest is a recap that is made with no model: notes of what was said and done, in order of time. */

import { textOf } from '../../../json/text.js';
import { isContainer } from '../../../json/value.js';
import type { TokenCounter } from '../../../model/counter.js';
import { isBlank, isNote, resultText } from '../../../model/notes.js';
import { type Exchange, resultsOf } from '../../../model/pairing.js';
import type { CompiledPolicy } from '../../../model/policy.js';
import type { Part, Text } from '../../../model/transcript.js';
import type { Unit } from '../../../model/units.js';
import { getOrCreate } from '../../../util/collections.js';
import { DIGEST, type Evicted, type RecapWriter } from '../recap.js';
import { callEntry, observationEntry } from './calls.js';
import { choose, type MeasuredEntry, measure, type Placed, type Terms } from './choose.js';
import { assistantEntry, contextEntry, type Entry, userEntry, WEIGHT } from './entries.js';
import type { Piece } from './excerpt.js';
import { type Block, blocksOf, entryOf, indented, layOut, RESUMED } from './layout.js';
import { Lexicon } from './terms.js';

/** At most this many tokens are chosen beyond the room. */
const MOST_SURPLUS = 80;
/** A memory starts afresh when it has this many terms, so that a server can keep one for good. */
const MAX_TERMS = 500_000;
/** A smaller digest cannot spare the tokens to mark where the user's next message came. */
const SMALL_DIGEST = 250;
/** A client's longer text is usually its standing instructions or a list of its abilities, and not something that happened. */
const SHORT_CONTEXT = 2000;
/** How many units are read: of the first, of the latest, and of the user's latest messages before those. */
const REACH = { first: 100, latest: 3000, userMessages: 2000 };
const PROBE = DIGEST.repeat(8);

/** What has been worked out about the messages of a history, which a later digest of it need not work out again. */
class Memory {
  readonly lexicon = new Lexicon();
  private readonly known = new WeakMap<object, { inputs: readonly unknown[]; value: unknown }[]>();

  constructor(readonly scale: number) {}

  /** Remembers a value for as long as a part's message lives. `inputs` are all that the value depends on. */
  recall<T>({ raw, message }: Part, inputs: readonly unknown[], make: () => T): T {
    return this.recallFor(isContainer(raw) ? raw : message.raw, inputs, make);
  }

  /** Remembers the last few values that were made for an object. */
  recallFor<T>(owner: object, inputs: readonly unknown[], make: () => T): T {
    const values = getOrCreate(this.known, owner, () => []);
    const isSame = (others: readonly unknown[]): boolean =>
      others.length === inputs.length && others.every((input, place) => input === inputs[place]);
    let found = values.find((each) => isSame(each.inputs));
    if (!found) {
      found = { inputs, value: make() };
      values.unshift(found);
      values.splice(4);
    }
    return found.value as T;
  }
}

/** A caller that packs one growing history again and again passes the same memo of token counts. */
const memories = new WeakMap<object, Memory>();

export function digestWriter(budget: number, policy: CompiledPolicy, memo: object = {}): RecapWriter {
  const write: RecapWriter['write'] = (evicted, tokens, counter) => {
    // The costs of pieces hold only while the same text counts the same, which a change of model may end.
    const scale = counter.text(PROBE);
    let memory = memories.get(memo);
    if (memory?.scale !== scale || memory.lexicon.size > MAX_TERMS) memory = new Memory(scale);
    memories.set(memo, memory);
    return new Digest(evicted, counter, policy, memory).write(tokens);
  };
  return { reason: 'digest', allowance: Math.floor(budget / 2), returnsUnusedBudget: true, expects, write };
}

/** A digest keeps most of what was said, about half of structured data, and a line or two of any other call. */
function expects(part: Part, tokens: number): number {
  if (part.kind === 'text') return part.message.role === 'system' ? 0 : Math.min(tokens * 0.8, 2000);
  if (part.kind === 'call') return Math.min(tokens * 0.6, 40);
  if (part.kind !== 'result') return 0;
  return /^[{[]/.test(resultText(part)) ? Math.min(tokens / 2, 1000) : Math.min(tokens / 10, 20);
}

class Digest {
  private readonly entries: MeasuredEntry[] = [];
  /** The first entry that came after a message of the user's which stays below the digest. */
  private resumesAt = Number.POSITIVE_INFINITY;

  constructor(
    private readonly evicted: Evicted,
    private readonly counter: TokenCounter,
    private readonly policy: CompiledPolicy,
    private readonly memory: Memory,
  ) {
    const { earlier, units, nextQuestion } = evicted;
    // What an earlier digest placed after the user's next message takes its place once that message is passed.
    let waiting = earlier.flatMap((recap) => this.addEarlier(recap));
    const resume = (): void => {
      this.entries.push(...waiting);
      waiting = [];
    };
    const passQuestion = (): void => {
      this.resumesAt = Math.min(this.resumesAt, this.entries.length);
      resume();
    };
    for (const unit of withinReach(units)) {
      if (nextQuestion && unit.index > nextQuestion.index) passQuestion();
      this.addUnit(unit);
      if (unit.kind === 'user') resume();
    }
    if (nextQuestion) passQuestion();
    resume();
  }

  write(tokens: number): string | undefined {
    const { lexicon } = this.memory;
    const inView = this.evicted.kept.map((part) => ({
      isSpoken: part.kind !== 'result' && part.message.role !== 'system',
      terms: this.memory.recall(part, [sourceOf(part)], () => lexicon.termsOf(visibleText(part))),
    }));
    const { remnants } = this.evicted;
    if (tokens < SMALL_DIGEST) this.resumesAt = Number.POSITIVE_INFINITY;
    // Between two stable cuts, every request has the same digest.
    const inputs = [tokens, this.resumesAt, ...remnants, ...this.entries, ...inView.map(({ terms }) => terms)];
    return this.memory.recallFor(this.entries[0] ?? this, inputs, () => this.compose(tokens, this.termsOf(inView)));
  }

  private compose(tokens: number, terms: Terms): string | undefined {
    const frame = this.counter.text(this.resumesAt < this.entries.length ? `${DIGEST}\n${RESUMED}` : DIGEST);
    // The pieces count a little more apart than they do together, so a few too many are chosen, and the last taken back.
    const picks = choose(this.entries, terms, tokens - frame + Math.min(MOST_SURPLUS, tokens / 16));
    while (picks.length > 0) {
      const text = this.textOf(picks);
      const excess = this.counter.text(text) - tokens;
      if (excess <= 0) return text;
      for (let freed = 0; picks.length > 0 && (freed < excess || picks.at(-1)?.candidate.weight === 0); )
        freed += picks.pop()?.candidate.tokens ?? 0;
    }
    return undefined;
  }

  private textOf(picks: readonly Placed[]): string {
    const chosen = this.entries.map((): Piece[] | undefined => undefined);
    for (const { candidate, entry } of picks.toSorted((a, b) => a.candidate.place - b.candidate.place)) {
      chosen[entry] ??= [];
      chosen[entry].push(candidate.piece);
    }
    const blocks: Block[] = [];
    let isResumed = false;
    this.entries.forEach((measured, place) => {
      const pieces = chosen[place];
      if (!pieces) return;
      if (place >= this.resumesAt && !isResumed) {
        blocks.push({ kind: 'note', text: RESUMED });
        isResumed = true;
      }
      const { entry } = measured;
      const text = this.memory.recallFor(measured, pieces, () => indented(entry.kind, entry.render(new Set(pieces))));
      const last = blocks.at(-1);
      if (entry.kind === 'fenced' && last?.text === text) last.times = (last.times ?? 1) + 1;
      else blocks.push({ kind: entry.kind, text });
    });
    return layOut(blocks);
  }

  /** Adds the entries of an earlier recap, and returns those that came after the user's next message. */
  private addEarlier(recap: Text): MeasuredEntry[] {
    const blocks = blocksOf(recap.text);
    const resumed = blocks.findIndex(({ kind, text }) => kind === 'note' && text === RESUMED);
    const measureAll = (some: Block[]): MeasuredEntry[] =>
      some.flatMap((block) => (block.kind === 'note' ? [] : this.measure(entryOf(block))));
    this.entries.push(...measureAll(resumed === -1 ? blocks : blocks.slice(0, resumed)));
    return resumed === -1 ? [] : measureAll(blocks.slice(resumed));
  }

  private addUnit({ kind, parts, turn }: Unit): void {
    for (const part of parts) {
      if (
        part.kind !== 'text' ||
        !this.evicted.isEvicted(part) ||
        isBlank(part.text) ||
        isBareNote(part.text) ||
        /^<[^<>]{1,40}>$/.test(part.text)
      )
        continue;
      const { text, message } = part;
      const isOpening = message.index === 0;
      this.add(part, [text, kind, isOpening], () => {
        if (message.role === 'assistant') return assistantEntry(text, kind === 'assistant');
        if (kind === 'user' && !isNote(text)) return userEntry(text);
        // In a protocol of plain text, a turn's unit also holds the output of its call.
        if (turn) return observationEntry(text);
        // What the user adds to an answer comes beside the results. A client's own additions open with a tag.
        if (message.parts[0]?.kind === 'result' && !/^\s*[<[]/.test(text))
          return contextEntry('context', text, WEIGHT.userWords);
        // A client that has compacted a session opens it with its own summary, which holds the task.
        return isOpening && kind === 'other' && !isNote(text)
          ? contextEntry('summary', text, WEIGHT.conclusion)
          : contextEntry(
              'context',
              text,
              isNote(text) || text.length <= SHORT_CONTEXT ? WEIGHT.context : WEIGHT.output,
            );
      });
    }
    for (const exchange of turn?.exchanges ?? []) this.addExchange(exchange);
  }

  private addExchange(exchange: Exchange): void {
    const { call } = exchange;
    const { isEvicted } = this.evicted;
    const results = resultsOf(exchange).filter(isEvicted);
    const facts = { isCallKept: !isEvicted(call), isReadOnly: this.policy.ruleFor(call.name).readOnly };
    if (facts.isCallKept && results.length === 0) return;
    const inputs = [call.name, call.input, facts.isCallKept, facts.isReadOnly, ...results.map(resultText)];
    this.add(call, inputs, () => callEntry(call, results, facts));
  }

  private add(part: Part, inputs: readonly unknown[], make: () => Entry): void {
    this.entries.push(this.memory.recall(part, inputs, () => this.measure(make())));
  }

  private measure(entry: Entry): MeasuredEntry {
    return measure(entry, { counter: this.counter, lexicon: this.memory.lexicon });
  }

  private termsOf(inView: readonly { isSpoken: boolean; terms: readonly number[] }[]): Terms {
    const { lexicon } = this.memory;
    const remnants = this.evicted.remnants.flatMap((text) => lexicon.termsOf(text));
    const known = new Uint8Array(lexicon.size);
    const lastUse = new Int32Array(lexicon.size);
    for (const term of remnants) known[term] = 1;
    this.entries.forEach(({ spoken }, place) => {
      for (const term of spoken) lastUse[term] = place + 1;
    });
    for (const { isSpoken, terms } of inView) {
      for (const term of terms) {
        // A plain word in a file or a system prompt does not tell the reader what was said with it.
        if (isSpoken || lexicon.identifiers[term]) known[term] = 1;
        if (isSpoken) lastUse[term] = this.entries.length + 1;
      }
    }
    return { known, lastUse };
  }
}

/** An entry takes kilobytes, and a digest has room for few of them, so the middle of a very long history is passed over. */
function withinReach(units: readonly Unit[]): readonly Unit[] {
  const { first, latest, userMessages } = REACH;
  if (units.length <= first + latest + userMessages) return units;
  const asked = units.slice(first, -latest).filter(({ kind }) => kind === 'user');
  return [...units.slice(0, first), ...asked.slice(-userMessages), ...units.slice(-latest)];
}

const isBareNote = (text: string): boolean => isNote(text) && !text.includes('\n');

const sourceOf = (part: Part): unknown => (part.kind === 'call' ? part.input : visibleText(part));

function visibleText(part: Part): string {
  if (part.kind === 'call') return textOf(part.input).replace(/\\[nt]/g, ' ');
  return part.kind === 'text' ? part.text : part.kind === 'result' ? resultText(part) : '';
}
