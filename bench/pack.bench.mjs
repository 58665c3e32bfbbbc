// Packing beside LangChain's trimMessages: time, broken outputs, and how the time grows.
import { BudgetError, pack, stats } from '../dist/index.js';
import { goal, median, timed } from './measure.mjs';
import { isBroken, tokensOf, toLangChain, trim } from './replay/peer.mjs';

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

const quarterOf = (messages) => Math.floor(stats(messages).tokens / 4);
const messages = historyOf(1000);
const instances = messages.map(toLangChain);
const budget = quarterOf(messages);
const counts = instances.map(tokensOf);
const lookedUp = ({ id }) => counts[id];

await timed(() => pack(messages, { budget }), 50);
const ours = await timed(() => pack(messages, { budget }), 51);
const theirs = await timed(() => trim(instances, budget), 3);
const cached = await timed(() => trim(instances, budget, lookedUp), 11);
console.log(
  `1,000 messages to ${budget} tokens: convopack ${ours.toFixed(1)} ms, trimMessages ${theirs.toFixed(0)} ms`,
);
console.log(`trimMessages with every message counted beforehand, outside the timing: ${cached.toFixed(1)} ms`);
goal('faster than trimMessages with a gpt-tokenizer counter', theirs / ours, { atLeast: 100 });

const ratios = [];
for (let round = 0; round < 61; round++) {
  const digest = await timed(() => pack(messages, { budget, digest: true }), 1);
  ratios.push(digest / (await timed(() => stats(messages), 1)));
}
goal('--digest time against stats, on these short messages', median(ratios), { atMost: 3 });

const broken = { convopack: 0, trimMessages: 0, 'trimMessages with startOn human': 0 };
for (let step = 1; step <= 200; step++) {
  const limit = Math.round((step / 200) * budget * 4);
  const kept = async (options) => (await trim(instances, limit, lookedUp, options)).map((place) => messages[place]);
  broken.trimMessages += isBroken(await kept());
  broken['trimMessages with startOn human'] += isBroken(await kept({ startOn: 'human' }));
  try {
    broken.convopack += isBroken(pack(messages, { budget: limit }).kept);
  } catch (error) {
    if (!(error instanceof BudgetError)) throw error;
    broken.convopack++;
  }
}
for (const [name, count] of Object.entries(broken)) console.log(`broken outputs over 200 budgets, ${name}: ${count}`);

/** Processor time. Each size packs 100,000 messages a round, so that both pay for collecting their garbage. */
function timeOf(length) {
  const history = historyOf(length);
  const settings = { budget: quarterOf(history) };
  const repeats = 100_000 / length;
  const times = Array.from({ length: 5 }, () => {
    globalThis.gc?.();
    const start = process.cpuUsage();
    for (let repeat = 0; repeat < repeats; repeat++) pack(history, settings);
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000 / repeats;
  });
  return median(times);
}

const [small, large] = [10_000, 100_000].map(timeOf);
console.log(`10,000 messages ${small.toFixed(0)} ms, 100,000 messages ${large.toFixed(0)} ms`);
goal('ten times the messages', large / small, { atMost: 15 });
