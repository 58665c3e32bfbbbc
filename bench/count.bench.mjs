// Token counting beside gpt-tokenizer and js-tiktoken. Every run starts with empty caches and is timed in CPU time.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { clearMergeCache, countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { getEncoding } from 'js-tiktoken';
import { createBpe } from '../dist/tokens/bpe/count.js';
import { o200k } from '../dist/tokens/bpe/pre-tokenizers.js';
import { vocabularyOf } from '../dist/tokens/bpe/vocabulary.js';
import { tableOf } from '../dist/tokens/vocabularies.js';
import { figure, report, times } from './figures/report.mjs';
import { cpuTime, inTurns, shared, withVersion } from './measure.mjs';

const MEGABYTE = 1_000_000;
const RUNS = 9;

const linesOf = (path) =>
  readFileSync(shared(`corpus/${path}`), 'utf8')
    .trim()
    .split('\n');
const turnsOf = (path) => linesOf(path).flatMap((line) => JSON.parse(line).conversations);
const bytesOf = (texts) => texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);

/** Up to a megabyte of texts, no two alike. */
function sample(texts) {
  let bytes = 0;
  return [...new Set(texts)].filter((text) => {
    bytes += Buffer.byteLength(text);
    return bytes <= MEGABYTE;
  });
}

function prose() {
  const chat = turnsOf('datasets/sharegpt/glaive_toolcall_en.jsonl').filter(({ from }) => /human|gpt/.test(from));
  const support = linesOf('datasets/openai-chat/tau-bench-airline.jsonl').flatMap((line) => JSON.parse(line).traj);
  return [...chat.map(({ value }) => value), ...support.map(({ role, content }) => (role !== 'tool' && content) || '')];
}

function code() {
  const folder = new URL('../node_modules/ai/src/', import.meta.url);
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.ts'));
  return files.sort().map((file) => readFileSync(new URL(file, folder), 'utf8'));
}

const bpe = createBpe(vocabularyOf(tableOf('o200k')), o200k);
const tiktoken = getEncoding('o200k_base');
const ordinary = { disallowedSpecial: new Set() };

// Each of these gives a counter that remembers no text.
const jsTiktoken = () => (text) => tiktoken.encode(text, [], []).length;
function ours() {
  bpe.clearCaches();
  return bpe.count;
}
function gptTokenizer() {
  clearMergeCache();
  return (text) => countTokens(text, ordinary);
}

const total = (count, texts) => texts.reduce((sum, text) => sum + count(text), 0);

/** Returns the megabytes a second of each counter, and checks that all give the same count. */
function speedsOf(counters, texts, runs = RUNS) {
  const expected = total(ours(), texts);
  const speedOf = (fresh) => async () => {
    const count = fresh();
    return bytesOf(texts) / 1000 / (await cpuTime(() => assert.equal(total(count, texts), expected)));
  };
  return inTurns(runs, counters.map(speedOf));
}

const KINDS = {
  Prose: sample(prose()),
  Code: sample(code()),
  JSON: sample(linesOf('logs/pi/before-compaction.jsonl')),
  Chinese: sample(turnsOf('datasets/sharegpt/glaive_toolcall_zh.jsonl').map(({ value }) => value)),
};

// This is not reported. It keeps the first row from paying for compiling the counters.
await speedsOf([ours, gptTokenizer], Object.values(KINDS).flat(), 3);
total(jsTiktoken(), KINDS.Prose);

const rows = [];
for (const [kind, texts] of Object.entries(KINDS)) {
  const [us, gpt] = await speedsOf([ours, gptTokenizer], texts);
  const [js] = await speedsOf([jsTiktoken], texts, 1);
  rows.push({
    Text: kind,
    convopack: figure(us, 'MB/s'),
    '`gpt-tokenizer`': figure(gpt, 'MB/s'),
    '`js-tiktoken`': figure(js, 'MB/s'),
    'Speed against `gpt-tokenizer`': times(us / gpt),
  });
}
const word = [...KINDS.Prose, ...KINDS.Code]
  .join('')
  .toLowerCase()
  .replace(/[^a-z]/g, '');
const [onOneWord] = await speedsOf([ours], [word], 3);

await report({
  title: 'Counting speed',
  blocks: [
    `Up to a megabyte of each kind of text is counted with \`o200k\`, beside \`countTokens\` of ${withVersion('gpt-tokenizer')}
    and \`encode\` of ${withVersion('js-tiktoken')}. All three give the same counts. Each run starts with the vocabulary
    loaded and the caches empty. The figures are from the median processor time of ${RUNS} runs, or one for \`js-tiktoken\`.`,
    rows,
    `Both peers are whole tokenizers in JavaScript, while convopack only counts; native tokenizers are not compared. One
    unbroken word of ${figure(word.length / MEGABYTE, 'million')} letters, which no cache helps with, is counted at ${figure(onOneWord, 'MB/s')}.`,
  ],
});
