import type { Message } from '../transcript/model.js';
import type { Unit } from '../transcript/units.js';
import type { Prices } from './prices.js';

/** The units kept so far, each with the reason, and what they cost together. */
export class Selection {
  readonly reasons = new Map<Unit, string>();
  tokens: number;
  private readonly framed = new Set<Message>();

  /** `saving` is what a unit will lose on its way out, such as reasoning that an edit invalidates. */
  constructor(
    private readonly prices: Prices,
    private readonly saving: (unit: Unit) => number = () => 0,
  ) {
    this.tokens = prices.fixed;
  }

  has(unit: Unit): boolean {
    return this.reasons.has(unit);
  }

  /** Keeps a unit together with all that it needs, unless that would pass the limit. */
  take(unit: Unit, reason: string, limit = Number.POSITIVE_INFINITY): boolean {
    if (this.has(unit)) return true;
    const group = new Set([unit]);
    const unframed = new Set<Message>();
    let { tokens } = this;
    for (const member of group) {
      tokens += this.prices.ofParts(member) - this.saving(member);
      for (const message of member.messages) {
        if (this.framed.has(message) || unframed.has(message)) continue;
        unframed.add(message);
        tokens += this.prices.meter.framing(message);
      }
      if (tokens > limit) return false;
      for (const needed of member.needs) if (!this.has(needed)) group.add(needed);
    }
    this.tokens = tokens;
    for (const message of unframed) this.framed.add(message);
    for (const member of group) {
      this.reasons.set(
        member,
        member === unit ? reason : member.kind === 'user' ? 'opens a kept turn' : 'a kept unit needs it',
      );
    }
    return true;
  }
}
