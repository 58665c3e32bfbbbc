// Our counts against the input tokens that providers reported for the same requests, per model family.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stats } from '../dist/index.js';
import { modelNamed } from '../dist/targets/models.js';
import { percent, report, whole } from './figures/report.mjs';
import { median, shared } from './measure.mjs';

/** Signs that the reported count covers what the body does not show. */
const UNSEEN_INPUT = [
  // History kept on the server.
  /"(previous_response_id|conversation|cachedContent)":\s*["{]|"type":\s*"(item_reference|compaction)"/,
  // Tools that the provider defines or runs.
  /"(mcp_servers|web_search_options|plugins|systemTool|googleSearch|urlContext|codeExecution|fileSearch)":\s*[[{]/,
  /"type":\s*"(\w+_20\d{6}|web_search\w*|file_search|code_interpreter|image_generation|mcp|tool_search|openrouter:\w+)"/,
  /"model":\s*"(compound|[^"]*search-preview)/,
  // Media that the provider fetches.
  /"(url|image_url|file_url|document_url|file_data|fileUri|file_uri|uri)":\s*"(https?|gs|s3):|"file_id":\s*"/,
];

const linesOf = (file) => readFileSync(file, 'utf8').trimEnd().split('\n');

function* requests(folder) {
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.jsonl'))) {
    const bodies = linesOf(join(folder, file));
    const [header, ...rows] = linesOf(join(folder, file.replace('.jsonl', '.index.tsv'))).map((row) => row.split('\t'));
    const from = file.replace('.jsonl', '').replace('compatible', 'chat');
    for (const row of rows) {
      const field = (name) => row[header.indexOf(name)];
      yield { body: bodies[field('line') - 1], from, model: field('model'), reported: Number(field('input_tokens')) };
    }
  }
}

function familyOf(name) {
  const { family = 'other', costs } = modelNamed(name) ?? {};
  if (family === 'openai')
    return costs.published ? 'GPT-4o, 4.1' : /gpt-oss/.test(name) ? 'Other models' : 'GPT-5, o-series';
  if (family === 'claude') return costs.factor > 1.3 ? 'Claude 4.7 and later' : 'Claude up to 4.6';
  if (family === 'gemini') return costs.image.kind === 'levels' ? 'Gemini 3' : 'Gemini 1.5, 2';
  return { mistral: 'Mistral', deepseek: 'DeepSeek', other: 'Other models' }[family];
}

function rowOf([name, pairs]) {
  const errors = pairs.map(({ tokens, reported }) => Math.abs(tokens / reported - 1)).sort((a, b) => a - b);
  return {
    Models: name,
    Requests: pairs.length,
    'Median error': percent(median(errors)),
    '90th percentile': percent(errors[Math.ceil(0.9 * errors.length) - 1]),
    'Median tokens off': median(pairs.map(({ tokens, reported }) => Math.abs(tokens - reported))),
    'Over 10% too low': pairs.filter(({ tokens, reported }) => tokens < 0.9 * reported).length,
  };
}

const families = {};
const exact = [];
let leftOut = 0;
for (const { body, from, model, reported } of requests(shared('corpus/accepted'))) {
  if (!reported || UNSEEN_INPUT.some((sign) => sign.test(body))) {
    leftOut++;
    continue;
  }
  const { tokens, estimated } = stats(JSON.parse(body), { from, model });
  families[familyOf(model)] ??= [];
  families[familyOf(model)].push({ tokens, reported });
  if (!estimated) exact.push({ tokens, reported });
}

await report({
  title: 'Error of token counts',
  timed: false,
  blocks: [
    `The counts of \`stats\` are compared with the input tokens that providers reported for the requests recorded in
    pydantic-ai's tests. ${whole(leftOut)} requests are left out, because they have no reported count or one that covers
    what the body does not show, such as hosted tools, stored history or media by URL.`,
    [...Object.entries(families).sort(([a], [b]) => a.localeCompare(b)), ['Of all these, not `estimated`', exact]].map(
      rowOf,
    ),
    `Some of the costs were fitted on the Chat Completions and Anthropic requests among these, so expect more error on
    others. Most of the requests are short, where a few tokens are a large share. The large errors come from documents,
    from reasoning in earlier turns, and from hosts that add a prompt of their own. Gemini 3's are mostly too high,
    because convopack always charges for a thought signature and many of these requests were not billed for theirs.`,
  ],
});
