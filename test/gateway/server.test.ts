import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { pack, repair, validate } from '../../src/api/index.js';
import { baseUrlsFor } from '../../src/node/gateway/command.js';
import { compressorFor } from '../../src/node/read/compression.js';
import { BIN, convopack, parseLines, scratch } from '../cli.js';
import { indexOf, noSharedData, shared } from '../shared.js';
import { BROKEN, call, longChat, send, startGateway, startUpstream } from './support.js';

const CHAT = '/v1/chat/completions';
const upstream = await startUpstream();
const gateway = {};
const post = (body, headers = {}, path = CHAT) => send(gateway.url, path, { body, headers });
const arrived = () => upstream.seen.at(-1);
const REPAIRED = JSON.stringify(repair(JSON.parse(BROKEN)).output);

beforeAll(async () => {
  Object.assign(gateway, await startGateway(['--upstream', `${upstream.url}/base`, '--max-body', '4']));
  return gateway.stop;
});
afterAll(upstream.stop);
beforeEach(() => {
  upstream.seen = [];
  upstream.answer = (_, response) => response.end('{}');
});

async function ownGateway(args, cwd = undefined) {
  const started = await startGateway(args, cwd);
  onTestFinished(started.stop);
  return started;
}

describe('a request', () => {
  test('is repaired, and keeps the bytes that no edit touches', async () => {
    const seed = '{ "seed": 12345678901234567890, ';
    await post(BROKEN.replace('{', seed));
    expect(String(arrived().body)).toBe(REPAIRED.replace('{', seed));
    expect(Number(arrived().headers['content-length'])).toBe(arrived().body.length);
  });

  test('is repaired in a worker thread if it is large', async () => {
    const padded = (body) => body.replace('Well?', 'ebb '.repeat(400_000));
    await post(padded(BROKEN));
    expect(String(arrived().body) === padded(REPAIRED)).toBe(true);
  });

  const unknownCall = {
    role: 'assistant',
    content: [{ type: 'tool_invocation', id: 'x1', name: 'moor', arguments: {} }],
  };
  test.each([
    ['is sound', JSON.stringify(longChat(2), null, '\t')],
    ['is not JSON', BROKEN.slice(0, -9)],
    ['is empty', ''],
    ['is two requests', `${BROKEN}\n${BROKEN}`],
    ['has no history', '{"prompt":"Go."}'],
    ['has a call of an unknown shape', JSON.stringify({ model: 'm', messages: [call('c1'), unknownCall] })],
  ])('that %s goes on as the same bytes', async (_, body) => {
    expect((await post(body)).status).toBe(200);
    expect(String(arrived().body)).toBe(body);
  });

  test('that is signed, or on another path, is not edited', async () => {
    await post(BROKEN, { authorization: 'AWS4-HMAC-SHA256 Credential=x' });
    await post(BROKEN, {}, '/v1/messages/count_tokens');
    expect(upstream.seen.map(({ body }) => String(body))).toEqual([BROKEN, BROKEN]);
  });

  test.each([
    ['gzip', gzipSync],
    ['br', brotliCompressSync],
    ['zstd', async (text) => (await compressorFor('zstd'))(Buffer.from(text))],
  ])('in %s is repaired, or else stays compressed', async (name, compress) => {
    await post(await compress(BROKEN), { 'content-encoding': name });
    expect([String(arrived().body), arrived().headers['content-encoding']]).toEqual([REPAIRED, undefined]);
    const sound = Buffer.from(await compress(REPAIRED));
    await post(sound, { 'content-encoding': name });
    expect([arrived().body, arrived().headers['content-encoding']]).toEqual([sound, name]);
  });

  test.skipIf(noSharedData)('that a provider accepted arrives byte for byte', async () => {
    const paths = { 'openai-c': CHAT, 'openai-responses': '/v1/responses', anthropic: '/v1/messages' };
    let count = 0;
    for (const name of readdirSync(shared('corpus/accepted')).filter((file) => file.endsWith('.jsonl'))) {
      const file = shared(`corpus/accepted/${name}`);
      const index = indexOf(file);
      for (const [row, line] of readFileSync(file, 'utf8').trimEnd().split('\n').entries()) {
        const { model } = index[row];
        const others = name.startsWith('gemini') ? `/v1beta/models/${model}:generateContent` : '/model/m/converse';
        await post(
          line,
          {},
          encodeURI(Object.entries(paths).find(([format]) => name.startsWith(format))?.[1] ?? others),
        );
        expect(String(arrived().body) === line, `${name}:${row + 1}`).toBe(true);
        count++;
      }
    }
    expect(count).toBeGreaterThan(900);
  });
});

