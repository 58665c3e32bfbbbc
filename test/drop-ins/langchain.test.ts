import { AIMessage, HumanMessage, SystemMessage, ToolMessage } from '@langchain/core/messages';
import { RunnableLambda } from '@langchain/core/runnables';
import { tool } from '@langchain/core/tools';
import { ChatOpenAI } from '@langchain/openai';
import { createAgent } from 'langchain';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { stats, validate } from '../../src/api/index.js';
import { packMessages, packMiddleware } from '../../src/api/langchain.js';
import { times, words } from '../pack/histories.js';

const calling = (id) => new AIMessage({ content: '', tool_calls: [{ id, name: 'read', args: { path: `${id}.ts` } }] });
const rounds = (count) =>
  times(count, (n) => [
    calling(`c${n}`),
    new ToolMessage({ id: `m${n}`, tool_call_id: `c${n}`, content: `name_${n}\n${words(80)}`, artifact: { n } }),
  ]);
const history = [new SystemMessage('You read files.'), new HumanMessage('Go.'), ...rounds(10)];

test('it stands where trimMessages stood, and returns the caller’s own instances', async () => {
  const kept = await packMessages(history, { maxTokens: 250, strategy: 'last', includeSystem: true });
  expect(kept.map((message) => history.indexOf(message))).toEqual([0, 1, 18, 19, 20, 21]);
  const chain = RunnableLambda.from(() => history).pipe(packMessages({ budget: 250 }));
  expect(await chain.invoke({})).toEqual(kept);
});

test('changed and new messages are real instances, with nothing left of the old content', async () => {
  const kept = await packMessages(history, { budget: 800, clearResults: 1, digest: true });
  const [, , digest, , cleared] = kept;
  expect(digest).toBeInstanceOf(HumanMessage);
  expect(digest.text).toContain('convopack: digest');
  expect(cleared).toBeInstanceOf(ToolMessage);
  expect(cleared).toMatchObject({ id: 'm0', tool_call_id: 'c0', artifact: { n: 0 } });
  expect(JSON.stringify([cleared, cleared.lc_kwargs])).not.toContain('tide');
  expect(history[3].content).toContain('tide');
});

test('a stub is a real ToolMessage, even where the history has none', async () => {
  const [, , stub] = await packMessages([new HumanMessage('Go.'), calling('c'), new HumanMessage('Well?')], {
    budget: 500,
  });
  expect(stub).toBeInstanceOf(ToolMessage);
  expect(stub.tool_call_id).toBe('c');
});

test('no text of a growing history is counted twice', async () => {
  const counted = [];
  const tokenizer = (text) => counted.push(text) && text.length / 4;
  for (let end = 4; end <= history.length; end += 2)
    await packMessages(history.slice(0, end), { budget: 400, tokenizer });
  expect(counted.length).toBeGreaterThan(10);
  expect(new Set(counted).size).toBe(counted.length);
});

test('a tokenCounter is refused, not ignored', () =>
  expect(packMessages(history, { maxTokens: 9, tokenCounter: () => 1 })).rejects.toThrow(/tokenizer/));

test.each([{}, { digest: true, stable: true, pin: 'last' }])(
  'every request of an agent is valid and within budget with %o',
  async (mode) => {
    const bodies = [];
    const fetch = async (_, { body }) => {
      const id = `call_${bodies.push(JSON.parse(body))}`;
      const tool_calls = [
        { id, type: 'function', function: { name: 'read', arguments: JSON.stringify({ path: `${id}.ts` }) } },
      ];
      const message = { role: 'assistant', content: '', ...(bodies.length < 30 && { tool_calls }) };
      return Response.json({ id, choices: [{ index: 0, message, finish_reason: 'stop' }] });
    };
    const schema = z.object({ path: z.string().describe(words(60)) });
    const agent = createAgent({
      model: new ChatOpenAI({ model: 'gpt-4o', apiKey: 'none', configuration: { fetch } }),
      systemPrompt: `You read files. ${words(100)}`,
      tools: [tool(() => words(80), { name: 'read', description: words(40), schema })],
      middleware: [packMiddleware({ budget: 1200, ...mode })],
    });
    const { messages } = await agent.invoke({ messages: [new HumanMessage('Go.')] }, { recursionLimit: 100 });
    expect([bodies.length, messages.length]).toEqual([30, 60]);
    for (const body of bodies) {
      expect(validate(body).findings).toEqual([]);
      expect(stats(body).tokens).toBeLessThanOrEqual(1200);
      expect(JSON.stringify(body.messages).match(/You read files|Go\./g)).toEqual(['You read files', 'Go.']);
    }
  },
);

test.for([
  ['a blank system prompt that a repair drops', ' ', 'anthropic'],
  ['a system prompt to which a repair joins a later one', 'Be brief.', 'qwen'],
])('the middleware loses no message beside %s', async ([, prompt, target]) => {
  const messages = [
    new HumanMessage('First?'),
    new AIMessage('Yes.'),
    new SystemMessage('Use knots.'),
    new HumanMessage('Second?'),
  ];
  const request = { systemMessage: new SystemMessage(prompt), messages };
  const sent = await packMiddleware({ budget: 1000, target }).wrapModelCall(request, (packed) => packed);
  const text = JSON.stringify([sent.systemMessage, ...sent.messages].map(({ content }) => content));
  for (const words of ['First?', 'Yes.', 'Use knots.', 'Second?', prompt.trim()]) expect(text).toContain(words);
});
