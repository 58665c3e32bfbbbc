/** The trail of a collapser in code: who asked, writes that wait for their record, and its views. */
import { Writable } from 'node:stream';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { createCollapser, verifyTrail } from '../../src/api/index.js';
import { convopack, jsonl, scratch } from '../cli.js';
import { counter, FRESH, manual, nextTurn, observed } from './support.js';

afterEach(() => vi.restoreAllMocks());

test('an intent carries its principal, request id and trace context, which do not keep calls apart', async () => {
  const { wrap, ofType } = observed({ ...FRESH, scope: 'acme' });
  const tool = counter();
  const as = (principal, requestId, traceparent) => wrap('read', tool, { principal, requestId })('a', { traceparent });
  expect([await as('ann', 7, 'one'), await as(() => 'bob', 'r8', 'two')]).toEqual([1, 1]);
  expect(ofType('intent')).toMatchObject([
    { principal: 'ann', requestId: '7', traceparent: 'one' },
    { principal: 'bob', requestId: 'r8', traceparent: 'two' },
  ]);
});

test("the start holds the policy's hash, and `close` waits for the calls under way", async () => {
  const { wrap, close, events } = observed(FRESH);
  const { tool, runs } = manual();
  const write = wrap('write', tool);
  write();
  const closed = close();
  await nextTurn();
  runs[0].resolve('done');
  await closed;
  await expect(write()).rejects.toThrow('closed');
  expect(events.map(({ type }) => type)).toEqual(['start', 'intent', 'execution', 'end', 'answer', 'stop']);
  expect(verifyTrail(events).findings).toEqual([]);

  const hashOf = async (policy) => {
    const collapser = observed(policy);
    await collapser.close();
    return collapser.events[0].policy;
  };
  expect(await hashOf(structuredClone(FRESH))).toBe(events[0].policy);
  expect(await hashOf({ ...FRESH, maxReuses: 1 })).not.toBe(events[0].policy);
});

describe('requireTrail', () => {
  const full = new Error('ENOSPC');

  test.each([
    ['a function that throws', () => () => JSON.parse('')],
    ['a function that rejects', () => () => Promise.reject(full)],
    ['a stream that fails', () => new Writable({ write: (_, __, done) => setImmediate(done, full) })],
    ['a stream that was closed', () => new Writable().destroy()],
  ])('with %s, a write is refused and a read is not', async (_, sink) => {
    vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const { wrap } = createCollapser({ ...FRESH, trail: sink(), requireTrail: true });
    const tool = counter();
    await expect(wrap('write', tool)()).rejects.toThrow('the trail could not be written');
    expect(await wrap('read', tool)()).toBe(1);
  });

  test('writes run after their intents are stored and in order, unless they were aborted meanwhile', async () => {
    const [stored, ran] = [new Map(), []];
    const trail = ({ type, intent }) => type === 'intent' && new Promise((resolve) => stored.set(intent, resolve));
    const write = createCollapser({ trail, requireTrail: true }).wrap('write', (name) => ran.push(name));
    const controller = new AbortController();
    const writes = Promise.allSettled([write('a'), write('b'), write('c', { signal: controller.signal })]);
    controller.abort();
    for (const intent of [3, 2]) stored.get(intent)();
    await nextTurn();
    expect(ran).toEqual([]);
    stored.get(1)();
    await writes;
    await nextTurn();
    expect(ran).toEqual(['a', 'b']);
  });

  test('a write that yields still gives its stream', async () => {
    const { wrap } = createCollapser({ trail: nextTurn, requireTrail: true });
    const items = [];
    const write = wrap('write', async function* () {
      yield* ['working', 'done'];
    });
    for await (const item of write()) items.push(item);
    expect(items).toEqual(['working', 'done']);
  });

  test('needs a trail', () => {
    expect(() => createCollapser({ requireTrail: true })).toThrow('needs a trail');
  });
});

describe('people can read it', async () => {
  const { wrap, clock, close, events } = observed({ ...FRESH, scope: 'acme' });
  const slowly = (ms, result) => async () => {
    await nextTurn();
    clock.time += ms;
    return result();
  };
  const read = slowly(400, () => 'text');
  const pay = slowly(100, () => Promise.reject(new Error('timed out')));
  await Promise.all(['ann', 'bob'].map((principal) => wrap('read', read, { principal })('a')));
  clock.time += 400;
  await wrap('read', read, { principal: 'ann' })('a');
  await wrap('pay\u001b[2J', pay, { principal: 'bob' })().catch(String);
  await close();
  const input = jsonl(events);

  test('`show` draws which calls shared an execution, and when', () => {
    const { status, stdout } = convopack(['show'], { input, env: { COLUMNS: '80' } });
    expect(status).toBe(0);
    expect(
      stdout
        .split('\n')
        .slice(2)
        .join('\n')
        .replace(/[\da-f]{8}/g, 'HASH'),
    ).toMatchInlineSnapshot(`
      "  +0ms  ┌ e1  ran     #1  ann  read HASH                  ━━━━━       400ms  ok
        +0ms  ├ e1  joined  #2  bob  read HASH                  ─────       400ms  ok
      +800ms  └ e1  reused  #3  ann  read HASH                          ─     0ms  ok
      +800ms    e2  ran     #4  bob  pay\\u001b[2J (write) HASH          ━━  100ms  unknown (timeout)
      4 calls, 2 executions, 900ms.
      "
    `);
  });

  test('`stats` counts by tool and by principal, and takes a filter', () => {
    const cwd = scratch({ 'trail.ndjson': input });
    const stats = (...args) =>
      JSON.parse(convopack(['stats', 'trail.ndjson', '--format', 'json', ...args], { cwd }).stdout);
    expect(stats()).toMatchObject({
      calls: 4,
      executions: 2,
      saved: 2,
      unknown: 1,
      byTool: [{ tool: 'read', calls: 3, executions: 1, latency: { median: 400, max: 400 } }, { calls: 1 }],
      byPrincipal: [
        { principal: 'ann', calls: 2, saved: 1 },
        { principal: 'bob', calls: 2, saved: 1, unknown: 1 },
      ],
      mostRepeated: [{ tool: 'read', principal: 'ann', calls: 2, executions: 1, line: 2 }],
    });
    expect(stats('--principal', 'ann')).toMatchObject({ calls: 2, unknown: 0 });
  });

  test('both say so if it was edited', () => {
    const { stdout, stderr } = convopack(['stats'], { input: jsonl(events.toSpliced(2, 1)) });
    expect([stdout, stderr]).toEqual([expect.stringContaining('Principal'), expect.stringContaining('was edited')]);
  });
});

test('a loop listener that fails is named in its warning, and the trail is not called incomplete', async () => {
  const emit = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const onLoop = () => Promise.reject(new Error('No pager.'));
  const read = createCollapser({ onLoop }).wrap('read', async () => 'same');
  for (let round = 0; round < 6; round++) await read();
  await nextTurn();
  expect(emit.mock.calls.map(([message]) => message)).toEqual([
    expect.stringContaining('called onLoop, and it failed'),
  ]);
});
