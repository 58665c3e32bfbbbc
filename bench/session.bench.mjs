// `validate` and `pack` on one long Claude Code session, made by chaining copies of a real one.
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { goal, median, shared } from './measure.mjs';

const SIZE = 100e6;
const BIN = fileURLToPath(new URL('../bin/convopack.js', import.meta.url));
const SPLIT_AND_PARSE = `for (const line of require('fs').readFileSync(process.argv[1], 'utf8').split('\\n')) if (line) JSON.parse(line)`;
const REPORT_MEMORY = `data:text/javascript,process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS))`;

function writeSession(file) {
  const text = readFileSync(
    shared('corpus/logs/claude-code/claude-code-log/7acd37a8-2745-4b58-a8a9-46164b22ad9e.jsonl'),
    'utf8',
  );
  let leaf = null;
  for (let copy = 0, size = 0; size < SIZE; copy++) {
    const tag = copy.toString(16).padStart(4, '0');
    const renamed = text
      .replace(/(?<="(?:uuid|parentUuid)": ?")[\da-f]{4}/g, tag)
      .replace(/"(msg|toolu)_/g, `"$1_${tag}`)
      .replace(/"parentUuid": ?null/, `"parentUuid":${JSON.stringify(leaf)}`);
    leaf = [...renamed.matchAll(/"uuid": ?"([^"]+)"/g)].at(-1)[1];
    appendFileSync(file, renamed);
    size += Buffer.byteLength(renamed);
  }
}

function run(...args) {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, {
    stdio: ['ignore', 'ignore', 'pipe'],
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(stderr);
  return { time: performance.now() - start, stderr };
}

const folder = mkdtempSync(join(tmpdir(), 'convopack-'));
try {
  const file = join(folder, 'session.jsonl');
  writeSession(file);
  const { size } = statSync(file);
  const rounds = [1, 2, 3, 4, 5].map(() => [run('-e', SPLIT_AND_PARSE, file).time, run(BIN, 'validate', file).time]);
  const [parsing, validating] = [0, 1].map((column) => median(rounds.map((round) => round[column])));
  console.log(
    `${(size / 1e6).toFixed(0)} MB: splitting and parsing ${parsing.toFixed(0)} ms, validate ${validating.toFixed(0)} ms`,
  );
  goal('validate, against splitting and parsing', validating / parsing, { atMost: 2 });
  const { time, stderr } = run('--import', REPORT_MEMORY, BIN, 'pack', '-b', '100k', file);
  const peak = 1024 * Number(/peak (\d+)/.exec(stderr)[1]);
  console.log(`pack to 100k tokens: ${time.toFixed(0)} ms, ${(peak / 1e6).toFixed(0)} MB at its peak`);
  goal("pack's memory, against the file's size", peak / size, { atMost: 5 });
} finally {
  rmSync(folder, { recursive: true });
}
