// What each way of packing leaves of the identifiers that the next call uses, and of the prompt cache.
// It reports the half of the data that nothing was tuned on; run this file with --tuning for the other half.
import { BudgetError, pack, stats } from '../dist/index.js';
import { goal, median } from './measure.mjs';
import { tokensOf, toLangChain, trim } from './replay/peer.mjs';
import { replay } from './replay/score.mjs';
import { trajectories } from './replay/trajectories.mjs';

const held = !process.argv.includes('--tuning');
const { support, coding } = trajectories();
const half = (all) => all.filter((trajectory) => trajectory.held === held);

function ours(options) {
  return (messages) => {
    const memo = new Map();
    return (length, budget) => {
      try {
        return pack(messages.slice(0, length), { ...options, budget, memo, from: 'openai-chat' }).output;
      } catch (error) {
        if (!(error instanceof BudgetError)) throw error;
      }
    };
  };
}

function theirs(options) {
  return (messages) => {
    const instances = messages.map(toLangChain);
    const counts = instances.map(tokensOf);
    return async (length, budget) =>
      (await trim(instances.slice(0, length), budget, ({ id }) => counts[id], options)).map((place) => messages[place]);
  };
}

const MODES = {
  trimMessages: theirs(),
  'trimMessages, startOn human': theirs({ startOn: 'human' }),
  recency: ours({}),
  'first-fit': ours({ strategy: 'first-fit' }),
  importance: ours({ strategy: 'importance' }),
  '--collapse': ours({ collapse: true }),
  '--clear-results': ours({ clearResults: true }),
  '--digest': ours({ digest: true }),
  '--clear-results --digest': ours({ clearResults: true, digest: true }),
  '--stable': ours({ stable: true }),
  '--stable --digest': ours({ stable: true, digest: true }),
};

async function table(title, some, budgetOf) {
  const scores = {};
  for (const [mode, packer] of Object.entries(MODES)) scores[mode] = await replay(half(some), budgetOf, packer);
  console.log(`\n${title}: ${scores.recency.steps} steps, ${scores.recency.needed} identifiers needed`);
  const row = (name, cells) => console.log(name.padEnd(28) + cells.map((cell) => String(cell).padStart(9)).join(''));
  row('', ['recall', 'cached', 'filled', 'broken', 'refused']);
  for (const [mode, { recall, cached, filled, broken, refused }] of Object.entries(scores))
    row(mode, [...[recall, cached, filled].map((share) => `${share.toFixed(1)}%`), broken, refused]);
  return scores;
}

/** The median, over several rounds, of the time of `--digest` on whole histories against that of `stats`. */
function digestTime(some, budgetOf) {
  const histories = half(some)
    .map(({ messages }) => ({ messages, budget: budgetOf(messages) }))
    .filter(({ messages, budget }) => stats(messages).tokens > budget);
  const time = (work) => {
    const start = performance.now();
    for (const history of histories) work(history);
    return performance.now() - start;
  };
  const digest = ({ messages, budget }) => pack(messages, { budget, digest: true, pin: 'system' });
  return median(Array.from({ length: 21 }, () => time(digest) / time(({ messages }) => stats(messages))));
}

const aQuarter = ({ system, rest }) => system + Math.floor(rest / 4);
const quarter = await table('tau-bench, the system prompt and a quarter of the rest', support, aQuarter);
const small = await table('Coding sessions at 8k', coding, () => 8000);
const large = await table('Coding sessions at 32k', coding, () => 32000);

console.log();
const unit = '%';
goal('--digest recall on tau-bench', quarter['--digest'].recall, { atLeast: 85, unit });
goal('--digest recall on coding sessions at 8k', small['--digest'].recall, { atLeast: 90, unit });
goal('--digest misses against those of recency', small['--digest'].missed / small.recency.missed, { atMost: 0.5 });
for (const mode of ['--stable', '--stable --digest']) {
  goal(`${mode} cached at 32k`, large[mode].cached, { atLeast: 90, unit });
  goal(`${mode} filled at 32k`, large[mode].filled, { atLeast: 75, unit });
}
const quarterOf = (messages) => {
  const system = stats(messages.slice(0, 1)).tokens;
  return aQuarter({ system, rest: Math.max(1000, stats(messages).tokens - system) });
};
goal('--digest time against stats, tau-bench', digestTime(support, quarterOf), { atMost: 3 });
for (const budget of [8000, 32000])
  goal(
    `--digest time against stats, coding sessions at ${budget / 1000}k`,
    digestTime(coding, () => budget),
    { atMost: 3 },
  );
