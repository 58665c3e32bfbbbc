/** What an image costs, by each provider's published rule. */
import type { ImageCosts } from '../model/target.js';
import type { Size } from './image-size.js';

const GEMINI_LEVELS = [
  [/ultra/i, 2240],
  [/medium/i, 560],
  [/low/i, 280],
] as const;

function cells({ width, height }: Size, side: number): number {
  return Math.ceil(width / side) * Math.ceil(height / side);
}

function shrunk({ width, height }: Size, scale: number): Size {
  if (scale >= 1) return { width, height };
  return { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) };
}

/** The patches of the largest copy of the image that keeps within both limits. */
function patches(size: Size, side: number, maxEdge: number, maxPatches: number): number {
  const edge = Math.max(size.width, size.height);
  const at = (length: number) => cells(shrunk(size, length / edge), side);
  let fits = 1;
  for (let tooLong = Math.min(edge, maxEdge) + 1; tooLong - fits > 1; ) {
    const middle = Math.floor((fits + tooLong) / 2);
    if (at(middle) <= maxPatches) fits = middle;
    else tooLong = middle;
  }
  return at(fits);
}

function tiles(size: Size): number {
  const { width, height } = size;
  return cells(shrunk(size, Math.min(2048 / Math.max(width, height), 768 / Math.min(width, height))), 512);
}

export function imageTokens(rule: ImageCosts, size: Size, detail = 'auto'): number {
  switch (rule.kind) {
    case 'tiles':
      return rule.base + (detail === 'low' ? 0 : rule.tile * tiles(size));
    case 'patches': {
      const budget = rule.budgets?.find(([name]) => name === detail)?.[1] ?? rule.budget;
      return Math.ceil(patches(size, rule.side, rule.edge ?? Infinity, budget) * (rule.multiplier ?? 1));
    }
    case 'crops':
      return 258 * cells(size, 768);
    case 'levels':
      return GEMINI_LEVELS.find(([name]) => name.test(detail))?.[1] ?? 1120;
  }
}
