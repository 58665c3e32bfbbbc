import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A path in the public data beside the project. Ends the benchmark, with a note, where it is absent. */
export function shared(path) {
  const file = fileURLToPath(new URL(`../../shared/${path}`, import.meta.url));
  if (existsSync(file)) return file;
  console.log(`skipped: ../shared/${path} is absent`);
  process.exit(0);
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** The median time of `work`, in milliseconds. */
export async function timed(work, runs = 5) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return median(times);
}

/** The processor time of `work`, in milliseconds. */
export async function cpuTime(work) {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

/** Returns the median of each measure. They take turns, so that a busy moment falls on all alike. */
export async function inTurns(rounds, measures) {
  const values = measures.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measure] of measures.entries()) values[index].push(await measure());
  }
  return values.map(median);
}

/** A new folder, which is removed when the benchmark ends. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'convopack-bench-')));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  process.on('SIGINT', () => process.exit(130));
  return folder;
}

export const recordsOf = (file) =>
  readFileSync(file, 'utf8')
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => JSON.parse(line));

/** The installed version of a peer, as in `ndjson 2.0.0`, with the name set as code. */
export function withVersion(name) {
  const { version } = JSON.parse(
    readFileSync(new URL(`../node_modules/${name}/package.json`, import.meta.url), 'utf8'),
  );
  return `\`${name}\` ${version}`;
}
