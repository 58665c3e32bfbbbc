/** Feeds damaged files to the jobs that the commands run, and says which of them went wrong. */

import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { COMMANDS } from '../../src/cli/commands/index.js';
import { createContext } from '../../src/context.js';
import { withLayout } from '../../src/document/chunks.js';
import { ConvopackError } from '../../src/util/errors.js';
import { DIALECTS, SESSIONS, samples } from '../promises/generate/samples.js';
import { mutant, randomFrom } from './mutate.js';
import { probeStored, storedMutant } from './stored.js';

const FIXTURES = new URL('../../fixtures/formats/', import.meta.url);
/** No file may take more processor time than this, whether it is read or refused. */
const MAX_SECONDS = 3;

/** Both versions of OpenCode's export, which is the one format with neither a generator nor a fixture. */
const OPENCODE = (() => {
  const state = { status: 'completed', input: { path: 'a' } };
  const text = { type: 'text', text: 'Read a.' };
  const first = [
    { info: { id: 'm1', role: 'user' }, parts: [text] },
    {
      info: { id: 'm2', role: 'assistant', parentID: 'm1', finish: 'stop', tokens: { input: 9, output: 2 } },
      parts: [{ type: 'tool', callID: 'c1', tool: 'read', state: { ...state, output: 'Empty.' } }, text],
    },
  ];
  const second = [
    { id: 'm1', type: 'user', time: {}, text: 'Read a.' },
    {
      id: 'm2',
      type: 'assistant',
      content: [{ type: 'tool', id: 'c1', name: 'read', state: { ...state, content: [text] } }],
    },
    { id: 'm3', type: 'compaction', status: 'completed', summary: 'It was read.', metadata: { keepID: 'm1' } },
  ];
  return [first, second].map((messages) => [{ info: { id: 'ses_1', time: {} }, messages }]);
})();

/** Histories of every format in every envelope: a list as a record a line, and anything else as one line. */
export function seedsFor(seed) {
  const generated = [...DIALECTS, ...SESSIONS].flatMap(([, dialect], index) =>
    fc
      .sample(samples(dialect), { seed: seed + index, numRuns: 8 })
      .map(({ input }) => (Array.isArray(input) ? input : [input])),
  );
  const written = readdirSync(FIXTURES).map((name) =>
    readFileSync(new URL(name, FIXTURES), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  );
  return [...generated, ...[...written, ...OPENCODE].flatMap((records) => Array(4).fill(records))];
}

/** The outcome of a command's job, or nothing if it finds no conversation or refuses the file with a clear error. */
async function run(command, bytes, settings) {
  try {
    const chunk = withLayout({ file: 'mutant', firstLine: 1, bytes });
    const outcome = await COMMANDS[command].job.run(chunk, createContext(settings));
    const errors = (outcome.findings ?? []).filter(({ severity }) => severity === 'error').map(({ rule }) => rule);
    return outcome.conversations > 0 ? { errors: [...new Set(errors)], ...outcome } : undefined;
  } catch (error) {
    if (error instanceof ConvopackError) return undefined;
    throw error;
  }
}

/** These are all that can be done with a read-only format. */
const READERS = [
  ['stats', { tokenizer: 'approx' }],
  ['show', { width: 80, tokenizer: 'approx' }],
  ['convert', { to: 'anthropic' }],
  ['convert', { to: 'openai-chat' }],
];

/** Throws if anything crashes, or if what a command calls done does not validate. Returns whether it was done. */
async function probe(bytes, random) {
  const settings = random(4) === 0 ? { target: 'portable' } : {};
  await run('validate', bytes, settings);
  const [reader, options] = READERS[random(READERS.length)];
  await run(reader, bytes, options);
  const [command, more] =
    random(3) === 0 ? ['pack', { budget: 50 + random(600), tokenizer: 'approx' }] : ['repair', {}];
  const done = await run(command, bytes, { ...settings, ...more });
  if (!done || done.refusals.length > 0 || done.errors.length > 0) return false;
  const checked = await run('validate', done.output, settings);
  if (checked?.errors.length === 0) return true;
  throw new Error(
    `${command} ${JSON.stringify({ ...settings, ...more })} left ${checked?.errors ?? 'no conversation'}`,
  );
}

/**
 * One file in three is damaged as it is stored, and the others as text. `onFile` hears of each before it is read.
 * `slowest` is in seconds of processor time.
 */
export async function fuzz({ seed, runs, onFile = (_) => {} }) {
  const seeds = seedsFor(seed);
  const folder = mkdtempSync(join(tmpdir(), 'convopack-fuzz-'));
  const total = { failures: [], mended: 0, refused: 0, slowest: 0 };
  for (let index = 0; index < runs; index++) {
    const random = randomFrom(seed * 1_000_003 + index);
    const stored = index % 3 === 2 ? storedMutant(seeds, random) : undefined;
    const bytes = stored?.bytes ?? mutant(seeds, random);
    onFile({ index, bytes });
    try {
      const start = process.cpuUsage();
      if (stored) total.refused += Number(await probeStored(stored, join(folder, 'mutant')));
      else total.mended += Number(await probe(bytes, random));
      const seconds = process.cpuUsage(start).user / 1e6;
      total.slowest = Math.max(total.slowest, seconds);
      if (seconds > MAX_SECONDS) throw new Error(`${stored?.kind.name ?? 'text'} took over ${MAX_SECONDS} seconds`);
    } catch (error) {
      total.failures.push({ index, bytes, error });
    }
  }
  rmSync(folder, { recursive: true });
  return total;
}
