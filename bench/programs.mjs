// Measures whole runs of Node programs.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { median } from './measure.mjs';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
export const BIN = `${ROOT}bin/convopack.js`;

/** Makes a program write its use of resources to descriptor 3 as it ends. The figures cover all of its threads. */
const REPORT_USAGE = `data:text/javascript,import { writeSync } from 'node:fs'; import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())))`;

/** Throws unless the program's exit code is one of `codes`. Its output is dropped unless `stdout` is `pipe`. */
export function runOnce(args, { codes = [0], stdout = 'ignore' } = {}) {
  const start = performance.now();
  const { status, output } = spawnSync(process.execPath, ['--import', REPORT_USAGE, ...args], {
    cwd: ROOT,
    stdio: ['ignore', stdout, 'pipe', 'pipe'],
    encoding: 'utf8',
    maxBuffer: 1e9,
  });
  const seconds = (performance.now() - start) / 1000;
  // A crash exits 1 too, and is known by its stack.
  const crashed = status !== 0 && /\n\s+at .*:\d+/.test(output[2]);
  if (crashed || !codes.includes(status)) throw new Error(`${args.join(' ')} failed: ${output[2]}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(output[3]);
  return {
    seconds,
    cpuSeconds: (userCPUTime + systemCPUTime) / 1e6,
    megabytes: (maxRSS * 1024) / 1e6,
    stdout: output[1],
    stderr: output[2],
  };
}

/** Returns each program's median seconds, processor seconds and peak megabytes. The programs take turns. */
export function runInTurns(rounds, programs, options) {
  const runs = Array.from({ length: rounds }, () => programs.map((args) => runOnce(args, options)));
  return programs.map((_, index) => {
    const medianOf = (key) => median(runs.map((round) => round[index][key]));
    return { seconds: medianOf('seconds'), cpuSeconds: medianOf('cpuSeconds'), megabytes: medianOf('megabytes') };
  });
}
