// Writes src/tokens/weights.ts. `npm run bench -- estimates` measures the error of such weights.
import { writeFileSync } from 'node:fs';
import { countedSamples, fitOn } from './weights.mjs';

const lines = Array.from(countedSamples(), ([model, rows]) => `  '${model}': [${fitOn(rows).join(', ')}],`);

writeFileSync(
  new URL('../../src/tokens/weights.ts', import.meta.url),
  `// Made by \`npm run fit\`. Do not edit it.
// biome-ignore-all lint/suspicious/noApproximativeNumericConstant: a weight may be near one by chance.
import type { EstimatedTokenizer } from '../model/target.js';

/** For each tokenizer, what a figure of \`makeUpOf\` costs in its tokens. */
export const WEIGHTS: Record<EstimatedTokenizer, readonly number[]> = {
${lines.join('\n')}
};
`,
);
