// The long run of the mutation fuzzer. Failing inputs are saved in build/fuzz.
import { mkdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** Each round starts from new conversations. */
const ROUND = 5000;
const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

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
  const { fuzz } = await import('../../build/fuzz/fuzz.js');

  const seen = new Set();
  for (let seed = first, left = total; left > 0; seed++, left -= ROUND) {
    const runs = Math.min(ROUND, left);
    const { failures, mended, refused, slowest } = await fuzz({ seed, runs });
    console.log(
      `seed ${seed}: ${runs} files, ${mended} mended, ${refused} refused, ${failures.length} failed, the slowest in ${slowest.toFixed(1)} s`,
    );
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
