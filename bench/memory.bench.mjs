// The peak memory of whole runs of the CLI, on the layouts that take most. BENCH_MB sets the size of the large array,
// and the other files shrink with it.
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { figure, report, times, whole } from './figures/report.mjs';
import { scratchFolder, shared } from './measure.mjs';
import { BIN, runOnce } from './programs.mjs';
import { writeArray, writeLog } from './scale/data.mjs';

shared('corpus/datasets/openai-chat');
const megabytes = Number(process.env.BENCH_MB ?? 1000);
const scale = megabytes / 1000;
const folder = scratchFolder();

const COMMANDS = {
  validate: [],
  stats: [],
  pack: ['--budget', '8k', '--pin', 'last'],
  repair: [],
  collapse: [],
  convert: ['--to', 'anthropic'],
  filter: [],
  show: [],
  'repair --diff': [],
};

/** Exit 1 says that a fault was found or is left, as it is in some of the real conversations. */
const run = (name, file, stdout) =>
  runOnce([BIN, ...name.split(' '), ...COMMANDS[name], file], { codes: [0, 1], stdout });

const sizeOf = (file) => statSync(file).size / 1e6;
const inFolder = (name) => join(folder, name);

const asking = (index, more = '') => ({ role: 'user', content: `Question ${index}?${more}` });
const calling = (index) => ({
  role: 'assistant',
  content: null,
  tool_calls: [{ id: `c${index}`, type: 'function', function: { name: 'look', arguments: `{"at":${index}}` } }],
});
const result = (index, more = '') => ({ role: 'tool', tool_call_id: `c${index}`, content: `Found ${index}.${more}` });
const answer = (index, more = '') => ({ role: 'assistant', content: `Answer ${index}.${more}` });
const turn = (index, more) => [asking(index, more), calling(index), result(index, more), answer(index, more)];

function longConversation(bytes, turnAt) {
  const lines = [];
  for (let index = 0, size = 0; size < bytes * scale; index++) {
    for (const message of turnAt(index)) size += lines[lines.push(`${JSON.stringify(message)}\n`) - 1].length;
  }
  const file = inFolder('long.jsonl');
  writeFileSync(file, lines.join(''));
  const peaks = ['pack', 'validate', 'repair', 'stats', 'show', 'convert'].map((name) => [
    `\`${name}\``,
    figure(run(name, file).megabytes, 'MB'),
  ]);
  return {
    File: figure(sizeOf(file), 'MB'),
    Messages: lines.length,
    'Bytes each': Math.round(statSync(file).size / lines.length),
    ...Object.fromEntries(peaks),
  };
}

const long = [
  longConversation(10e6, (index) => [asking(index), answer(index)]),
  longConversation(10e6, turn),
  longConversation(10e6, (index) => turn(index, ' And some more words.'.repeat(6))),
  longConversation(50e6, (index) => turn(index, ' And some more words.'.repeat(60))),
];

const FAULTS = Math.round(100_000 * scale);

function repairOf(fault, isOneLine, messagesAt) {
  const messages = [asking(0), ...Array.from({ length: FAULTS }, (_, index) => messagesAt(index)).flat(), asking(0)];
  const file = inFolder('faults.jsonl');
  writeFileSync(file, (isOneLine ? [{ messages }] : messages).map((record) => `${JSON.stringify(record)}\n`).join(''));
  const { megabytes: peak, seconds, stdout } = run('repair', file, 'pipe');
  if (stdout.split('[convopack: ').length <= FAULTS) throw new Error(`repair did not mend every ${fault}`);
  return {
    Fault: `\`${fault}\``,
    Layout: isOneLine ? 'one line' : 'a message per line',
    File: figure(sizeOf(file), 'MB'),
    Peak: figure(peak, 'MB'),
    Time: figure(seconds, 's'),
  };
}

const repairs = [
  repairOf('dangling-call', true, (index) => [calling(index), asking(index)]),
  repairOf('dangling-call', false, (index) => [calling(index), asking(index)]),
  repairOf('orphan-result', true, result),
];

/** Writes the same conversations as lines, and as an array with each of these indents. */
async function layoutsOf(size, indents) {
  const lines = inFolder('lines.jsonl');
  writeLog(lines, size * 1e6);
  for (const indent of indents) await writeArray(inFolder(`${indent}.json`), lines, indent);
  return [lines, ...indents.map((indent) => inFolder(`${indent}.json`))];
}

const [sampleLines, sampleArray] = await layoutsOf(6, [0]);
for (const name of ['pack', 'repair', 'collapse', 'filter']) {
  const expected = `[${run(name, sampleLines, 'pipe').stdout.trimEnd().replaceAll('\n', ',')}]\n`;
  if (run(name, sampleArray, 'pipe').stdout !== expected) throw new Error(`${name} writes an array unlike its lines`);
}

const timed = await layoutsOf(megabytes / 8, [0, 2]);
const arrays = Object.keys(COMMANDS).map((name) => {
  const [lines, compact, pretty] = timed.map((file) => run(name, file).seconds);
  return { name, 'Time, on one line': times(compact / lines), 'Time, pretty': times(pretty / lines) };
});

const [lines, large] = await layoutsOf(megabytes, [2]);
rmSync(lines);
const arrayRows = arrays.map(({ name, ...ratios }) => ({
  Command: `\`${name}\``,
  Peak: figure(run(name, large).megabytes, 'MB'),
  ...ratios,
}));

await report({
  title: 'Memory',
  blocks: [
    `Each figure is the peak resident size of one whole run, threads included, with the output discarded. \`pack\` has a
    budget of 8,000 tokens, and \`convert\` writes Anthropic's format.`,
    `One conversation with a message per line is held whole, so its memory depends more on the number of messages than
    on their text. These conversations are made up. The first is only talk, and in the others each turn has a tool call.`,
    long,
    `\`repair\` of one conversation with ${whole(FAULTS)} faults:`,
    repairs,
    `One JSON array of real agent conversations is streamed. The peak is for a pretty-printed array of
    ${figure(sizeOf(large), 'MB')}. The times are for ${figure(megabytes / 8, 'MB')} of conversations, as a ratio to
    the same conversations as lines.`,
    arrayRows,
  ],
});
