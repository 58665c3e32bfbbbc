// The time to pack, beside LangChain's trimMessages.
import { pack, stats } from '../dist/index.js';
import { figure, report, times } from './figures/report.mjs';
import { cpuTime, inTurns, withVersion } from './measure.mjs';
import { toLangChain, trim } from './replay/peer.mjs';
import { stepTimes } from './replay/step.mjs';
import { trajectories } from './replay/trajectories.mjs';

const CITIES = ['Oslo', 'Bergen', 'Brest', 'Cork', 'Porto', 'Gdansk', 'Turku'];

/** Turns of five messages: a question, two parallel calls, their results and an answer. No two texts are the same. */
function historyOf(length) {
  const messages = [{ role: 'system', content: 'You plan sailing trips. Check the forecast before you answer.' }];
  for (let turn = 0; messages.length < length; turn++) {
    const cities = [0, 3].map((offset) => CITIES[(turn + offset) % CITIES.length]);
    const call = (city) => ({
      id: `call_${turn}_${city}`,
      type: 'function',
      function: { name: 'forecast', arguments: JSON.stringify({ city, day: turn }) },
    });
    const hours = (city) => [6, 12, 18].map((hour) => ({ city, day: turn, hour, windKnots: (turn * hour) % 31 }));
    messages.push(
      { role: 'user', content: `Can we sail from ${cities.join(' to ')} on day ${turn}, or should we wait?` },
      { role: 'assistant', content: null, tool_calls: cities.map(call) },
      ...cities.map((city) => ({ role: 'tool', tool_call_id: call(city).id, content: JSON.stringify(hours(city)) })),
      { role: 'assistant', content: `On day ${turn} the wind off ${cities[0]} eases by noon, so leave after lunch.` },
    );
  }
  return messages.slice(0, length);
}

/** Each timing covers at least this many messages, so that every size pays for collecting its garbage. */
const MESSAGES_A_TIMING = 10_000;

async function rowOf(length, rounds) {
  const messages = historyOf(length);
  const instances = messages.map(toLangChain);
  const budget = Math.floor(stats(messages).tokens / 4);
  const [memo, counts] = [new Map(), []];
  const packers = {
    convopack: () => pack(messages, { budget }),
    '`trimMessages`': () => trim(instances, budget),
    'convopack, counts known': () => pack(messages, { budget, memo }),
    '`trimMessages`, counts known': () => trim(instances, budget, { counts }),
  };
  const repeats = MESSAGES_A_TIMING / length;
  const measures = Object.values(packers).map((packer) => async () => {
    const total = await cpuTime(async () => {
      for (let repeat = 0; repeat < repeats; repeat++) await packer();
    });
    return total / repeats;
  });
  await inTurns(1, measures);
  const results = await inTurns(rounds, measures);
  const cells = Object.keys(packers).map((name, index) => [name, figure(results[index], 'ms')]);
  return { Messages: length, ...Object.fromEntries(cells) };
}

const rows = [await rowOf(100, 9), await rowOf(1000, 9), await rowOf(10_000, 3)];
const longest = trajectories().coding.find(({ from }) => from).messages;
const [plain, digest] = await stepTimes(longest, 250_000, { budget: '32k' });

await report({
  title: 'Packing speed',
  blocks: [
    `The library's \`pack\` cuts a generated history of short messages, with two parallel calls in each turn, to a quarter
    of its size. The peer is \`trimMessages\` of ${withVersion('@langchain/core')} with \`startOn\`, given messages that are
    already its own objects and a \`gpt-tokenizer\` counter that counts each message once. With "counts known", both
    keep their counts from an earlier call, as in an agent's loop. The figures are median processor times.`,
    rows,
    `\`pack\` also validates and repairs the history, which \`trimMessages\` does not. On a real coding session of 250k
    tokens packed to 32k, a later step of \`prepareStep\` takes ${figure(plain, 'ms')}, and ${times(digest / plain)} that with \`digest\`.`,
  ],
});