describe('everything else passes through', () => {
  test('method, path, query, headers, status and a compressed body', async () => {
    const zipped = gzipSync('slow down');
    upstream.answer = (_, response) =>
      response
        .writeHead(429, { 'retry-after': '3', 'set-cookie': ['a=1', 'b=2'], 'content-encoding': 'gzip' })
        .end(zipped);
    const reply = await send(gateway.url, '/v1/files/%2F?key=k', {
      method: 'PUT',
      body: 'x',
      headers: { 'x-api-key': 'k' },
    });
    const host = new URL(upstream.url).host;
    expect(arrived()).toMatchObject({
      method: 'PUT',
      url: '/base/v1/files/%2F?key=k',
      headers: { 'x-api-key': 'k', host },
    });
    expect(reply).toMatchObject({
      status: 429,
      bytes: zipped,
      headers: { 'retry-after': '3', 'set-cookie': ['a=1', 'b=2'] },
    });
  });

  test('a reply streams as it comes, and a client that hangs up ends the request', async () => {
    const ended = new Promise((resolve) => {
      upstream.answer = (_, response) => response.on('close', resolve).write('first');
    });
    const reader = (await fetch(gateway.url + CHAT, { method: 'POST', body: BROKEN })).body.getReader();
    expect(String(Buffer.from((await reader.read()).value))).toBe('first');
    await reader.cancel();
    await ended;
  });

  test('a client that hangs up before any reply ends the request too', async () => {
    const controller = new AbortController();
    const ended = new Promise((resolve) => {
      upstream.answer = (_, response) => response.on('close', resolve) && controller.abort();
    });
    await expect(
      fetch(gateway.url + CHAT, { method: 'POST', body: BROKEN, signal: controller.signal }),
    ).rejects.toThrow();
    await ended;
    expect(upstream.seen).toHaveLength(1);
  });

  test('a reply that breaks off does not look whole', async () => {
    upstream.answer = (_, response) => response.write('first', () => setTimeout(20).then(() => response.destroy()));
    await expect(post(BROKEN)).rejects.toThrow(/aborted/);
  });

  test('a request that the upstream has read is not sent again when a reused connection breaks', async () => {
    await post(BROKEN);
    upstream.answer = (_, response) => response.destroy();
    expect((await post(BROKEN)).status).toBe(502);
    expect(upstream.seen).toHaveLength(2);
  });

  test("an idle connection is closed before the upstream's own limit, and a slow reply is waited for", async () => {
    const { url } = await ownGateway(['--upstream', upstream.url]);
    const sockets = [];
    upstream.answer = async (_, response) => {
      if (sockets.push(response.socket) === 2) await setTimeout(1200);
      response.setHeader('Connection', 'keep-alive').setHeader('Keep-Alive', 'timeout=2').end('{}');
    };
    await send(url, CHAT, { body: BROKEN });
    expect((await send(url, CHAT, { body: BROKEN })).status).toBe(200);
    // The server's own time-out destroys a socket, so an `end` comes from the gateway.
    await once(sockets[1], 'end');
  });

  test('a WebSocket is refused with a 426, and an offer of HTTP/2 is ignored', async () => {
    const headers = { connection: 'Upgrade', upgrade: 'websocket' };
    expect((await send(gateway.url, '/v1/responses', { method: 'GET', headers })).status).toBe(426);
    expect((await post(BROKEN, { ...headers, upgrade: 'h2c' })).status).toBe(200);
    expect(String(arrived().body)).toBe(REPAIRED);
  });
});

describe('safety', () => {
  test.each([
    { host: 'pages.example' },
    { origin: 'https://pages.example' },
    { origin: 'null' },
    { 'sec-fetch-site': 'cross-site' },
  ])('a request with %j is refused', async (headers) => {
    for (const path of [CHAT, '/convopack/validate']) expect((await post(BROKEN, headers, path)).status).toBe(403);
    expect(upstream.seen).toEqual([]);
  });

  test('no request line, header or redirect leads to another server', async () => {
    const other = await startUpstream();
    onTestFinished(other.stop);
    const { host, hostname, port } = new URL(other.url);
    upstream.answer = (_, response) => response.writeHead(307, { location: other.url }).end();
    expect((await post(BROKEN, {}, other.url + CHAT)).status).toBe(400);
    expect((await post(BROKEN, { host, 'x-forwarded-host': host }, `//${host}${CHAT}`)).status).toBe(307);
    const tunnel = request({
      hostname,
      port: new URL(gateway.url).port,
      method: 'CONNECT',
      path: `${hostname}:${port}`,
    }).end();
    expect((await once(tunnel, 'connect'))[0].statusCode).toBe(405);
    expect(other.seen).toEqual([]);
  });

  test("a body past the limit gets a 413 in the provider's shape", async () => {
    const huge = Buffer.alloc(5 << 20, ' ');
    const replies = [
      await post(huge, {}, '/v1/messages'),
      await post(huge, { 'transfer-encoding': 'chunked' }),
      await post(gzipSync(huge), { 'content-encoding': 'gzip' }, '/v1beta/models/m:generateContent'),
    ];
    expect(replies.map((reply) => [reply.status, reply.json()])).toMatchObject([
      [413, { type: 'error', error: { type: 'request_too_large' } }],
      [413, { error: { type: 'invalid_request_error', message: expect.stringContaining('4 MiB') } }],
      [413, { error: { code: 413, status: 'INVALID_ARGUMENT' } }],
    ]);
    expect(upstream.seen).toEqual([]);
  });

  test('an upstream that is down gives a 502', async () => {
    const gone = await startUpstream();
    const { url } = await ownGateway(['--upstream', gone.url]);
    gone.stop();
    const reply = await send(url, '/v1/messages', { body: '{}' });
    expect([reply.status, reply.json().error.type]).toEqual([502, 'api_error']);
  });

  test.each([{ upstream: 'http://127.0.0.1:1' }, { commands: { serve: { host: '0.0.0.0' } } }])(
    'a config file cannot hold %j',
    (config) => {
      const { status, stderr } = convopack(['serve'], {
        cwd: scratch({ 'convopack.config.json': JSON.stringify(config) }),
      });
      expect([status, stderr]).toEqual([2, expect.stringContaining('can only be given on the command line')]);
    },
  );
});

