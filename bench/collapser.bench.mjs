// What collapsing costs: the proxy beside a direct MCP round trip, the wrapper beside dataloader, and its memory.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import DataLoader from 'dataloader';
import { createCollapser } from '../dist/index.js';
import { figure, report, times, whole } from './figures/report.mjs';
import { inTurns, scratchFolder, timed, withVersion } from './measure.mjs';
import { BIN } from './programs.mjs';

const SERVER = '../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js';
const folder = scratchFolder();
const file = join(folder, 'a.txt');
writeFileSync(file, 'A line of text.\n'.repeat(64));

/** Median round trips. The proxy is given no `--ttl` and one call at a time, so it collapses none. */
async function roundTrips(label, call) {
  const server = [fileURLToPath(new URL(SERVER, import.meta.url)), folder];
  const proxy = (...flags) => [BIN, 'proxy', '--read-only', call.name, ...flags, '--', process.execPath, ...server];
  const routes = {
    Direct: { args: server },
    'Through the proxy': { args: proxy() },
    'With a trail': { args: proxy('--trail', join(folder, 'plain.ndjson')) },
    'With a keyed trail': {
      args: proxy('--trail', join(folder, 'keyed.ndjson')),
      env: { CONVOPACK_TRAIL_KEY: 'a key for the benchmark' },
    },
  };
  const clients = [];
  for (const [name, route] of Object.entries(routes)) {
    clients.push(new Client({ name, version: '1' }));
    await clients.at(-1).connect(new StdioClientTransport({ command: process.execPath, stderr: 'ignore', ...route }));
  }
  async function ask(client) {
    const { isError, content } = await client.callTool(call);
    if (isError) throw new Error(JSON.stringify(content));
  }
  const measures = clients.map((client) => () => timed(() => ask(client), 100));
  await inTurns(10, measures);
  const [direct, ...proxied] = await inTurns(15, measures);
  for (const client of clients) await client.close();
  const ratios = Object.keys(routes)
    .slice(1)
    .map((name, index) => [name, times(proxied[index] / direct)]);
  return { 'Round trip': label, Direct: figure(1000 * direct, 'µs'), ...Object.fromEntries(ratios) };
}

const lookup = async ({ id }) => ({ id, name: 'Ada Lovelace', tags: ['a', 'b'] });
const lookupAll = (inputs) => Promise.all(inputs.map(lookup));
const wrapped = (rule, options) =>
  createCollapser({ tools: { lookup: { readOnly: true, ttl: '30s', ...rule } }, ...options }).wrap('lookup', lookup);
const discard = { write() {} };

function dataloader() {
  const loader = new DataLoader(lookupAll, { cacheKeyFn: JSON.stringify });
  return (input) => loader.load(input);
}

const WRAPPERS = {
  '`dataloader`': dataloader,
  Wrapper: () => wrapped(),
  Batching: () => wrapped({ batch: lookupAll }),
  'With a trail, discarded': () => wrapped({}, { trail: discard }),
};

/** Calls go ten at a time, as in a model's step. `idOf` decides how many are repeats. */
async function costsPerCall(label, idOf) {
  const calls = 30_000;
  async function callAll(call) {
    for (let done = 0; done < calls; done += 10) {
      await Promise.all(Array.from({ length: 10 }, (_, n) => call({ id: idOf(done + n), fields: 'all' })));
    }
  }
  const totals = await inTurns(
    5,
    Object.values(WRAPPERS).map((make) => () => timed(() => callAll(make()), 1)),
  );
  const costs = Object.keys(WRAPPERS).map((name, index) => [name, figure((1000 * totals[index]) / calls, 'µs')]);
  return { 'Cost of a call': label, ...Object.fromEntries(costs) };
}

/** Returns the size of the heap in MB after each of these numbers of distinct calls. */
async function heapsAfter(counts) {
  const read = wrapped({ ttl: '1d' }, { trail: discard });
  const { signal } = new AbortController();
  const heaps = [];
  for (let id = 1; id <= counts.at(-1); id++) {
    await read({ id }, { scope: id % 5000, signal: id % 10 === 0 ? signal : undefined });
    if (!counts.includes(id)) continue;
    globalThis.gc();
    heaps.push(process.memoryUsage().heapUsed / 1e6);
  }
  return heaps;
}

const [FEW, MANY] = [100_000, 500_000];
const [early, late] = await heapsAfter([FEW, MANY]);

await report({
  title: 'Collapsing at run time',
  blocks: [
    `Round trips are medians from the MCP SDK's client to \`server-filesystem\`, with no call collapsed.`,
    [
      await roundTrips('`read_text_file`, 1 KiB', { name: 'read_text_file', arguments: { path: file } }),
      await roundTrips('`list_allowed_directories`', { name: 'list_allowed_directories', arguments: {} }),
    ],
    `The library's wrapper runs beside ${withVersion('dataloader')} with its batching and its cache, around a tool that
    answers at once. Calls go ten at a time.`,
    [await costsPerCall('All distinct', (n) => n), await costsPerCall('100 inputs, repeated', (n) => n % 100)],
    `Unlike \`dataloader\`, the wrapper copies results, expires them and bounds its memory. The process's heap is
    ${figure(early, 'MB')} after ${whole(FEW)} distinct calls in 5,000 scopes, and ${figure(late, 'MB')} after ${whole(MANY)}.`,
  ],
});
