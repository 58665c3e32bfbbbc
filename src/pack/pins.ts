import { ConvopackError } from '../errors.js';
import type { Message } from '../transcript/model.js';
import type { Revision } from '../transcript/revision.js';
import type { Unit } from '../transcript/units.js';

/** A number is the index of a message in the input, from 0, or from the end if it is negative. */
export type Pin = 'system' | 'first-user' | 'last-user' | 'last' | 'none' | `tool:${string}` | number;

/** With these, a request ends as it ended. */
const DEFAULT_PINS: readonly Pin[] = ['system', 'last-user', 'last'];

export function parsePins(pins: readonly (string | number)[] | string = DEFAULT_PINS): Pin[] {
  return (typeof pins === 'string' ? pins.split(',') : pins).map((given) => {
    const pin = String(given).trim();
    if (/^-?\d+$/.test(pin)) return Number(pin);
    if (/^(system|first-user|last-user|last|none|tool:.+)$/.test(pin)) return pin as Pin;
    throw new ConvopackError(
      `unknown pin "${pin}": use system, first-user, last-user, last, tool:NAME, a message index or none`,
    );
  });
}

/** The pinned units, each with the pin that holds it. */
export function pinnedUnits(units: readonly Unit[], pins: readonly Pin[], revision: Revision): Map<Unit, string> {
  const pinned = new Map<Unit, string>();
  for (const unit of units) if (unit.parts.some((part) => part.essential)) pinned.set(unit, 'later turns rely on it');
  for (const pin of pins) {
    for (const unit of unitsHeldBy(pin, units, revision))
      if (unit && !pinned.has(unit)) pinned.set(unit, `pinned: ${pin}`);
  }
  return pinned;
}

function unitsHeldBy(pin: Pin, units: readonly Unit[], revision: Revision): (Unit | undefined)[] {
  const within = (wanted: (message: Message) => boolean): Unit[] => units.filter((unit) => unit.messages.some(wanted));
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
  const tool = pin.slice('tool:'.length);
  return units.filter(({ turn }) => turn?.exchanges.some(({ call }) => call.name === tool));
}
