// Runs every bench/*.bench.mjs, or those named on the command line, each in a process of its own.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { fileURLToPath } from 'node:url';

const here = new URL('.', import.meta.url);
const wanted = process.argv.slice(2);
const files = readdirSync(here).filter(
  (file) => file.endsWith('.bench.mjs') && (wanted.length === 0 || wanted.includes(file.replace('.bench.mjs', ''))),
);

console.log(`Node ${process.version}, ${availableParallelism()} cores, ${cpus()[0]?.model}`);
for (const file of files) {
  console.log(`\n## ${file.replace('.bench.mjs', '')}`);
  const { status } = spawnSync(process.execPath, ['--expose-gc', fileURLToPath(new URL(file, here))], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = 1;
}
