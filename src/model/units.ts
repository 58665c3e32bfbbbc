/** A unit is what can only be kept or dropped whole. Whatever chooses among units cannot part a call from its result. */
import { withItem } from '../util/collections.js';
import { drop, type Edit } from './edits.js';
import { isFromPerson } from './notes.js';
import { type Pairing, resultsOf, type Turn, withPart } from './pairing.js';
import type { Revision } from './revision.js';
import { textCallsIn } from './text-calls.js';
import type { Message, Part, Transcript } from './transcript.js';

/** `user` is what a person wrote, `exchange` an assistant turn with its calls and their results. */
export type UnitKind = 'system' | 'user' | 'exchange' | 'assistant' | 'other';

export class Unit {
  parts: readonly Part[] = NONE;
  /** The units without which it cannot stay, starting with the question that it answers. */
  needs: readonly Unit[] = NONE;

  constructor(
    readonly index: number,
    public kind: UnitKind,
    /** The message in which it begins. */
    readonly first: Message,
    readonly turn: Turn | undefined,
  ) {}

  /** The messages that it has parts in. One message may serve several units. */
  get messages(): Message[] {
    const messages = [this.first];
    for (const { message } of this.parts) if (message !== messages.at(-1)) messages.push(message);
    return messages;
  }
}

const NONE: readonly never[] = [];

export function unitsOf(revision: Revision): Unit[] {
  const { transcript, pairing } = revision;
  const wasSystem = systemFinder(revision);
  const kindOf = (message: Message): UnitKind => {
    if (message.role === 'system' || message.role === 'assistant') return message.role;
    if (!isFromPerson(message)) return 'other';
    return wasSystem(message) ? 'system' : 'user';
  };
  const units: Unit[] = [];
  const turnOf = turnFinder(transcript, pairing);
  const unitOfTurn: Unit[] = [];
  const unitOfCall = new Map<string | undefined, Unit>();
  const unitOfOther = new Map<Part | undefined, Unit>();
  /** Holds the latest question, if there is one. The units that need nothing else share this list. */
  let question: readonly Unit[] = NONE;

  const begin = (kind: UnitKind, message: Message, turn?: Turn): Unit => {
    const unit = new Unit(units.length, kind, message, turn);
    units.push(unit);
    if (kind === 'user') question = [unit];
    else if (kind !== 'system') unit.needs = question;
    return unit;
  };
  const join = (unit: Unit, part: Part): void => {
    const [asked] = question;
    const goesOn = part.message !== (unit.parts.at(-1)?.message ?? unit.first);
    if (goesOn && asked && asked !== unit && unit.kind !== 'system') need(unit, asked);
    unit.parts = withPart(unit.parts, part);
  };

  for (const message of transcript.messages) {
    let rest = message.parts.length === 0 ? begin(kindOf(message), message) : undefined;
    // Whatever else a tool message holds goes with its results.
    const result = message.role === 'tool' ? message.parts.find(turnOf) : undefined;
    for (const part of message.parts) {
      const turn = turnOf(part) ?? (result && !part.refersTo ? turnOf(result) : undefined);
      const referred = part.refersTo === undefined ? undefined : unitOfCall.get(part.refersTo);
      let unit: Unit;
      if (turn) {
        unitOfTurn[turn.index] ??= begin(turn.exchanges.length > 0 ? 'exchange' : 'assistant', message, turn);
        unit = unitOfTurn[turn.index] as Unit;
      } else if (referred && part.kind === 'other') unit = referred;
      else unit = rest ??= unitOfOther.get(part.goesWith) ?? begin(kindOf(message), message);
      join(unit, part);
      if (turn && message.role !== 'assistant') unit.kind = 'exchange';
      if (referred && referred !== unit) need(unit, referred);
      if (part.kind === 'call') unitOfCall.set(part.id, unit);
      else if (part.kind === 'other') unitOfOther.set(part, unit);
    }
  }
  if (transcript.format.turns.anchorsSystem) anchorSystemMessages(units);
  return units;
}

/**
 * Returns a test of whether a message was a system message in the input. Repair makes such a message a user's for a
 * model with no system role, and it is still the instructions then, and no question.
 */
export function systemFinder(revision: Revision): (message: Message) => boolean {
  if (revision.steps.length === 0) return ({ role }) => role === 'system';
  const inputs = new Set<unknown>(
    revision.original.messages.flatMap(({ role, raw }) => (role === 'system' ? raw : [])),
  );
  return (message) => inputs.has(revision.inputOf(message));
}

/**
 * Returns the edits that drop all but the kept units. A message goes whole unless a kept unit has parts in it.
 * It walks the kept units, as they are usually fewer than the dropped ones.
 */
export function dropAllBut(kept: readonly Unit[], { messages }: Transcript): Edit[] {
  const keptParts = new Set<Part>();
  const stays = new Uint8Array(messages.length);
  for (const unit of kept) {
    for (const part of unit.parts) keptParts.add(part);
    for (const { index } of unit.messages) stays[index] = 1;
  }
  const edits: Edit[] = [];
  for (const message of messages) {
    if (!stays[message.index]) edits.push(drop(message));
    else for (const part of message.parts) if (!keptParts.has(part)) edits.push(drop(part));
  }
  return edits;
}

/** Makes `unit` stay only together with `other`. */
export function need(unit: Unit, other: Unit): void {
  if (unit.needs.at(-1) !== other) unit.needs = withItem(unit.needs, other);
}

/** Returns a function that gives the turn to which a part belongs, if any. */
function turnFinder(transcript: Transcript, pairing: Pairing): (part: Part) => Turn | undefined {
  // Nearly every message lies in one turn as a whole, and a list of those takes a sixth of the memory of a map.
  const ofMessage = new Array<Turn | undefined>(transcript.messages.length);
  const ofPart = new Map<Part, Turn>();
  const turnOf = (part: Part): Turn | undefined =>
    part.message.parts.length === 1 ? ofMessage[part.message.index] : ofPart.get(part);
  const note = (parts: readonly Part[], turn: Turn): void => {
    for (const part of parts) {
      if (part.message.parts.length === 1) ofMessage[part.message.index] = turn;
      else ofPart.set(part, turn);
    }
  };
  for (const turn of pairing.turns) {
    note(turn.parts, turn);
    for (const exchange of turn.exchanges) note([exchange.call, ...resultsOf(exchange)], turn);
  }
  // An observation goes with the turn whose text called for it, as a result does.
  for (const { part, observation } of textCallsIn(transcript, pairing)) {
    const turn = turnOf(part);
    if (turn && observation) note(observation.parts, turn);
  }
  return turnOf;
}

/** Ties each system message to its neighbours, for formats in which it is valid only between them. */
function anchorSystemMessages(units: readonly Unit[]): void {
  units.forEach((unit, index) => {
    if (unit.kind !== 'system') return;
    for (const neighbour of [units[index - 1], units[index + 1]]) if (neighbour) need(unit, neighbour);
  });
}
