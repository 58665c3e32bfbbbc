/** Removes a round of calls if each is a read, and a round that stays made the same read with the same result. */
import { drop, type Edit, isPart } from '../../model/edits.js';
import type { Exchange } from '../../model/pairing.js';
import type { Call, Part } from '../../model/transcript.js';
import { dropAllBut, type Unit, unitsOf } from '../../model/units.js';
import { type Answered, isAnswered } from '../../policy/references.js';
import type { FoldOptions, Repeats } from './repeats.js';

/** Maps each result of one call to the copy that stays, and to the number of writes that it has been checked against. */
type Copies = Map<string, { exchange: Answered; writesPassed: number }>;

export function dropRounds(repeats: Repeats, keep: FoldOptions['keep']): Edit[] {
  const copiesOf = new Map<Exchange, Copies>();
  for (const group of repeats.groups) {
    const copies: Copies = new Map();
    for (const exchange of group)
      if (repeats.isReadOnly(exchange) && repeats.takesPart(exchange)) copiesOf.set(exchange, copies);
  }
  if (copiesOf.size === 0) return [];

  const units = unitsOf(repeats.revision);
  const needed = new Set(units.flatMap(({ needs }) => needs));
  const writes: Call[] = [];
  const standsFor = new Map<Part, Call | undefined>();
  const kept: Unit[] = [];

  const twinOf = (exchange: Exchange): Answered | undefined => {
    const content = isAnswered(exchange) && repeats.notesOn(exchange).length === 0 && repeats.returned(exchange);
    const copy = typeof content === 'string' ? copiesOf.get(exchange)?.get(content) : undefined;
    if (!copy) return undefined;
    for (; copy.writesPassed < writes.length; copy.writesPassed++)
      if (repeats.policy.touches(writes[copy.writesPassed] as Call, exchange.call)) return undefined;
    return copy.exchange;
  };

  for (const unit of keep === 'earliest' ? units : units.toReversed()) {
    const exchanges = unit.turn?.exchanges ?? [];
    const mayGo = !needed.has(unit) && unit !== units.at(-1) && !unit.parts.some((part) => part.essential);
    const twins = mayGo ? exchanges.map(twinOf) : [];
    if (twins.length > 0 && twins.every((twin) => twin !== undefined)) {
      for (const [at, { call }] of exchanges.entries()) standsFor.set(call, twins[at]?.call);
      continue;
    }
    kept.push(unit);
    // A write in the round that stays may have run on either side of its reads, so it counts as lying between.
    for (const exchange of exchanges.filter(isAnswered)) {
      const copies = copiesOf.get(exchange);
      const content = copies && repeats.returned(exchange);
      if (content !== undefined) copies?.set(content, { exchange, writesPassed: writes.length });
    }
    for (const exchange of exchanges) if (!repeats.isReadOnly(exchange)) writes.push(exchange.call);
  }

  // A message with calls goes part by part, so that the report can say what stands for each call.
  return dropAllBut(kept, repeats.revision.transcript).flatMap((edit) => {
    const parts = edit.target && (isPart(edit.target) ? [edit.target] : edit.target.parts);
    if (!parts?.some((part) => standsFor.has(part))) return edit;
    return parts.map((part) => ({ ...drop(part), standsFor: standsFor.get(part) }));
  });
}
