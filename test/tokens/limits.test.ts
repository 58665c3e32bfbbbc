import { describe, expect, test } from 'vitest';
import { ConvopackError, pack, stats, validate } from '../../src/api/index.js';
import { limitsOf } from '../../src/targets/limits.js';
import { convopack, scratch } from '../cli.js';

test.each([
  ['gpt-4', 8192],
  ['gpt-4-1106-preview', 128_000],
  ['gpt-4.1-2025-04-14', 1_047_576],
  ['ft:gpt-4o-mini-2024-07-18:acme:tides:9x', 128_000],
  ['gpt-3.5-turbo-0125', 16_385],
  ['gpt-3.5-turbo-0613', 4096],
  ['gpt-4o-realtime-preview-2024-12-17', 32_000],
  ['gpt-5-chat-latest', 128_000],
  ['gpt-5-mini', 272_000],
  ['gpt-5.1-codex-max', 272_000],
  ['gpt-5.6-cyber', 272_000],
  ['gpt-5.3-codex-spark', 100_000],
  ['openai/gpt-5.4', 922_000],
  ['openai.gpt-5.4', 272_000],
  ['anthropic.claude-v2', 100_000],
  ['claude-3-7-sonnet-latest', 200_000],
  ['arn:aws:bedrock:us-east-1:123:inference-profile/us.anthropic.claude-sonnet-4-5-20250929-v1:0', 200_000],
  ['claude-sonnet-4-5[1m]', 1_000_000],
  ['claude-opus-9', 1_000_000],
  ['sonnet', 200_000],
  ['models/gemini-2.5-flash', 1_048_576],
  ['gemini-2.5-flash-image', undefined],
  ['mistral-large-2402', 32_000],
  ['mistral.mistral-large-2402-v1:0', 32_000],
  ['mistral-large-2411', 128_000],
  ['mistral-large-2512', 262_144],
  ['deepseek-chat', 1_000_000],
  ['deepseek/deepseek-chat', 128_000],
  ['gpt-5.5', 922_000],
  ['meta-llama/Llama-3.3-70B-Instruct', 131_072],
  ['llama3.1:8b-instruct-q4_K_M', 131_072],
  ['meta.llama3-8b-instruct-v1:0', 8192],
  ['Qwen/Qwen3-32B', 40_960],
  ['grok-4-0709', 256_000],
  ['moonshotai/Kimi-K2-Thinking', 262_144],
  ['glm-4.7', 202_752],
  ['us.amazon.nova-pro-v1:0', 300_000],
  ['command-a-03-2025', 256_000],
  ['constructor', undefined],
  ['helsinki/opus-mt', undefined],
])('%s takes %s tokens of input', (name, tokens) => {
  const { window, maxInput = window } = limitsOf(name);
  expect(maxInput).toBe(tokens);
});

test('prices and reply limits come from the catalogue', () => {
  expect(limitsOf('gpt-4o-2024-08-06')).toMatchObject({ maxOutput: 16_384, prices: { input: 2.5, output: 10 } });
  expect(limitsOf('claude-sonnet-4-5-20250929').prices).toMatchObject({
    input: 3,
    cacheRead: 0.3,
    cacheWrite: 3.75,
    long: { above: 200_000, input: 6 },
  });
  expect(limitsOf('llama3.1:8b').prices).toBeUndefined();
});

const chat = (turns) =>
  Array.from({ length: turns }, (_, index) => ({
    role: index % 2 ? 'assistant' : 'user',
    content: 'tide '.repeat(20),
  }));
const models = { small: { window: '1k' } };

describe('with no budget', () => {
  const blocks = (key, role = 'assistant') =>
    chat(81).map((message) => ({ role: message.role === 'user' ? 'user' : role, [key]: [{ text: message.content }] }));

  test.each([
    ['openai-chat', { messages: chat(81), max_tokens: 400 }],
    ['openai-chat', { messages: chat(81), max_tokens: 10, max_completion_tokens: 400 }],
    ['openai-responses', { input: chat(81), max_output_tokens: 400 }],
    ['anthropic', { messages: chat(81), max_tokens: 400 }],
    ['gemini', { contents: blocks('parts', 'model'), generationConfig: { maxOutputTokens: 400 } }],
    ['bedrock', { messages: blocks('content'), inferenceConfig: { maxTokens: 400 } }],
  ])('the reply limit of a %s request is left free', (from, request) => {
    const { tokens } = pack(request, { from, model: 'small', models });
    expect(tokens).toBeLessThanOrEqual(600);
    expect(tokens).toBeGreaterThan(500);
  });

  const request = { model: 'small', messages: chat(81), max_tokens: 400 };
  const tokensWith = (options) => Math.ceil(pack(request, { models, ...options }).tokens / 100) * 100;

  test('a larger reserve wins, a budget ignores the limit, and the longest reply caps it', () => {
    expect(tokensWith({ reserve: 700 })).toBe(300);
    expect(tokensWith({ budget: 900 })).toBe(900);
    expect(tokensWith({ models: { small: { window: 1000, maxOutput: 100 } } })).toBe(900);
  });

  test('a reply limit that fills the window is an error', () => {
    expect(() => pack({ ...request, max_tokens: 1000 }, { models })).toThrow(/reply limit leaves nothing of 1000/);
  });
});

describe("the user's own models", () => {
  test('one that is like a known model is counted as that is', () => {
    const like = stats(chat(3), { model: 'bot', models: { bot: { like: 'claude-opus-5' } } });
    expect(like.tokens).toBe(stats(chat(3), { model: 'claude-opus-5' }).tokens);
    expect(like.tokens).not.toBe(stats(chat(3), { model: 'bot' }).tokens);
  });

  test('the config file overrides a known window', () => {
    const cwd = scratch({ 'convopack.config.json': JSON.stringify({ models: { 'gpt-5': { window: 200 } } }) });
    const { status, stdout } = convopack(['pack'], {
      cwd,
      input: JSON.stringify({ model: 'gpt-5', messages: chat(41) }),
    });
    expect(status).toBe(0);
    expect(stats(JSON.parse(stdout)).tokens).toBeLessThanOrEqual(200);
  });

  test.each([{ windw: 5 }, { window: true }, { like: 'nobody' }, { prices: { input: 1 } }, 5])(
    '%j is refused',
    (bot) => {
      expect(() => stats(chat(1), { models: { bot } })).toThrow(ConvopackError);
    },
  );
});

test('a model that is `like` another is judged by the rules of that one and its host', () => {
  const messages = [
    { role: 'developer', content: 'Be brief.' },
    { role: 'user', content: 'Tide at Brest?' },
  ];
  const rulesFor = (options) => validate({ model: 'bot', messages }, options).findings.map(({ rule }) => rule);
  expect(rulesFor({})).toEqual([]);
  expect(rulesFor({ models: { bot: { like: 'mistral-large-latest' } } })).toEqual(['developer-role']);
});
