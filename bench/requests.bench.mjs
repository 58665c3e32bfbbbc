// What validate says of requests that providers really accepted or refused.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { validate } from '../dist/index.js';
import { report } from './figures/report.mjs';
import { recordsOf, shared } from './measure.mjs';

const APIS = {
  'openai-chat': 'OpenAI Chat Completions',
  'openai-compatible': 'Chat Completions at other hosts',
  'openai-responses': 'Responses',
  anthropic: 'Anthropic',
  gemini: 'Gemini',
  bedrock: 'Bedrock',
};

function tally(outcome, api) {
  const file = join(shared(`corpus/${outcome}`), `${api}.jsonl`);
  const requests = existsSync(file) ? recordsOf(file) : [];
  return { all: requests.length, faulted: requests.filter((request) => !validate(request).valid).length };
}

const rows = Object.entries(APIS).map(([api, name]) => {
  const [accepted, refused] = [tally('accepted', api), tally('rejected', api)];
  return {
    API: name,
    Accepted: accepted.all,
    'Of those, with an error': accepted.faulted,
    Refused: refused.all,
    'Of those, caught': refused.faulted,
  };
});
const [, ...columns] = Object.keys(rows[0]);
const sums = columns.map((column) => [column, rows.reduce((sum, row) => sum + row[column], 0)]);

await report({
  title: 'Requests that providers accepted',
  timed: false,
  blocks: [
    `\`validate\` runs with no options on the requests recorded in pydantic-ai's tests. Providers accepted most of them,
    and refused a few because of their history.`,
    [...rows, { API: 'All', ...Object.fromEntries(sums) }],
    `The rules were fitted to these requests. This is therefore a test that they pass, and no estimate of how often they
    raise a false alarm or miss a fault on other traffic.`,
  ],
});
