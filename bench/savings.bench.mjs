// What collapse saves on public logs.
import { readdirSync } from 'node:fs';
import { collapse, repair } from '../dist/index.js';
import { percent, report, whole } from './figures/report.mjs';
import { recordsOf, shared } from './measure.mjs';

/** Each file is one session. The catalogues of record types are not real sessions, and two files hold no message. */
function sessions(client) {
  const folder = shared(`corpus/logs/${client}`);
  return readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith('.jsonl') && !file.includes('agent-sessions'))
    .map((file) => recordsOf(`${folder}/${file}`))
    .filter((records) => records.some(({ message, payload }) => message ?? payload));
}

const dataset = (...files) => files.flatMap((file) => recordsOf(shared(`corpus/datasets/${file}.jsonl`)));

const SOURCES = [
  ['Claude Code sessions', sessions('claude-code')],
  ['Codex sessions', sessions('codex')],
  ['pi session', sessions('pi')],
  ['tau-bench airline', dataset('openai-chat/tau-bench-airline'), 'get_*,search_*,list_*,calculate'],
  [
    'SWE-agent, OpenHands',
    dataset(...['swe-agent', 'swe-gym-openhands', 'openhands-litellm'].map((name) => `openai-chat/${name}`)),
    'open,find_file',
  ],
  ['Glaive', dataset('sharegpt/glaive_toolcall_en', 'sharegpt/glaive_toolcall_zh'), 'get_*,search_*'],
];

/** Each conversation is repaired first and keeps its reasoning, so that the figures are those of folding alone. */
const FOLDING_ALONE = { thinking: 'keep' };

function savedOn(conversations, options) {
  const totals = { tokens: 0, saved: 0 };
  for (const conversation of conversations) {
    const { tokens, saved } = collapse(repair(conversation, FOLDING_ALONE).output, { ...FOLDING_ALONE, ...options });
    totals.tokens += tokens + saved;
    totals.saved += saved;
  }
  return totals;
}

const shareOf = ({ saved, tokens }) => (saved === 0 ? 0 : `${whole(saved)} (${percent(saved, tokens)})`);

await report({
  title: 'What collapse saves',
  timed: false,
  blocks: [
    `\`collapse\` runs on public logs after \`repair\` and with \`--thinking keep\`, so that only folding counts. A session
    counts from its last compaction, which is what its client would send. In the datasets, tools with names such as
    \`get_*\` and \`search_*\` are taken as read-only.`,
    SOURCES.map(([name, conversations, readOnly]) => {
      const plain = savedOn(conversations, {});
      return {
        Source: name,
        Conversations: conversations.length,
        Tokens: plain.tokens,
        Saved: shareOf(plain),
        'With `--superseded --drop-calls`': shareOf(
          savedOn(conversations, { superseded: true, dropCalls: true, readOnly }),
        ),
      };
    }),
    'These agents seldom repeat a call within one context. `convopack stats` gives the figure for your own logs.',
  ],
});