test('the log, the report and the record', async () => {
  const cwd = scratch();
  const { url, stop } = await ownGateway(
    ['--upstream', upstream.url, '-b', '300', '--report', 'edits', '--record', 'seen.jsonl'],
    cwd,
  );
  const unfit = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'SECRET '.repeat(900) }] });
  const bodies = [JSON.stringify(JSON.parse(BROKEN), null, 1), REPAIRED, JSON.stringify(longChat(9)), unfit];
  for (const body of [...bodies, '{"SECRET'])
    await send(url, `${CHAT}?key=SECRET`, { body, headers: { authorization: 'SECRET' } });
  expect(String(upstream.seen[3].body)).toBe(unfit);

  const log = await stop();
  expect(log.split('\n').slice(1, -1)).toEqual([
    expect.stringMatching(/#1 openai-chat: dangling-call; \d+ → \d+ tokens; \d+ ms$/),
    expect.stringMatching(/#3 openai-chat: over-budget ×14; /),
    expect.stringMatching(/#4 openai-chat: sent as it came: .* does not fit/),
    expect.stringMatching(/#5 openai-chat: sent as it came/),
    expect.stringMatching(/^convopack served 5 requests: 2 changed/),
  ]);
  const report = readFileSync(join(cwd, 'edits'), 'utf8');
  expect(log + report).not.toContain('SECRET');
  expect(parseLines(report).slice(0, 2)).toMatchObject([
    { command: 'serve' },
    { request: 1, reason: 'dangling-call', callId: 'c1' },
  ]);
  expect(parseLines(readFileSync(join(cwd, 'seen.jsonl'), 'utf8'))).toEqual(bodies.map((body) => JSON.parse(body)));
  expect(statSync(join(cwd, 'seen.jsonl')).mode & 0o777).toBe(0o600);
  expect(convopack(['validate', 'seen.jsonl'], { cwd }).stdout).toMatch(/seen.jsonl:1 +error +dangling-call/);
});

test("its own paths give the library's results, with no upstream", async () => {
  const { url } = await ownGateway([]);
  const ask = async (path, value) => (await send(url, `/convopack/${path}`, { body: JSON.stringify(value) })).json();
  const asJson = (value) => JSON.parse(JSON.stringify(value));
  const [broken, long] = [JSON.parse(BROKEN), longChat(9)];
  expect(await ask('validate', broken)).toEqual(asJson(validate(broken)));
  expect(await ask('repair?dangling=drop', broken)).toEqual(asJson(repair(broken, { dangling: 'drop' })));
  expect(await ask('pack?budget=0.5k&digest', long)).toEqual(asJson(pack(long, { budget: 500, digest: true })));
  expect((await ask('pack?budget=5', long)).error.minimum).toBeGreaterThan(5);
  expect((await ask('pack?summarize=id', long)).error.code).toBe('INVALID_OPTION');
  expect((await send(url, '/convopack/health', { method: 'GET' })).status).toBe(200);
  expect((await send(url, CHAT, { body: BROKEN })).status).toBe(404);
});

describe('with a command', () => {
  const start = (script) =>
    spawn(process.execPath, [BIN, 'serve', '--upstream', upstream.url, '--', process.execPath, '-e', script]);

  test('its exit code and its signals pass', async () => {
    expect((await once(start('process.exit(7)'), 'exit'))[0]).toBe(7);
    const child = start("process.on('SIGTERM', () => process.exit(9)); console.log(1); setInterval(() => {}, 999)");
    await once(child.stdout, 'data');
    child.kill('SIGTERM');
    expect((await once(child, 'exit'))[0]).toBe(9);
  });

  test("in front of one maker, no other maker's base URL is set", () => {
    const variables = baseUrlsFor('G', new URL('https://api.anthropic.com'), 'claude');
    expect(variables).toEqual({ CONVOPACK_URL: 'G', ANTHROPIC_BASE_URL: 'G' });
  });
});
