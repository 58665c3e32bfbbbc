// The programs that convopack is measured beside: node peers.mjs parse|readline|count|trim FILE [BUDGET]
import { closeSync, createReadStream, openSync, readSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [mode, file, budget] = process.argv.slice(2);

/** The quickest plain loop we know: blocking reads, split on bytes. */
function* records() {
  const descriptor = openSync(file, 'r');
  const buffer = Buffer.allocUnsafeSlow(4 << 20);
  for (let kept = 0; ; ) {
    const length = readSync(descriptor, buffer, kept, buffer.length - kept);
    if (length === 0) break;
    const bytes = buffer.subarray(0, kept + length);
    let start = 0;
    for (let end = bytes.indexOf(10); end !== -1; end = bytes.indexOf(10, start)) {
      yield JSON.parse(bytes.toString('utf8', start, end));
      start = end + 1;
    }
    kept = bytes.copy(buffer, 0, start);
  }
  closeSync(descriptor);
}

async function counter() {
  const { countTokens } = await import('gpt-tokenizer/encoding/o200k_base');
  const options = { disallowedSpecial: new Set() };
  const count = (value) => {
    if (typeof value === 'string') return countTokens(value, options);
    let tokens = 0;
    if (typeof value === 'object') for (const key in value) tokens += count(value[key]);
    return tokens;
  };
  return count;
}

const MODES = {
  parse() {
    for (const _ of records());
  },

  /** The loop as most people write it. */
  async readline() {
    for await (const line of createInterface({ input: createReadStream(file) })) JSON.parse(line);
  },

  async count() {
    const count = await counter();
    let tokens = 0;
    for (const record of records()) tokens += count(record);
    console.log(tokens);
  },

  async trim() {
    const count = await counter();
    const { coerceMessageLikeToMessage, trimMessages } = await import('@langchain/core/messages');
    const counted = new WeakMap();
    const tokensOf = (message) => {
      if (!counted.has(message)) counted.set(message, 3 + count(message.content) + count(message.tool_calls));
      return counted.get(message);
    };
    const tokenCounter = (messages) => messages.reduce((tokens, message) => tokens + tokensOf(message), 0);
    const options = { maxTokens: Number(budget), strategy: 'last', startOn: 'human', tokenCounter };
    const coerce = ({ role, content, tool_calls, tool_call_id, tool_call_ids }) =>
      coerceMessageLikeToMessage({
        role,
        content: content ?? '',
        tool_calls: tool_calls ?? undefined,
        tool_call_id: tool_call_id ?? tool_call_ids?.[0],
      });
    // Loading the libraries is left out of the time, because a sample's time is scaled up to the whole file.
    const start = performance.now();
    for (const { messages } of records()) {
      writeSync(1, `${JSON.stringify(await trimMessages(messages.map(coerce), options))}\n`);
    }
    console.error(`work: ${(performance.now() - start) / 1000}`);
  },
};

await MODES[mode]();
