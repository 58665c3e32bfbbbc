import { resultsOf } from '../../model/pairing.js';
import { DEFAULT_PINS, type Pin } from '../../model/pins.js';
import type { Revision } from '../../model/revision.js';
import type { Message, Result } from '../../model/transcript.js';
import type { Unit } from '../../model/units.js';

const TOOL = 'tool:';

export class Pins {
  private readonly pins: Pin[];
  private readonly held = new Map<Unit, string>();

  constructor(
    given: readonly Pin[] | undefined,
    private readonly units: readonly Unit[],
    revision: Revision,
  ) {
    // A unit that is pinned in its own right is not said to be held for one of its tools.
    this.pins = (given ?? DEFAULT_PINS).toSorted((a, b) => Number(isToolPin(a)) - Number(isToolPin(b)));
    const hold = (unit: Unit | undefined, reason: string): void => {
      if (unit && !this.held.has(unit)) this.held.set(unit, reason);
    };
    for (const unit of units) if (unit.parts.some((part) => part.essential)) hold(unit, 'later turns rely on it');
    for (const pin of this.pins) for (const unit of unitsHeldBy(pin, units, revision)) hold(unit, `pinned: ${pin}`);
  }

  /** Returns the pinned units, each with its reason. If `units` stop early, the history is taken to end with them. */
  among(units: readonly Unit[]): Map<Unit, string> {
    const pinned = new Map<Unit, string>();
    for (const unit of units) {
      const reason = this.held.get(unit);
      if (reason) pinned.set(unit, reason);
    }
    const last = units.at(-1);
    if (!last || last === this.units.at(-1)) return pinned;
    const question = units.findLast(({ kind }) => kind === 'user');
    if (question && this.pins.includes('last-user') && !pinned.has(question)) pinned.set(question, 'fits');
    // The last of these units is kept whatever the pins, as its turn may go on.
    pinned.set(last, 'fits');
    return pinned;
  }

  /** Whether a result is exempt from clearing. A tool's pin does not cover the calls that were made beside it. */
  protects(result: Result, { turn }: Unit, reason: string | undefined): boolean {
    if (!reason?.startsWith(`pinned: ${TOOL}`)) return reason !== undefined;
    const exchange = turn?.exchanges.find((exchange) => resultsOf(exchange).includes(result));
    return this.pins.includes(`${TOOL}${exchange?.call.name}`);
  }
}

const isToolPin = (pin: Pin): boolean => String(pin).startsWith(TOOL);

function unitsHeldBy(pin: Pin, units: readonly Unit[], revision: Revision): (Unit | undefined)[] {
  const within = (wanted: (message: Message) => boolean): Unit[] =>
    units.filter(({ first, parts }) => wanted(first) || parts.some(({ message }) => wanted(message)));
  switch (pin) {
    case 'none':
      return [];
    case 'system':
      return units.filter(({ kind }) => kind === 'system');
    case 'first-user':
      return [units.find(({ kind }) => kind === 'user')];
    case 'last-user':
      return [units.findLast(({ kind }) => kind === 'user')];
    case 'last': {
      const { messages } = revision.transcript;
      const last = messages.findLast(({ injected }) => !injected) ?? messages.at(-1);
      const held = within((message) => message === last);
      // An assistant message may hold a whole tool loop, of which only the last step ends the history.
      return last?.role === 'assistant' ? held.slice(-1) : held;
    }
  }
  if (typeof pin === 'number') {
    const input = revision.original.messages.at(pin)?.raw;
    return within((message) => revision.inputOf(message) === input);
  }
  const tool = pin.slice(TOOL.length);
  return units.filter(({ turn }) => turn?.exchanges.some(({ call }) => call.name === tool));
}
