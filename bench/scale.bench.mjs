// Whole runs of the CLI on a large log, beside plain loops and the last release. BENCH_MB sets the log's size.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { figure, report, times, whole } from './figures/report.mjs';
import { inTurns, scratchFolder, shared, withVersion } from './measure.mjs';
import { BIN, runOnce } from './programs.mjs';
import { writeLog } from './scale/data.mjs';
import { buildRelease } from './scale/release.mjs';

shared('corpus/datasets/openai-chat');
const megabytes = Number(process.env.BENCH_MB ?? 200);
const PEERS = 'bench/scale/peers.mjs';
const folder = scratchFolder();
const release = buildRelease(folder);

function logOf(size) {
  const file = join(folder, `${size}.jsonl`);
  writeLog(file, size * 1e6);
  return file;
}

const [log, large, sample] = [megabytes, 5 * megabytes, 2].map(logOf);
const { tokens, conversations } = JSON.parse(
  runOnce([BIN, 'stats', '--format', 'json', sample], { stdout: 'pipe' }).stdout,
);
const budget = Math.round(tokens / conversations / 4);
const COMMANDS = {
  validate: [],
  stats: ['--tokenizer', 'o200k'],
  // The system prompts alone are more than a quarter of a conversation, so neither side pins them.
  pack: ['--budget', String(budget), '--pin', 'last'],
  repair: [],
  collapse: [],
  convert: ['--to', 'anthropic'],
};
// Some of the real conversations end on an unanswered call, for which convopack exits 1.
const command = (name, { bin = BIN, file = log } = {}) =>
  runOnce([bin, name, ...COMMANDS[name], file], { codes: [0, 1] });
const peer = (mode, file = log) => runOnce([PEERS, mode, file, String(budget)]);

/** A peer that is far too slow for the whole log runs on the sample, and reports its time without its start-up. */
const scaledUp = (mode) =>
  (Number(/work: (\S+)/.exec(peer(mode, sample).stderr)[1]) * statSync(log).size) / statSync(sample).size;

/** Runs a command, the release and the peers in turns. Returns a row for each comparison. */
async function race(name, rounds, peers) {
  const others = { ...peers, [`Release \`${release.commit}\``]: () => command(name, { bin: release.bin }).seconds };
  const [ours, ...theirs] = await inTurns(rounds, [() => command(name).seconds, ...Object.values(others)]);
  return Object.keys(others).map((label, index) => ({
    Command: index === 0 ? `\`${name}\`` : '',
    Time: index === 0 ? figure(ours, 's') : '',
    Peer: label,
    'Its time': figure(theirs[index], 's'),
    'Our time against it': times(ours / theirs[index]),
  }));
}

const races = [
  ...(await race('validate', 5, {
    'A loop that only splits and parses': () => peer('parse').seconds,
    'The same loop on `readline`': () => peer('readline').seconds,
  })),
  ...(await race('stats', 3, {
    [`The first loop, counting every string with ${withVersion('gpt-tokenizer')}`]: () => peer('count').seconds,
  })),
  ...(await race('pack', 3, {
    [`\`trimMessages\` of ${withVersion('@langchain/core')}`]: () => scaledUp('trim'),
  })),
];

const costOf = ({ seconds, megabytes: peak }) => `${figure(seconds, 's')}, ${figure(peak, 'MB')}`;
const sizes = Object.keys(COMMANDS).map((name) => ({
  Command: `\`${[name, ...COMMANDS[name]].join(' ')}\``,
  [`${whole(megabytes)} MB`]: costOf(command(name)),
  [`${whole(5 * megabytes)} MB`]: name === 'validate' || name === 'stats' ? costOf(command(name, { file: large })) : '',
}));

await report({
  title: 'Large files',
  blocks: [
    `The log is ${whole(megabytes)} MB with a conversation on each line, of about ${whole(budget * 4)} tokens each. It is
    made from the chats of τ-bench and the coding sessions of SWE-agent and SWE-Gym, with a random word added to every
    30, so that no two copies share a text. Times are medians of whole runs, start-up included. convopack uses every
    core, and the loops and \`trimMessages\` use one.`,
    races,
    `\`pack\` and \`trimMessages\` keep a quarter of the average conversation. \`trimMessages\` starts on a user message and
    counts each message once, with \`gpt-tokenizer\`; its time is scaled up from the first 2 MB, without its start-up.
    The release knows fewer formats and rules, and does not account for the fields that it leaves unread.`,
    'One run of each command took this time and peak memory:',
    sizes,
  ],
});
