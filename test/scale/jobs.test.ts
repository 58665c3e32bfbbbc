import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { BIN, convopack, jsonl, scratch } from '../cli.js';
import { conversation, log, TRACE_THREADS, threadsIn } from './logs.js';

/** Enough for two workers. */
const LARGE = log(3300);
const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');

function resultOf(args, options) {
  const { status, bytes, stderr } = convopack(args, options);
  return { status, size: bytes.length, stdout: digest(bytes), stderr };
}

describe('the number of jobs', () => {
  it.each([
    [1, ['validate', '--format', 'ndjson']],
    [0, ['stats', '--format', 'json']],
    [0, ['pack', '-b', '600']],
    [0, ['repair', '--dry-run']],
    [0, ['collapse', '--read-only', 'route']],
    [0, ['convert', '--to', 'anthropic']],
    [0, ['show', '--faults']],
  ])('changes nothing in what comes out: %i, %j', (status, args) => {
    const cwd = scratch({ log: LARGE });
    const alone = resultOf([...args, '--jobs', '1', 'log'], { cwd });
    expect(alone.status).toBe(status);
    expect(alone.size + alone.stderr.length).toBeGreaterThan(500);
    expect(resultOf([...args, '--jobs', '3', 'log'], { cwd })).toEqual(alone);
  });

  it('changes nothing on standard input, up to a refusal on a late line', () => {
    const cwd = scratch({ log: `${LARGE}${'['.repeat(600)}\n${log(10)}` });
    const { status, stdout, stderr } = convopack(['repair', '--jobs', '3'], { input: readFileSync(join(cwd, 'log')) });
    expect([status, stderr]).toEqual([2, expect.stringContaining('<stdin>:3307: a record is nested deeper')]);
    expect(digest(stdout)).toBe(digest(convopack(['repair', '--jobs', '1', 'log'], { cwd }).bytes));
    expect(stdout.split('\n').filter(Boolean)).toHaveLength(3300);
  });

  it('changes nothing over many files, with some skipped and some refused', () => {
    const contentOf = (index) => {
      if (index % 50 === 48) return '{"name":"not a log"}';
      if (index % 50 === 49) return JSON.stringify(conversation(index), null, 2).slice(0, -9);
      return index % 2 ? log(12) : jsonl(Array.from({ length: 12 }, (_, turn) => conversation(turn).messages).flat());
    };
    const cwd = scratch(
      Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`${index}.json`, contentOf(index)])),
    );
    const [alone, shared] = ['1', '3'].map((jobs) => {
      const out = scratch();
      const result = resultOf(['repair', '.', '--out-dir', out, '--jobs', jobs], { cwd });
      return { ...result, files: readdirSync(out).map((name) => digest(readFileSync(join(out, name)))) };
    });
    expect(alone.files).toHaveLength(192);
    expect(alone.stderr.match(/cut short/g)).toHaveLength(4);
    expect(shared).toEqual(alone);
  });

  it('is the most threads that work, and a small input starts none', () => {
    const cwd = scratch({ large: LARGE, small: log(500) });
    const threads = (...args) => threadsIn(convopack(['validate', ...args], { cwd, env: TRACE_THREADS }).stderr);
    expect(['1', '2', '3'].map((jobs) => threads('large', '--jobs', jobs))).toEqual([0, 1, 2]);
    expect(threads('small', '--jobs', '8')).toBe(0);
    expect(convopack(['validate', '--jobs', '0', 'small'], { cwd }).status).toBe(2);
  });
});

it('gives the same bytes for shards as for the whole', () => {
  const lines = log(800).split(/(?<=\n)/);
  const pack = (shard) => convopack(['pack', '-b', '600'], { input: shard.join('') }).stdout;
  // The shards begin at a torn line, at a blank one, and at one that ends in CRLF.
  const cuts = [0, 1, 500, 501, 702, lines.length];
  const shards = cuts.slice(1).map((end, index) => lines.slice(cuts[index], end));
  expect(digest(shards.map(pack).join(''))).toBe(digest(pack(lines)));
});

describe('in a pipeline', () => {
  const start = (...args) => spawn(process.execPath, [BIN, ...args], { env: {} });

  it('answers each line as it arrives', async () => {
    const child = start('repair');
    for (const line of [1, 2].map((index) => jsonl([conversation(index)]))) {
      child.stdin.write(line);
      expect(String(await once(child.stdout, 'data'))).toBe(line);
    }
    child.stdin.end();
    expect(await once(child, 'exit')).toEqual([0, null]);
  });

  it('ends quietly when nobody reads its help', async () => {
    const child = start('pack', '--help');
    child.stdout.destroy();
    expect(await once(child, 'exit')).toEqual([0, null]);
  });

  it('stops reading while its reader does, and ends quietly when the reader goes', async () => {
    const child = start('repair', '--jobs', '2');
    const piece = log(100);
    let [taken, received, stderr] = [0, 0, ''];
    child.stderr.on('data', (text) => {
      stderr += text;
    });
    child.stdin.on('error', () => {});
    const feed = (error?) => {
      if (error) return;
      taken += piece.length;
      child.stdin.write(piece, feed);
    };
    feed();
    // Far enough for a worker to have started.
    for await (const chunk of child.stdout.iterator({ destroyOnReturn: false })) {
      received += chunk.length;
      if (received > 8e6) break;
    }
    const settled = async () => {
      const before = taken;
      await setTimeout(700);
      return taken === before || taken > 60e6 ? taken : settled();
    };
    expect((await settled()) - received).toBeLessThan(12e6);
    child.stdout.destroy();
    expect([await once(child, 'exit'), stderr]).toEqual([[0, null], '']);
  });
});
