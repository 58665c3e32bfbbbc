// `sessions` beside `ccusage session`, offline, on one made-up home folder. BENCH_SESSIONS=20 makes it small.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { figure, report, times, whole } from './figures/report.mjs';
import { median, shared } from './measure.mjs';

const PEER = 'ccusage@20.0.24';
const SESSIONS = Number(process.env.BENCH_SESSIONS ?? 1000);
const ROUNDS = 5;
const SESSION_BYTES = 500e3;
const BIN = fileURLToPath(new URL('../bin/convopack.js', import.meta.url));
const REAL = shared('corpus/logs/claude-code/claude-code-log/7acd37a8-2745-4b58-a8a9-46164b22ad9e.jsonl');

/** Each session is copies of a real one, chained, with ids of its own: both programs count a response only once. */
function writeSessions(home) {
  // The client writes compact JSON, and the peer looks for that spelling.
  const text = readFileSync(REAL, 'utf8').replace(/.+/g, (line) => JSON.stringify(JSON.parse(line)));
  let [size, copy] = [0, 0];
  for (let number = 0; number < SESSIONS; number++) {
    const id = `${number.toString(16).padStart(8, '0')}-0000-4000-8000-000000000000`;
    const folder = join(home, '.claude', 'projects', `-project-${number % 20}`);
    let [log, leaf] = ['', null];
    do {
      const tag = (copy++).toString(16).padStart(4, '0');
      const renamed = text
        .replace(/(?<="(?:uuid|parentUuid)":")[\da-f]{4}/g, tag)
        .replace(/(?<="sessionId":")[^"]+/g, id)
        .replace(/"(msg|toolu|req)_/g, `"$1_${tag}`)
        .replace(/"parentUuid":null/, `"parentUuid":${JSON.stringify(leaf)}`);
      leaf = [...renamed.matchAll(/"uuid":"([^"]+)"/g)].at(-1)[1];
      log += renamed;
      size += Buffer.byteLength(renamed);
    } while (size < (number + 0.5) * SESSION_BYTES);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${id}.jsonl`), log);
  }
  return size;
}

/** Runs a program that prints a row for each session, and returns its time in seconds. */
function run(home, program, args, rowsIn) {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, [program, ...args], {
    cwd: home,
    env: { HOME: home, USERPROFILE: home, PATH: process.env.PATH },
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
  const time = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(stderr);
  const { length } = rowsIn(JSON.parse(stdout));
  if (length !== SESSIONS) throw new Error(`${program} listed ${length} of ${SESSIONS} sessions`);
  return time;
}

const folder = mkdtempSync(join(tmpdir(), 'convopack-'));
try {
  const installed = spawnSync('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', PEER], {
    encoding: 'utf8',
  });
  if (installed.status !== 0) throw new Error(`${PEER} could not be installed:\n${installed.stderr}`);
  const home = join(folder, 'home');
  const size = writeSessions(home);
  const peer = join(folder, 'node_modules/.bin/ccusage');
  const list = () => run(home, BIN, ['sessions', '--format', 'json'], (rows) => rows);
  const rounds = Array.from({ length: ROUNDS }, () => {
    rmSync(join(home, '.cache'), { recursive: true, force: true });
    return [list(), list(), run(home, peer, ['session', '--offline', '--json'], ({ session }) => session)];
  });
  const [first, later, theirs] = [0, 1, 2].map((column) => median(rounds.map((round) => round[column])));
  const row = (Command, time) => ({ Command, Time: figure(time, 's'), 'Against ccusage': times(time / theirs) });
  await report({
    title: 'Listing sessions',
    blocks: [
      `A made-up home folder holds ${whole(SESSIONS)} Claude Code sessions, ${whole(size / 1e6)} MB in all, each a copy
      of one real session with ids of its own. Times are the median of ${ROUNDS} runs, with the files in the system's
      memory. Both programs use every core.`,
      [
        row('`convopack sessions`, with no stored summaries', first),
        row('`convopack sessions` again, with nothing changed', later),
        row(`\`ccusage session --offline\`, version ${PEER.split('@')[1]}`, theirs),
      ],
      `To say which sessions are stuck, convopack parses every record and checks every conversation. ccusage is a native
      program, which adds up the records of usage.`,
    ],
  });
} finally {
  rmSync(folder, { recursive: true });
}
