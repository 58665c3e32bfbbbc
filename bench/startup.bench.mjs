// A whole small run, beside a Node that does nothing. The two take turns, so that a busy moment falls on both.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { figure, report, times } from './figures/report.mjs';
import { inTurns, shared } from './measure.mjs';

const RUNS = 41;
const bin = fileURLToPath(new URL('../bin/convopack.js', import.meta.url));
const log = shared('examples/weather.jsonl');
const COMMANDS = [
  ['validate'],
  ['pack', '--budget', '150'],
  ['pack', '--budget', '60', '--tokenizer', 'approx', '--pin', 'system'],
];

const timing = (args) => () => {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, { env: {} });
  if (status !== 0) throw new Error(`${args.join(' ')} failed: ${stderr}`);
  return performance.now() - start;
};
const [bare, ...runs] = await inTurns(RUNS, [['-e', '0'], ...COMMANDS.map((args) => [bin, ...args, log])].map(timing));

await report({
  title: 'Start-up',
  blocks: [
    `These are whole runs on a history of 13 messages, in an empty environment. Each is the median of ${RUNS}, taken in
    turns with \`node -e 0\`, which took ${figure(bare, 'ms')}.`,
    COMMANDS.map((args, index) => ({
      Command: `\`${args.join(' ')}\``,
      Time: figure(runs[index], 'ms'),
      'Against `node -e 0`': times(runs[index] / bare),
    })),
  ],
});
