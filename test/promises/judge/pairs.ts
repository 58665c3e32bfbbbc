/** Which result a provider would give to which call, and what it would find unpaired. */
const JOINS_ASSISTANTS = ['anthropic', 'blocks', 'openai-responses', 'gemini', 'otel'];
/** All the results of a turn must be in the one message after it. */
const ONE_MESSAGE = ['gemini', 'bedrock'];
/** These count results, and take one whose id or name is not its call's. */
export const COUNTING = ['gemini', 'sharegpt', 'ollama', 'hf-chat', 'tagged'];
/** A row of training data may end on the call that it teaches. */
const TRAINING = ['sharegpt', 'hf-chat', 'tagged'];

export const isCall = ({ kind, server }) => kind === 'call' && !server;
export const isResult = ({ kind, server }) => kind === 'result' && !server;

/** The items of a history as steps: what the assistant said, and what came before it spoke again. */
function stepsOf(format, messages) {
  const steps = [{ said: [], replies: [] }];
  messages.forEach((message, index) => {
    const joins = (message.continues || JOINS_ASSISTANTS.includes(format)) && messages[index - 1]?.role === 'assistant';
    if (message.role !== 'assistant') steps.at(-1).replies.push(message);
    else if (joins) steps.at(-1).said.push(...message.items);
    else steps.push({ said: [...message.items], replies: [] });
  });
  return steps;
}

/** How many of the results in these replies stand where they may. */
function inPlace(format, replies) {
  if (format === 'openai-responses') return Number.POSITIVE_INFINITY;
  if (format === 'gemini') return replies[0]?.items.filter(isResult).length ?? 0;
  const skipsEmpty = format === 'anthropic' || format === 'blocks';
  const items = (ONE_MESSAGE.includes(format) ? replies.slice(0, 1) : replies).flatMap(({ items }) =>
    items.length > 0 || skipsEmpty ? items : [{ kind: 'empty' }],
  );
  const end = items.findIndex((item) => !isResult(item));
  return end === -1 ? items.length : end;
}

function answers(result, call) {
  if (result.id !== undefined && call.id !== undefined) return result.id === call.id;
  return !result.name || result.name === call.name;
}

export function pairsOf(spelling, messages) {
  // The Agents SDK sends its items to Responses.
  const format = spelling === 'openai-agents' ? 'openai-responses' : spelling;
  const pairs = [];
  const faults = [];
  const steps = stepsOf(format, messages);
  let open = [];
  const match = (result, fits) => {
    const call = open.find(fits);
    open = open.filter((each) => each !== call);
    return call && pairs.push({ call, result, turn: steps.find(({ said }) => said.includes(call)).said });
  };
  /** Responses looks an id up, and does not mind finding it twice. */
  const isAnswered = ({ id }, among) => pairs.some(({ call }) => call.id === id && (!among || among.includes(call)));

  for (const step of steps) {
    const { said, replies } = step;
    const calls = said.filter(isCall);
    const ids = calls.flatMap(({ id }) => id ?? []);
    if (new Set(ids).size < ids.length && format !== 'openai-responses') faults.push('one id on two calls');
    if (ids.includes('')) faults.push('a call without an id');
    open = [...calls, ...open];
    const placed = inPlace(format, replies);
    const results = replies.flatMap(({ items }) => items.filter(isResult));
    if (results.length > placed) faults.push('a result out of place');
    // Where results are looked up and not counted, a call with no id takes no result that has another call's.
    const isLookedUp = (result) =>
      !COUNTING.includes(format) && result.id !== undefined && match(result, ({ id }) => id === result.id);
    const unmatched = results
      .slice(0, placed)
      .filter((result) => !isLookedUp(result))
      .filter((result) => !match(result, (call) => answers(result, call)));
    for (const result of unmatched) {
      const repeats = format === 'openai-responses' && isAnswered(result);
      if (!repeats && !match(result, () => COUNTING.includes(format))) faults.push('a result without its call');
    }
    if (format === 'openai-responses') open = open.filter((call) => !calls.includes(call) || !isAnswered(call, calls));
    const isLast = step === steps.at(-1);
    const taught = TRAINING.includes(format) && isLast && replies.length === 0;
    if (format !== 'openai-responses' || isLast) {
      if (open.length > 0 && !taught) faults.push('a call without its result');
      open = [];
    }
    faults.push(...serverFaults(said, isLast && replies.every(({ items }) => items.every(isResult))));
  }
  return { pairs, faults };
}

function serverFaults(said, mayGoOn) {
  const faults = [];
  const running = new Set();
  for (const { kind, id } of said.filter(({ server }) => server)) {
    if (kind === 'call') running.add(id);
    else if (!running.delete(id)) faults.push('a server result without its call');
  }
  return running.size > 0 && !mayGoOn ? [...faults, 'a server call without its result'] : faults;
}
