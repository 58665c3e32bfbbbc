// The long run of the mutation fuzzer. Failing inputs are saved in build/fuzz.
import { mkdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { build } from 'esbuild';

/** Each round starts from new conversations. */
const ROUND = 5000;
const HANG_SECONDS = 60;
const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

if (!isMainThread) {
  const { fuzz } = await import('../../build/fuzz/fuzz.js');
  parentPort.postMessage({ total: await fuzz({ ...workerData, onFile: (file) => parentPort.postMessage({ file }) }) });
}

/** Runs a round in a thread, so that a file which hangs the reader or fills its heap ends only that round. */
function round(seed, runs) {
  const worker = new Worker(new URL(import.meta.url), { workerData: { seed, runs } });
  let latest;
  let watchdog;
  return new Promise((resolve, reject) => {
    const fail = (error) =>
      latest ? resolve({ runs: latest.index + 1, failures: [{ ...latest, error }] }) : reject(error);
    watchdog = setTimeout(() => fail(new Error(`no answer in ${HANG_SECONDS} seconds`)), HANG_SECONDS * 1000);
    worker.on('error', fail).on('message', ({ file, total }) => {
      if (total) return resolve({ runs, ...total });
      latest = file;
      watchdog.refresh();
    });
  }).finally(() => {
    clearTimeout(watchdog);
    return worker.terminate();
  });
}

/** Feeds the reader `total` mutated files, and returns whether all went well. */
export async function fuzzReader(first, total) {
  mkdirSync(inProject('build/fuzz'), { recursive: true });
  await build({
    entryPoints: [inProject('test/fuzz/fuzz.ts')],
    outfile: inProject('build/fuzz/fuzz.js'),
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
  });

  const seen = new Set();
  for (let seed = first, left = total; left > 0; seed++, left -= ROUND) {
    const { runs, failures, mended, refused, slowest } = await round(seed, Math.min(ROUND, left));
    const outcome =
      slowest === undefined
        ? 'and the last one ended the round'
        : `${mended} mended, ${refused} refused, ${failures.length} failed, the slowest in ${slowest.toFixed(1)} s`;
    console.log(`seed ${seed}: ${runs} files, ${outcome}`);
    for (const { index, bytes, error } of failures.toSorted((a, b) => a.bytes.length - b.bytes.length)) {
      const cause = error.stack
        .split('\n')
        .slice(0, 3)
        .join('\n')
        .replace(/"budget":\d+/, '"budget":…');
      if (seen.has(cause)) continue;
      seen.add(cause);
      const file = `build/fuzz/${seed}-${index}.log`;
      writeFileSync(inProject(file), bytes);
      console.log(`${file} (${bytes.length} bytes): ${cause}`);
    }
  }
  return seen.size === 0;
}
