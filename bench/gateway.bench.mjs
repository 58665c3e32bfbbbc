// The gateway beside a bare proxy that parses each request. All servers are on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { fileURLToPath } from 'node:url';
import { stats } from '../dist/index.js';
import { figure, report, times, whole } from './figures/report.mjs';
import { median } from './measure.mjs';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const children = [];
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
});

async function start(...args) {
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  children.push(child);
  const [line] = await once(child.stderr, 'data');
  child.stderr.resume();
  return { url: /http:[^\s,]+/.exec(String(line))[0], pid: child.pid };
}

const upstream = await start(here('gateway/servers.mjs'), 'upstream');
const bare = await start(here('gateway/servers.mjs'), 'bare', upstream.url);
const serve = (...flags) =>
  start(here('../bin/convopack.js'), 'serve', '--upstream', upstream.url, '--port', '0', ...flags);
const checking = await serve();
const packing = await serve('-b', '32k', '--stable');

const agent = new Agent({ keepAlive: true });

/** Resolves to the reply's text, the round trip, and the longest wait between two of its chunks. */
function post({ url }, body, query = '') {
  return new Promise((resolve, reject) => {
    const begun = performance.now();
    const outgoing = request(`${url}/v1/chat/completions${query}`, { method: 'POST', agent }, (reply) => {
      let [text, gap, last] = ['', 0, performance.now()];
      reply.on('data', (chunk) => {
        text += chunk;
        gap = Math.max(gap, performance.now() - last);
        last = performance.now();
      });
      reply.on('end', () => {
        if (reply.statusCode === 200) resolve({ text, gap, ms: performance.now() - begun });
        else reject(new Error(text));
      });
    });
    outgoing.on('error', reject).end(body);
  });
}

// A coding agent's history: each step reads a stretch of this project's source.
const files = readdirSync(here('../src'), { recursive: true }).filter((file) => file.endsWith('.ts'));
const source = files.map((file) => readFileSync(here(`../src/${file}`), 'utf8')).join('\n');
const stepOf = (step) => [
  ...(step % 10 === 0 ? [{ role: 'user', content: `Now look at part ${step}.` }] : []),
  {
    role: 'assistant',
    content: `I will read part ${step}.`,
    tool_calls: [{ id: `call_${step}`, type: 'function', function: { name: 'read', arguments: `{"part":${step}}` } }],
  },
  {
    role: 'tool',
    tool_call_id: `call_${step}`,
    content: `${step}: ${source.substr((step * 2500) % (source.length - 2500), 2500)}`.toWellFormed(),
  },
];
const historyOf = (steps, first = 0) => ({
  model: 'gpt-4o',
  messages: Array.from({ length: steps }, (_, step) => stepOf(first + step)).flat(),
});
const bodyOf = (...span) => Buffer.from(JSON.stringify(historyOf(...span)));

// The history grows from 140 steps to 170, twelve times over, each time on other text. The first four are a warm-up.
const trips = { bare: [], checking: [], packing: [] };
for (let round = 0; round < 12; round++) {
  for (let steps = 140; steps < 170; steps++) {
    const body = bodyOf(steps, round * 200);
    for (const [name, server] of Object.entries({ bare, checking, packing })) {
      const { ms } = await post(server, body);
      if (round >= 4) trips[name].push(ms);
    }
  }
}
const { tokens } = stats(historyOf(155));
const [floor, checked, packed] = Object.values(trips).map(median);

const [STREAMS, EVENTS] = [200, 120];
const expected = Array.from({ length: EVENTS }, (_, event) => `data: ${event}\n\n`).join('');
const huge = bodyOf(15_000);

/** Returns the longest wait between two events of any stream, while a huge request goes through the same server. */
async function longestWait(server) {
  const streams = Promise.all(Array.from({ length: STREAMS }, () => post(server, bodyOf(1), `?events=${EVENTS}`)));
  await new Promise((resolve) => setTimeout(resolve, 1000));
  await post(server, huge);
  const replies = await streams;
  if (replies.some(({ text }) => text !== expected)) throw new Error('a stream was damaged');
  return Math.max(...replies.map(({ gap }) => gap));
}
const waits = [await longestWait(bare), await longestWait(packing)];

const REQUESTS = 30_000;

/** Only Linux tells another process's memory. */
async function describeMemory() {
  const server = await serve('-b', '1k');
  const resident = () =>
    Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))[1]) * 1.024e-3;
  const sizes = [];
  for (let sent = 0; sent < REQUESTS; sent += 10) {
    await Promise.all(Array.from({ length: 10 }, (_, index) => post(server, bodyOf(2, (sent + index) * 10))));
    if (sent % 500 === 0) sizes.push(resident());
  }
  const [early, late] = [sizes.slice(0, sizes.length / 2), sizes.slice(sizes.length / 2)].map((half) =>
    figure(Math.max(...half), 'MB'),
  );
  return `Over ${whole(REQUESTS)} small requests that need packing, the gateway's memory peaks at ${early} in the first half and at ${late} in the second.`;
}

await report({
  title: 'The gateway',
  blocks: [
    `\`serve\` runs on loopback beside a floor: a bare proxy that only parses each request and passes it on. The request is
    a coding history of about ${whole(tokens / 1000)}k tokens that grows by a step each time, and the upstream answers at once.`,
    Object.entries({ 'The bare proxy': floor, '`serve`': checked, '`serve -b 32k --stable`': packed }).map(
      ([name, ms]) => ({
        Through: name,
        'Median round trip': figure(ms, 'ms'),
        'Against the floor': times(ms / floor),
      }),
    ),
    `While a request of ${figure(huge.length / 1e6, 'MB')} is packed, ${STREAMS} streams with an event every 50 ms lose no byte. The longest
    wait between two events is ${figure(waits[1], 'ms')}, and ${figure(waits[0], 'ms')} through the bare proxy.
    ${process.platform === 'linux' ? await describeMemory() : ''}`,
  ],
});

// The runner takes the time of a process that was not waited for as another program's.
agent.destroy();
await Promise.all(children.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
