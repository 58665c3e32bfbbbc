/** The packed tarball in real bundlers and runtimes. They are large, so they are installed beside it, and only here. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { buildSync, transformSync } from 'esbuild';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { launchChromium, noChromium } from '../chromium.js';
import { ROOT, read } from '../ci/logs.js';
import { addApps, expectToBeSmall, expectToFitAnEdgeHost, referenceResult, resultOf, vocabulariesIn } from './apps.js';
import { attempt, copyOfSources, run } from './support.js';

const TOOLS = ['webpack@5', 'next@16', 'react@19', 'react-dom@19', 'workerd@1', 'jest@30', '@langchain/core@1'];
const NEXT_ENV = { NEXT_TELEMETRY_DISABLED: '1' };

const folder = mkdtempSync(join(tmpdir(), 'convopack-'));
const project = join(folder, 'project');
const tool = (name) => createRequire(join(project, 'package.json'))(name);
const bin = (name) => join(project, 'node_modules/.bin', name);
let reference: unknown;

function write(files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), content);
  }
}

beforeAll(() => {
  const sources = copyOfSources(join(folder, 'sources'));
  symlinkSync(join(ROOT, 'node_modules'), join(sources, 'node_modules'));
  const tarball = join(sources, run(sources, 'npm', 'pack').trim());
  write({ 'package.json': '{"type":"module"}' });
  run(project, 'npm', 'install', '--no-audit', '--no-fund', tarball, ...TOOLS);
  addApps(project);
  reference = referenceResult(project);
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return server;
}

/** Starts a server on a free port of the loopback, and returns its address once it answers. */
async function serve(command, argsFor) {
  const probe = await listen();
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const env = { ...process.env, ...NEXT_ENV };
  const child = spawn(command, argsFor(port), { cwd: project, env, stdio: ['ignore', 'ignore', 'inherit'] });
  onTestFinished(() => void child.kill());
  const address = `http://127.0.0.1:${port}`;
  await vi.waitFor(() => fetch(address), { timeout: 60_000, interval: 200 });
  return address;
}

const jsonAt = async (url) => (await fetch(url)).json();

/** Opens a page in Chromium, and returns the JSON that the page puts in its `<output>`. */
async function outputOfPage(url) {
  expect(noChromium, 'install chromium, or give its path in CHROMIUM').toBe(false);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const failure = new Promise((_, reject) => page.on('pageerror', reject));
  const output = page.goto(url).then(() => page.locator('output:not(:empty)').textContent());
  return JSON.parse(await Promise.race([output, failure]));
}

const bundle = (contents, options) =>
  buildSync({ stdin: { contents, resolveDir: project }, bundle: true, format: 'esm', write: false, ...options })
    .outputFiles[0].text;

describe('webpack', () => {
  async function compile(entry, target) {
    const output = { path: project, filename: `${target}-${entry}.cjs`, library: { type: 'commonjs2' } };
    const config = { mode: 'production', context: project, entry: `./${entry}.js`, target, output, performance: false };
    const { errors, warnings } = (await promisify(tool('webpack'))(config)).toJson('errors-warnings');
    expect([...errors, ...warnings]).toEqual([]);
    return output.filename;
  }

  it.each(['node', 'web'])('bundles an app that packs, for %s', async (target) => {
    const file = await compile('uses-everything', target);
    expectToFitAnEdgeHost(read(project, file));
    expect(resultOf(project, file)).toEqual(reference);
  });

  it('keeps an app that only validates small', async () => {
    expectToBeSmall(read(project, await compile('only-validates', 'web')));
  });
});

