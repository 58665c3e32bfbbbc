import { existsSync } from 'node:fs';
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

/** Prints a measured figure beside its goal: `{ atLeast }` or `{ atMost }`. */
export function goal(label, value, { atLeast, atMost, unit = '×' }) {
  const met = atLeast === undefined ? value <= atMost : value >= atLeast;
  const bound = atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
  console.log(`${met ? 'met   ' : 'MISSED'}  ${label}: ${value.toFixed(2)}${unit} (goal: ${bound}${unit})`);
}
