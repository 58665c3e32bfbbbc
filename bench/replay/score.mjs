// Packs the history before each tool call of a trajectory, and scores what is sent.
import { stats } from '../../dist/index.js';

const SMALLEST_HISTORY = 1000;

function remembered(compute) {
  const known = new WeakMap();
  return (message) => known.get(message) ?? known.set(message, compute(message)).get(message);
}

const identifiersIn = (text) =>
  (text.match(/\w[\w./@-]{2,}\w/g) ?? []).filter((run) => /[\d_./]/.test(run) || /.[A-Z]/.test(run));
const valuesIn = (value) =>
  typeof value === 'object' ? Object.values(value ?? {}).flatMap(valuesIn) : [String(value)];
const usedBy = ({ tool_calls = [] }) =>
  tool_calls.flatMap((call) => valuesIn(JSON.parse(call.function.arguments))).flatMap(identifiersIn);
const identifiersOf = remembered((message) => new Set([...identifiersIn(message.content ?? ''), ...usedBy(message)]));

const AS_CHAT = { from: 'openai-chat' };
const PER_REQUEST = stats([], AS_CHAT).tokens;
const tokensOf = remembered((message) => stats([message], AS_CHAT).tokens - PER_REQUEST);
const total = (messages) => messages.reduce((sum, message) => sum + tokensOf(message), 0);

/** For each step that counts: how many messages precede it, their tokens, and the identifiers that it needs. */
function stepsOf(messages) {
  const steps = [];
  const prompted = new Set();
  const seen = new Set();
  const tokens = { system: PER_REQUEST, rest: 0 };
  messages.forEach((message, length) => {
    if (message.tool_calls && tokens.rest >= SMALLEST_HISTORY) {
      const needed = [...new Set(usedBy(message))].filter((word) => seen.has(word) && !prompted.has(word));
      steps.push({ length, needed, ...tokens });
    }
    const isSystem = message.role === 'system';
    tokens[isSystem ? 'system' : 'rest'] += tokensOf(message);
    for (const word of identifiersOf(message)) (isSystem ? prompted : seen).add(word);
  });
  return steps;
}

/** Whether a Chat history has a result without its call, or a call without its result. */
function partsAPair(messages) {
  let open = [];
  for (const { role, tool_calls = [], tool_call_id } of messages) {
    if (role === 'tool' ? !open.includes(tool_call_id) : open.length > 0) return true;
    open = role === 'tool' ? open.toSpliced(open.indexOf(tool_call_id), 1) : tool_calls.map(({ id }) => id);
  }
  return open.length > 0;
}

/** Whether what is sent still has the words of the history's latest user message. */
function keepsQuestion(history, sent) {
  const question = history.findLast(({ role }) => role === 'user');
  return !question || sent.some(({ role, content }) => role === 'user' && content.includes(question.content));
}

/** `packerFor(messages)` gives a function from a length and a budget to what is sent, which is nothing for a refusal. */
export async function replay(trajectories, budgetOf, packerFor) {
  const sum = { steps: 0, needed: 0, missed: 0, sent: 0, cached: 0, budget: 0, parted: 0, unasked: 0, refused: 0 };
  for (const { messages, from = 0 } of trajectories) {
    const packer = packerFor(messages);
    let previous = [];
    for (const step of stepsOf(messages).filter(({ length }) => length >= from)) {
      const budget = budgetOf(step);
      const sent = await packer(step.length, budget);
      const request = sent ?? [];
      sum.steps++;
      sum.needed += step.needed.length;
      sum.missed += step.needed.filter((word) => !request.some((message) => identifiersOf(message).has(word))).length;
      if (!sent) sum.refused++;
      if (partsAPair(request)) sum.parted++;
      if (sent && !keepsQuestion(messages.slice(0, step.length), sent)) sum.unasked++;
      // A history that fits is cached whatever the packer, and would only flatter it.
      if (step.system + step.rest > budget) {
        const changed = request.findIndex((message, place) => !isSame(message, previous[place]));
        sum.cached += total(changed === -1 ? request : request.slice(0, changed));
        sum.sent += total(request);
        sum.budget += budget;
      }
      previous = request;
    }
  }
  return sum;
}

const isSame = (a, b) => a === b || JSON.stringify(a) === JSON.stringify(b);
