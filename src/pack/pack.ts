import { BudgetError } from '../errors.js';
import { type Repaired, repair, wantsRepair } from '../rules/repair.js';
import { judge, type Verdict } from '../rules/validate.js';
import { modelNamed } from '../targets/models.js';
import { meterFor } from '../tokens/meter-for.js';
import type { Position, Revision } from '../transcript/revision.js';
import type { UnitKind } from '../transcript/units.js';
import { budgetOf, type PackOptions } from './options.js';
import { type Plan, Planner } from './planner.js';
import { Prices } from './prices.js';

export interface Packed extends Repaired {
  tokens: number;
  budget: number;
  /** Why each unit was kept or dropped. It counts every unit, which packing alone does not. */
  explain(): Decision[];
}

export interface Decision extends Position {
  kind: UnitKind;
  tools: readonly string[];
  tokens: number;
  kept: boolean;
  reason: string;
}

export function pack(input: Revision, options: PackOptions): Packed {
  const model = modelNamed(options.model ?? input.transcript.model);
  const budget = budgetOf(options, model);
  const start =
    options.repair === false ? { revision: input, verdicts: judge(input, options) } : repair(input, options);
  const { revision } = start;
  const meter = meterFor(revision.transcript, options);
  const prices = new Prices(meter, revision.transcript);
  const planner = new Planner(revision, prices, model, budget, options);

  const finish = (outcome: Repaired, { selection }: Plan, tokens: number): Packed => ({
    ...outcome,
    tokens,
    budget,
    explain: () =>
      planner.units.map((unit) => {
        const { kind, tools, tokens } = prices.view(unit);
        const reason = selection.reasons.get(unit);
        return {
          ...revision.positionOf(unit.messages[0]),
          kind,
          tools,
          tokens,
          kept: reason !== undefined,
          reason: reason ?? 'over budget',
        };
      }),
  });

  const whole = planner.whole(budget);
  if (whole) return finish(start, whole, whole.tokens);

  // Faults that the input had and that were left are not packing's to mend; any that packing makes are.
  const left = new Set(start.verdicts.map(({ check }) => (options.repair === false ? check : undefined)));
  const wanted = (verdict: Verdict): boolean => wantsRepair(verdict, options) && !left.has(verdict.check);

  // A plan is judged by counting what it gives, since a repair may add to it. Each miss takes its excess off the room.
  for (let room = budget; ; ) {
    const plan = planner.plan(room);
    const outcome = repair(revision.apply(plan.edits, 'over-budget'), options, wanted);
    const tokens = meter.total(outcome.revision.transcript);
    if (tokens <= budget) return finish(outcome, plan, tokens);
    if (plan.minimal) throw new BudgetError(budget, Math.min(tokens, meter.total(revision.transcript)));
    room = Math.min(room, plan.tokens) - (tokens - budget);
  }
}
