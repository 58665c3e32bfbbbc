// What each way of packing leaves of the identifiers that an agent needs, and of the prompt cache. It reports one half
// of the data, and with BENCH_TUNING=1 the half on which to try out changes.
import { percent, report, whole } from './figures/report.mjs';
import { withVersion } from './measure.mjs';
import { ours, theirs } from './replay/packers.mjs';
import { replay } from './replay/score.mjs';
import { trajectories } from './replay/trajectories.mjs';

const PACKERS = {
  "`trimMessages`, `startOn: 'human'`": theirs('human'),
  "`trimMessages`, `startOn: ['human', 'ai']`": theirs(['human', 'ai']),
  '`pack`': ours({}),
  '`--strategy first-fit`': ours({ strategy: 'first-fit' }),
  '`--strategy importance`': ours({ strategy: 'importance' }),
  '`--clear-results`': ours({ clearResults: true }),
  '`--stable`': ours({ stable: true }),
  '`--digest`': ours({ digest: true }),
  '`--stable --digest`': ours({ stable: true, digest: true }),
};

const { support, coding } = trajectories();
const half = (all) => all.filter(({ held }) => held === !process.env.BENCH_TUNING);

const results = [];
for (const [name, packer] of Object.entries(PACKERS)) {
  results.push({
    name,
    scores: [
      await replay(half(support), ({ system, rest }) => system + Math.floor(rest / 4), packer),
      await replay(half(coding), () => 8000, packer),
      await replay(half(coding), () => 32000, packer),
    ],
  });
}

const recall = ({ needed, missed }) => percent(needed - missed, needed);
const total = (scores, key) => scores.reduce((sum, score) => sum + score[key], 0);
const sizeOf = ({ steps, needed }) => `${whole(steps)} steps, ${whole(needed)} identifiers`;
const [{ scores: first }] = results;

await report({
  title: 'What a packed history keeps',
  timed: false,
  blocks: [
    `Public trajectories are packed before each tool call that has at least 1,000 tokens of history. tau-bench's airline
    chats are packed to their system prompt and a quarter of the rest (${sizeOf(first[0])}). Coding runs of SWE-agent,
    SWE-Gym, Claude Code, Codex and pi are packed to 8k and to 32k (${sizeOf(first[1])}). The peer is \`trimMessages\` of
    ${withVersion('@langchain/core')}, which keeps the system prompt and the newest messages. No model is run, so no
    summariser is compared.`,
    `**Recall** is the share of the identifiers in the call's arguments, such as paths and ids, that are still in the
    history. Only those count that occurred earlier and outside the system prompt. **Cached** is the share of the tokens
    sent that repeat the start of the request before, and **filled** is the share of the budget used. Those two count
    only the steps whose history exceeds the budget.`,
    results.map(({ name, scores: [chats, small, large] }) => ({
      Packer: name,
      'Recall, chats': recall(chats),
      'Recall, 8k': recall(small),
      'Recall, 32k': recall(large),
      'Cached, 32k': percent(large.cached, large.sent),
      'Filled, 32k': percent(large.sent, large.budget),
    })),
    `The next table counts what went wrong in all ${whole(total(first, 'steps'))} requests. \`pack\` refuses when the messages
    that it must keep exceed the budget, and a refusal misses every identifier above.`,
    results
      .filter(({ name }) => /trimMessages|pack|^`--digest/.test(name))
      .map(({ name, scores }) => ({
        Packer: name,
        'A call parted from its result': total(scores, 'parted'),
        "Sent without the user's latest message": total(scores, 'unasked'),
        Refused: total(scores, 'refused'),
      })),
    `Recall is a proxy, and not task success. The options were tuned on the other half of the coding runs, but the digest
    on all of these chats, so expect less from it on others. All of the data is in English.`,
  ],
});