describe('Next', () => {
  const route = (runtime) => `
    import { run } from '../../../uses-everything.js';
    export const runtime = '${runtime}';
    export const dynamic = 'force-dynamic';
    export const GET = async () => Response.json(await run());`;
  const page = (app, name) => `'use client';
    import { useEffect, useState } from 'react';
    import { ${name} } from '../../${app}.js';
    export default function Page() {
      const [text, setText] = useState('');
      useEffect(() => void Promise.resolve(${name}()).then(JSON.stringify).then(setText), []);
      return <output>{text}</output>;
    }`;

  function build(app, bundler, files) {
    // With webpack, Next fails to build any edge route under `"type": "module"`, so the app has its own manifest.
    write({ [`${app}/package.json`]: '{}' });
    write({ [`${app}/app/layout.js`]: 'export default ({ children }) => <html><body>{children}</body></html>;' });
    write(Object.fromEntries(Object.entries(files).map(([name, code]) => [`${app}/app/${name}`, code])));
    const { status, stdout, stderr } = attempt(project, bin('next'), ['build', app, bundler], NEXT_ENV);
    expect(status, stdout + stderr).toBe(0);
    expect(stdout + stderr).not.toContain('node_modules/convopack');
    return serve(bin('next'), (port) => ['start', app, '--hostname', '127.0.0.1', '--port', port]);
  }

  describe.each(['--turbopack', '--webpack'])('built with %s', (bundler) => {
    it('packs in a route, an edge route and a client component', async () => {
      const address = await build(`packs${bundler}`, bundler, {
        'page.js': page('uses-everything', 'run'),
        'node/route.js': route('nodejs'),
        'edge/route.js': route('edge'),
      });
      expect(await jsonAt(`${address}/node`)).toEqual(reference);
      expect(await jsonAt(`${address}/edge`)).toEqual(reference);
      expect(await outputOfPage(address)).toEqual(reference);
    });

    it('sends no vocabulary with a page that only validates', async () => {
      const app = `validates${bundler}`;
      const address = await build(app, bundler, { 'page.js': page('only-validates', 'rulesBroken') });
      expect(await outputOfPage(address)).toEqual(['orphan-result']);
      const assets = join(project, app, '.next/static');
      const scripts = readdirSync(assets, { recursive: true }).filter((name) => name.endsWith('.js'));
      const code = scripts.map((name) => read(assets, name)).join();
      expect(code).toContain('orphan-result');
      expect(vocabulariesIn(code)).toBe(0);
    });
  });
});

it('runs in workerd, with no compatibility flag', async () => {
  const worker = `
    import { run } from './uses-everything.js';
    export default { fetch: async () => Response.json(await run()) };`;
  // These are the conditions that Wrangler bundles with.
  write({ 'worker.js': bundle(worker, { conditions: ['workerd', 'worker', 'browser'] }) });
  expectToFitAnEdgeHost(read(project, 'worker.js'));
  write({
    'worker.capnp': `
      using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (
        services = [(name = "app", worker = (
          modules = [(name = "worker.js", esModule = embed "worker.js")],
          compatibilityDate = "2024-01-01"
        ))],
        sockets = [(name = "http", http = (), service = "app")]
      );`,
  });
  const argsFor = (port) => ['serve', 'worker.capnp', `--socket-addr=http=127.0.0.1:${port}`];
  expect(await jsonAt(await serve(tool('workerd').default, argsFor))).toEqual(reference);
});

it('runs in Chromium, from the files as they are published', async () => {
  const entries = ['', '/ai-sdk', '/langchain'];
  const imports = entries.map((entry) => [`convopack${entry}`, `/node_modules/convopack/dist${entry || '/index'}.js`]);
  const page = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><output></output>
    <script type="importmap">${JSON.stringify({ imports: Object.fromEntries(imports) })}</script>
    <script type="module">
      import { run } from '/uses-everything.js';
      document.querySelector('output').textContent = JSON.stringify(await run());
    </script>`;
  const server = await listen(({ url }, response) => {
    response.setHeader('content-type', url === '/' ? 'text/html' : 'text/javascript');
    response.end(url === '/' ? page : read(project, url));
  });
  expect(await outputOfPage(`http://127.0.0.1:${server.address().port}/`)).toEqual(reference);
});

it("runs under Jest's defaults", () => {
  write({
    'jest/package.json': '{}',
    'jest/app.js': transformSync(read(project, 'uses-everything.js'), { format: 'cjs' }).code,
    'jest/app.test.js': `
      const { AIMessage, HumanMessage, ToolMessage } = require('@langchain/core/messages');
      const { packMessages } = require('convopack/langchain');

      test('gives what Node gives', async () => {
        expect(await require('./app.js').run()).toEqual(${JSON.stringify(reference)});
      });

      test('makes a real message of a result that it adds', async () => {
        const call = new AIMessage({ content: '', tool_calls: [{ id: 'a', name: 'tide', args: {} }] });
        const packed = await packMessages([new HumanMessage('Tide?'), call, new HumanMessage('Well?')], { budget: 500 });
        expect(packed[2]).toBeInstanceOf(ToolMessage);
      });`,
  });
  run(join(project, 'jest'), bin('jest'));
});
