// The error of the estimates for open models, with weights that were fitted without the texts that they are tried on.
import { createHash } from 'node:crypto';
import { countedSamples, dot, fitOn } from '../scripts/tokenizers/weights.mjs';
import { percent, report } from './figures/report.mjs';
import { median } from './measure.mjs';

const isHeldOut = ({ source }) => createHash('sha256').update(source.split('/').at(-1)).digest()[0] % 4 === 0;
const signed = (error) => (error < 0 ? '' : '+') + percent(error);

function rowOf([model, samples]) {
  const weights = fitOn(samples.filter((sample) => !isHeldOut(sample)));
  const errors = {};
  for (const { kind, shares } of samples.filter(isHeldOut)) {
    errors[kind] ??= [];
    errors[kind].push(dot(shares, weights) - 1);
  }
  const cells = Object.entries(errors).map(([kind, all]) => [
    kind.replace(/^./, (first) => first.toUpperCase()),
    `${signed(Math.min(...all))}, ${signed(median(all))}`,
  ]);
  return { Tokenizer: `\`${model}\``, ...Object.fromEntries(cells) };
}

await report({
  title: 'Error of estimates for open models',
  timed: false,
  blocks: [
    `Without its tokenizer's files, an open model's count is estimated with weights that lean high. Here the weights are
    fitted on three quarters of the sample texts, and compared with the real tokenizer on the rest. Each cell has the
    lowest error and then the median.`,
    Array.from(countedSamples(), rowOf),
    `The weights that ship are fitted on all of the texts. Those in other languages are the translated messages of
    the programs on the machine, so expect more error on other writing.`,
  ],
});
